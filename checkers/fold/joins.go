package fold

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
)

// Join is a replica's entry into an ISR at its leader's request.
type Join struct {
	At          time.Duration
	LeaderEpoch int32
	// replaced is the partition epoch of the state that did not have the replica in its ISR.
	replaced int32
}

// LateJoin returns a replica's last entry into the ISR if its leader had been refused that entry, and had not asked again.
// An earlier copy of the request then came late, and the leader can have committed records without the replica:
//
//	the leader asks for ISR [1 2] in partition epoch 7     the request is held up
//	it asks again, and broker 2 is fenced                  refused, so it commits alone
//	broker 2 is unfenced, and the first request arrives    the epoch is still 7: the ISR is [1 2]
func (s *State) LateJoin(tp event.TopicPartition, broker int32) *Join {
	if refusedIn, refused := s.refusals[replica{tp, broker}]; refused {
		if join, joined := s.joins[replica{tp, broker}]; joined && refusedIn == join.replaced {
			return new(join)
		}
	}
	return nil
}

func (s *State) noteProposal(e event.ISRProposed) {
	for _, id := range e.ISR {
		if r := (replica{e.TopicPartition, id}); s.refusals[r] == e.PartitionEpoch {
			delete(s.refusals, r)
		}
	}
}

func (s *State) noteRefusal(e event.ISRRefused) {
	for _, id := range e.ISR {
		if s.LateJoin(e.TopicPartition, id) == nil || !slices.Contains(s.partitions[e.TopicPartition].ISR, id) {
			s.refusals[replica{e.TopicPartition, id}] = e.PartitionEpoch
		}
	}
}

func (s *State) noteJoins(before, after event.PartitionChanged, at time.Duration) {
	for _, id := range after.ISR {
		if !slices.Contains(before.ISR, id) && id != after.Leader {
			s.joins[replica{after.TopicPartition, id}] = Join{at, before.LeaderEpoch, before.PartitionEpoch}
		}
	}
}
