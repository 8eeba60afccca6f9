package txn

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/coordinator"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/rare"
)

// shard is the transactional ids of one partition of Topic. Its state runs ahead of what is committed, so no answer
// and no marker leaves it until the log has caught up.
type shard struct {
	*Coordinator
	log              *coordinator.Shard
	transactions     map[string]transaction
	timeouts, expiry *host.Alarm
}

func (c *Coordinator) newShard(log *coordinator.Shard) *shard {
	return &shard{Coordinator: c, log: log, transactions: map[string]transaction{}}
}

// Start implements coordinator.Machine. It finishes the transactions that an earlier coordinator had decided.
func (s *shard) Start() {
	s.timeouts = host.Every(s.host, s.settings.Millis("transaction.abort.timed.out.transaction.cleanup.interval.ms"), s.abortTimedOut)
	s.expiry = host.Every(s.host, s.settings.Millis("transaction.remove.expired.transaction.cleanup.interval.ms"), s.forgetIdle)
	for _, id := range s.ids() {
		if t := s.transactions[id]; t.isEnding() {
			s.host.Emit(rare.DecisionFinishedByNextCoordinator)
			s.finish(t)
		}
	}
}

// Stop implements coordinator.Machine.
func (s *shard) Stop() {
	s.timeouts.Stop()
	s.expiry.Stop()
}

func (s *shard) ids() []string { return slices.Sorted(maps.Keys(s.transactions)) }

// store writes a transaction's new state. On an error the old one stands.
func (s *shard) store(t transaction) *kerr.Error {
	t.updatedMs = s.nowMs()
	err := s.log.Write(t.record(s.version()))
	switch err {
	case nil:
		s.transactions[t.id] = t
	case kerr.MessageTooLarge:
		return kerr.UnknownServerError
	}
	return err
}

// finish sends the markers of a transaction once its decision is committed, and then completes it.
func (s *shard) finish(t transaction) {
	s.log.WhenCommitted(func(err *kerr.Error) {
		switch {
		case s.log.HasEnded():
		case err != nil:
			s.host.After(retryBackoff, func() { s.finish(t) })
		default:
			s.markers.send(s, t)
		}
	})
}

// complete follows the last marker. Nothing else changes a transaction that is ending.
func (s *shard) complete(t transaction) {
	done := t
	done.state, done.partitions = completeAbort, nil
	if t.commits() {
		done.state = completeCommit
	}
	if t.nextID != noProducerID {
		done.producer, done.previousID, done.nextID = t.successor(), t.producer.id, noProducerID
	}
	if !s.log.HasEnded() && s.store(done) != nil {
		s.host.After(retryBackoff, func() { s.complete(t) })
	}
}

func (s *shard) abortTimedOut() {
	for _, id := range s.ids() {
		s.abortIfTimedOut(id)
	}
}

// abortIfTimedOut leaves a failure to the next round.
func (s *shard) abortIfTimedOut(id string) {
	if t := s.transactions[id]; t.state == ongoing && t.startedMs+int64(t.timeoutMs) < s.nowMs() {
		s.host.Emit(rare.TransactionTimesOut)
		s.fence(t, func() { s.abortIfTimedOut(id) }, func(*kerr.Error) {})
	}
}

func (s *shard) forgetIdle() {
	oldest := s.nowMs() - s.settings.Int64("transactional.id.expiration.ms")
	for _, id := range s.ids() {
		t := s.transactions[id]
		if (t.state == empty || t.isComplete()) && t.updatedMs <= oldest && s.log.Write(coordinator.Record{Key: recordKey(id)}) == nil {
			delete(s.transactions, id)
		}
	}
}
