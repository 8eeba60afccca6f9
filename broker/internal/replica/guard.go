package replica

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/txn/verification"
	"github.com/brokerlab/brokerlab/internal/rare"
)

// guardIdleLimit is how long a guard outlives its last use. It far exceeds any wait for a coordinator.
const guardIdleLimit = 15 * time.Minute

// Guard stands for a transaction that has yet to write to a partition, while its coordinator is asked about it.
// A marker voids it, since the coordinator's answer may then be about a transaction that has ended (KIP-890).
//
// For example, the leader asks about a batch, the coordinator says that the partition is in the transaction, and the
// transaction's abort marker arrives before that answer does. Appending the batch now would open a transaction that
// nobody ends.
type Guard struct {
	leading *leadership
	epoch   int16
	// firstSequence is the lowest that was sent under this guard.
	firstSequence int32
	// raisesEpochs means that the producer has a new epoch for each transaction, so that its sequences begin at 0.
	raisesEpochs bool
	usedAt       time.Duration
}

// outlastsMarker reports whether a marker of the guard's own epoch belongs to the transaction before. A guard that has
// seen no sequence is a coordinator's, which leaves that to the marker.
func (g *Guard) outlastsMarker(raisesEpoch bool) bool {
	return g.raisesEpochs || raisesEpoch && g.firstSequence == math.MaxInt32
}

// Verifier is how this broker asks coordinators about transactions.
func (m *Manager) Verifier() *verification.Verifier { return m.verifier }

// Guard returns nil if there is nothing to ask the coordinator: the producer's transaction is open in the
// partition, or this replica does not lead.
func (p *Partition) Guard(producerID int64, epoch int16) *Guard {
	l := p.leading
	if l == nil || p.log.HasOpenTransaction(producerID, epoch) {
		return nil
	}
	g := l.guards[producerID]
	if g == nil {
		g = &Guard{leading: l, epoch: epoch, firstSequence: math.MaxInt32}
		if l.guards == nil {
			l.guards = map[int64]*Guard{}
		}
		l.guards[producerID] = g
	}
	if g.epoch < epoch {
		g.epoch, g.firstSequence = epoch, math.MaxInt32
	}
	g.usedAt = p.manager.host.Now()
	return g
}

// CheckGuard returns an error unless the producer's transaction is open in the partition, or may open there now
// that the coordinator has vouched for it under g.
func (p *Partition) CheckGuard(g *Guard, producerID int64, epoch int16) error {
	if p.leading == nil || g != nil && g.leading != p.leading {
		return kerr.NotLeaderForPartition
	}
	if p.log.HasOpenTransaction(producerID, epoch) || g != nil && p.leading.guards[producerID] == g {
		return nil
	}
	p.manager.host.Emit(rare.MarkerVoidsVerification)
	return cmp.Or(p.CheckProducerEpoch(producerID, epoch), fmt.Errorf("the transaction of producer %d has ended: %w", producerID, kerr.InvalidTxnState))
}

// CheckProducerEpoch refuses an epoch older than one that the partition has seen, without asking the coordinator.
func (p *Partition) CheckProducerEpoch(producerID int64, epoch int16) error {
	if state, known := p.log.Producer(producerID); known && epoch < state.Epoch {
		return fmt.Errorf("producer %d sent epoch %d after epoch %d: %w", producerID, epoch, state.Epoch, kerr.InvalidProducerEpoch)
	}
	return nil
}

// GuardWrite marks a transactional write as one that needs its coordinator's word, and reports whether that word
// has yet to be asked for.
func (m *Manager) GuardWrite(write *Write, raisesEpochs bool) bool {
	p, refusal := m.Partition(write.Partition)
	if refusal == nil {
		refusal = p.CheckLeader(AnyEpoch)
	}
	if refusal != nil {
		write.Err = refusal
		return false
	}
	b := write.Batch
	if write.Err = p.CheckProducerEpoch(b.ProducerID(), b.ProducerEpoch()); write.Err != nil {
		return false
	}
	isFirst := p.leading.guards[b.ProducerID()] == nil
	write.guarded, write.guard = true, p.Guard(b.ProducerID(), b.ProducerEpoch())
	if g := write.guard; g != nil && g.epoch == b.ProducerEpoch() {
		g.raisesEpochs = g.raisesEpochs || isFirst && raisesEpochs
		g.firstSequence = min(g.firstSequence, b.BaseSequence())
	}
	return write.guard != nil
}

// checkGuarded also keeps a batch from overtaking an earlier one whose coordinator could not be reached. The log
// would allow that, since a producer that it has no batch of may begin at any sequence.
func (p *Partition) checkGuarded(write *Write) error {
	b := write.Batch
	id, epoch := b.ProducerID(), b.ProducerEpoch()
	if write.guarded {
		if err := p.CheckGuard(write.guard, id, epoch); err != nil {
			return err
		}
	}
	g := p.leading.guards[id]
	if g == nil || b.BaseSequence() < 0 {
		return nil
	}
	highest := g.firstSequence
	if state, known := p.log.Producer(id); g.raisesEpochs && (!known || state.LastSequence < 0) {
		highest = min(highest, 0)
	}
	if b.BaseSequence() <= highest {
		return nil
	}
	return cmp.Or(p.CheckProducerEpoch(id, epoch),
		fmt.Errorf("producer %d sent sequence %d, where %d is next: %w", id, b.BaseSequence(), highest, kerr.OutOfOrderSequenceNumber))
}

func (m *Manager) dropIdleGuards() {
	for _, p := range m.partitions {
		if p.leading != nil {
			maps.DeleteFunc(p.leading.guards, func(_ int64, g *Guard) bool { return m.host.Now()-g.usedAt > guardIdleLimit })
		}
	}
}
