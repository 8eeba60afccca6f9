package broker

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/broker/internal/group"
	"github.com/brokerlab/brokerlab/broker/internal/replica"
	"github.com/brokerlab/brokerlab/broker/internal/txn"
	"github.com/brokerlab/brokerlab/internal/event"
)

// Auditor checks the rules that one incarnation must keep by itself. Clients may never see that one was broken, or only
// after several more faults. Its methods must be called between the nodes' turns, and change nothing that a node does.
type Auditor struct {
	node *Node
	// synced is how far the logs were durable when the incarnation before this one ended, until that has been checked.
	synced  map[event.TopicPartition]int64
	audited map[*replica.Partition]logState
}

// logState is what calls for a new audit of a log when it changes.
type logState struct {
	cuts        int
	leaderEpoch int32
	// These count binary digits, so that all audits of a log together read it only a few times.
	start, end int
}

// Damage is what faults have done to a machine that no broker could undo.
type Damage struct {
	// Corrupted has the partitions in which a byte was changed.
	Corrupted map[event.TopicPartition]bool
	// ClockLead bounds how far the clock has ever been ahead of what it shows now.
	ClockLead time.Duration
}

// NewAuditor takes the auditor of the last incarnation on the same disk, or nil if the disk is new.
func NewAuditor(n *Node, last *Auditor) *Auditor {
	a := &Auditor{node: n, audited: map[*replica.Partition]logState{}}
	switch {
	case last == nil:
	case last.node.store == nil:
		a.synced = last.synced
	default:
		a.synced = last.node.store.Synced()
	}
	return a
}

// Check reads only the logs that have changed much since it last read them, unless it is to read all.
func (a *Auditor) Check(damage Damage, all bool) error {
	n := a.node
	if n.controller != nil {
		if err := n.controller.Audit(); err != nil {
			return err
		}
	}
	if err := a.checkSynced(damage); err != nil || n.replicas == nil {
		return err
	}
	for _, p := range n.replicas.Partitions() {
		if damage.Corrupted[p.Name()] {
			continue
		}
		if err := a.checkLog(p, damage, all); err != nil {
			return fmt.Errorf("the log of %s on broker %d: %w", p.Name().Name(), n.config.ID, err)
		}
	}
	return n.groups.Audit()
}

func (a *Auditor) checkSynced(damage Damage) error {
	store, synced := a.node.store, a.synced
	if store == nil || synced == nil {
		return nil
	}
	a.synced = nil
	for _, name := range slices.SortedFunc(maps.Keys(synced), event.TopicPartition.Compare) {
		if end := store.LoadedEnd(name); end < synced[name] && !damage.Corrupted[name] {
			return fmt.Errorf("broker %d had synced %s up to offset %d, and came back with it up to %d", a.node.config.ID, name.Name(), synced[name], end)
		}
	}
	return nil
}

func (a *Auditor) checkLog(p *replica.Partition, damage Damage, always bool) error {
	l := p.Log()
	cuts, settled := l.Cuts()
	if err := cmp.Or(l.AuditOffsets(), p.AuditWatchers()); err != nil || !settled {
		return err
	}
	_, epoch := p.Leader()
	state := logState{cuts, epoch, bits.Len64(uint64(l.StartOffset())), bits.Len64(uint64(l.EndOffset()))}
	if last, ok := a.audited[p]; ok && last == state && !always {
		return nil
	}
	a.audited[p] = state
	switch err := l.Audit(damage.ClockLead); {
	case err != nil:
		return err
	case p.Name().Topic == group.Topic:
		return a.node.groups.AuditLog(p.Name().Partition)
	case p.Name().Topic == txn.Topic:
		return a.node.transactions.AuditLog(p.Name().Partition)
	}
	return nil
}
