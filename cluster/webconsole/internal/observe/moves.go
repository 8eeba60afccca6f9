package observe

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/internal/reassign"
)

type moves = map[reassign.Partition]reassign.Move

// askMoves returns nil if the reassignments are not known. A reassignment ends once its replicas are all in sync,
// so the controller is left in peace while no partition lacks one.
func (p *poller) askMoves(s *State) (moves, error) {
	switch {
	case !slices.ContainsFunc(s.Topics, func(t Topic) bool { return slices.ContainsFunc(t.Partitions, Partition.UnderReplicated) }):
		return moves{}, nil
	case s.Stale:
		return nil, nil
	}
	return ask(p.lines, lineKey{s.routes[s.Informant], aboutMoves}, p.patience(), func(ctx context.Context, b *kgo.Broker) (moves, error) {
		return reassign.InProgress(ctx, b)
	})
}

// UnderReplicated reports whether some replica is out of sync.
func (p Partition) UnderReplicated() bool { return len(p.ISR) < len(p.Replicas) }

// addMoves falls back on the last state for each partition whose replicas have not changed since.
func (s *State) addMoves(moving moves, last *State) {
	for _, t := range s.Topics {
		earlier := t.earlier(last)
		for i := range t.Partitions {
			p := &t.Partitions[i]
			if move, found := moving[reassign.Partition{Topic: t.Name, Index: p.Partition}]; found && slices.Equal(move.Replicas, p.Replicas) {
				p.Adding, p.Removing = orNone(move.Adding), orNone(move.Removing)
			} else if old := earlier.Partition(p.Partition); moving == nil && old != nil && slices.Equal(old.Replicas, p.Replicas) && p.UnderReplicated() {
				p.Adding, p.Removing = old.Adding, old.Removing
			}
		}
	}
}
