// Package bugs names the switches that each take one safeguard out of the broker, and so bring back a bug that
// Kafka once had or was designed around. They exist to show that the lab finds such bugs. Only a scenario sets
// them: no property of a node does.
package bugs

import (
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/internal/suggest"
)

// Set is some switches. The zero value is the correct broker.
type Set uint32

// The switches, in the order of names.
const (
	// KIP101 makes a follower truncate to its own high watermark when it begins to follow.
	KIP101 Set = 1 << iota
	// KIP279 makes truncation go by the offset at which an epoch ended, without asking which epoch that was.
	KIP279
	// Kafka7128 lets a replica join the ISR on reaching a new leader's stale high watermark.
	Kafka7128
	// KIP207 lets a new leader give out its stale high watermark as the latest offset.
	KIP207
	// KIP497 lets the high watermark advance without a replica that the controller may already have put in the ISR.
	KIP497
	// KIP903 makes the controller ignore which incarnation of a broker was proposed for the ISR.
	KIP903
	// KIP966 makes the controller keep no eligible leader replicas, and trust the last member of an ISR.
	KIP966
	// ForgetProducers makes a new leader start without the state that lets it recognise a retry.
	ForgetProducers
	// UnfencedCommit makes a coordinator take an offset commit from any generation.
	UnfencedCommit
	// SkipRaftSync makes a voter answer without syncing its log.
	SkipRaftSync
	// KIP447 makes a coordinator take a transaction's offsets from any generation, and give out the committed offset
	// while a later one is pending.
	KIP447
	// ReadPastLSO makes a leader serve a read_committed consumer beyond the last stable offset.
	ReadPastLSO
)

// Names lists the switches as scenarios and flags spell them.
func Names() []string {
	return []string{
		"kip-101", "kip-279", "kafka-7128", "kip-207", "kip-497", "kip-903", "kip-966",
		"forget-producers", "unfenced-commit", "skip-raft-sync", "kip-447", "read-past-lso",
	}
}

// Parse returns the set of the named switches.
func Parse(names ...string) (Set, error) {
	var set Set
	for _, name := range names {
		at := slices.Index(Names(), name)
		if at < 0 {
			return 0, fmt.Errorf("unknown bug %.60q%s", name, suggest.Hint(name, Names()))
		}
		set |= 1 << at
	}
	return set, nil
}

// Has reports whether a switch is on.
func (s Set) Has(bug Set) bool { return s&bug != 0 }
