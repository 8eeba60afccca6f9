package checkers

import (
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

func countRecords(run *facts.Run) Records {
	var r Records
	for _, s := range run.Sends {
		if s.Client.Lab {
			continue
		}
		r.Sent++
		switch s.Outcome() {
		case history.OK:
			r.Acked++
		case history.Fail:
			r.Failed++
		default:
			r.Unknown++
		}
	}
	for _, p := range run.Partitions {
		for _, s := range p.Observations {
			if s.Entry.Op == history.OpPoll && (s.Send == nil || !s.Send.Client.Lab) {
				r.Consumed++
			}
		}
	}
	return r
}

// longestGap is the longest time between two acknowledgements to the workload on one partition. So that an outage
// at either end of the run counts too, a partition's first gap opens with its first send, and its last one lasts
// for as long as sends come to nothing.
func longestGap(run *facts.Run) time.Duration {
	var longest time.Duration
	for _, p := range run.Partitions {
		var since time.Duration
		begun := false
		for _, s := range p.Sends {
			if s.Client.Lab {
				continue
			}
			if !begun {
				since, begun = s.Invoke.Time, true
			}
			longest = max(longest, s.Done.Time-since)
			if s.Outcome() == history.OK {
				since = s.Done.Time
			}
		}
	}
	return longest
}
