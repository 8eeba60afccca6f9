package controller

import (
	"slices"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/event"
)

// rules is what governs the partitions of one topic.
type rules struct {
	minISR   int
	unclean  bool
	elr      bool
	isActive func(broker int32) bool
}

// proposal is the cause of a change to a partition.
type proposal struct {
	isr []int32
	// distrusted replicas may have lost data, and so cannot be in the ELR.
	distrusted []int32
	// layout is nil if the replicas are to stay as they are.
	layout *layout
	// preferred asks for the first replica as leader, even if the present one could go on.
	preferred bool
}

// next is the partition that follows from a proposal, and where its leader came from if it has a new one. The
// epochs stay as they were if nothing changed. A change of ISR alone keeps the leader epoch, as since Kafka 3.6.
// The removal of a replica raises it, which fences that replica's fetches.
func (r rules) next(p *metadata.Partition, want proposal) (metadata.Partition, event.Election) {
	next := *p
	next.ISR = want.isr
	if want.layout != nil {
		next.Replicas, next.Adding, next.Removing = want.layout.replicas, want.layout.adding, want.layout.removing
	}
	completeReassignment(&next)
	// A replica that is removed deletes its log, and so must be in no list that leaders come from.
	removed := without(p.Replicas, next.Replicas...)
	next.ELR = r.eligible(p, &next, slices.Concat(want.distrusted, removed))

	var election event.Election
	first := next.Replicas[0]
	if !slices.Contains(next.ISR, p.Leader) || !r.isActive(p.Leader) ||
		want.preferred && first != p.Leader && slices.Contains(next.ISR, first) && r.isActive(first) {
		next.Leader, election = r.elect(&next)
	}
	switch election {
	case event.ElectedFromELR:
		next.ISR, next.ELR = []int32{next.Leader}, without(next.ELR, next.Leader)
	case event.ElectedLastKnown, event.ElectedUnclean:
		// The new leader's log is the truth from here on, and no other replica is known to match it.
		next.ISR, next.ELR = []int32{next.Leader}, nil
	}
	switch {
	case next.Leader != event.NoLeader && !r.elr:
		next.ELR, next.LastKnownELR = nil, nil
	case next.Leader != event.NoLeader:
		next.LastKnownELR = nil
	case len(next.ISR) == 0 && !r.elr:
		// Without an ELR the last member stays, whatever happened to its data: nobody else could be elected.
		next.ISR = without(p.ISR, removed...)
	case len(next.ISR) == 0 && p.Leader != event.NoLeader:
		next.LastKnownELR = []int32{p.Leader}
	}
	if len(without(next.LastKnownELR, removed...)) == 0 {
		next.LastKnownELR = nil
	}

	if next.Leader != p.Leader || len(removed) > 0 {
		next.LeaderEpoch++
	}
	if next.Leader != p.Leader || !slices.Equal(next.ISR, p.ISR) || !slices.Equal(next.ELR, p.ELR) ||
		!slices.Equal(next.Replicas, p.Replicas) || !slices.Equal(next.Adding, p.Adding) || !slices.Equal(next.Removing, p.Removing) {
		next.PartitionEpoch++
	}
	return next, election
}

// eligible is the ELR that goes with the next ISR. Below min.insync.replicas the high watermark stands still, so
// a replica that leaves the ISR then keeps everything that was committed (KIP-966).
//
// For example, with a minimum of 2, the ISR [1 2 3] loses 3, which is not eligible, since [1 2] commit on without it.
// It then loses 2, which is. If 1 now loses power and its unsynced records, 2 leads, and nothing that was acknowledged
// is lost.
func (r rules) eligible(p, next *metadata.Partition, distrusted []int32) []int32 {
	// An ELR that dates from before the feature was turned off serves for as long as it is all that the partition has.
	if !r.elr && len(p.ISR) > 0 || len(next.ISR) >= min(r.minISR, len(next.Replicas)) {
		return nil
	}
	elr := without(without(slices.Concat(p.ELR, p.ISR), next.ISR...), distrusted...)
	slices.Sort(elr)
	return elr
}

// elect picks the first active replica, in assignment order, from the safest group that has one. As in Kafka, the
// length of its log plays no part.
func (r rules) elect(p *metadata.Partition) (int32, event.Election) {
	for _, group := range []struct {
		election   event.Election
		candidates []int32
		allowed    bool
	}{
		{event.ElectedFromISR, p.ISR, true},
		{event.ElectedFromELR, p.ELR, len(p.ISR) == 0},
		{event.ElectedLastKnown, p.LastKnownELR, len(p.ISR) == 0 && len(p.ELR) == 0},
		{event.ElectedUnclean, p.Replicas, r.unclean},
	} {
		for _, id := range p.Replicas {
			if group.allowed && slices.Contains(group.candidates, id) && r.isActive(id) {
				return id, group.election
			}
		}
	}
	return event.NoLeader, ""
}

// without is a new list, never nil, of the ids that are not among those dropped.
func without(ids []int32, dropped ...int32) []int32 {
	return slices.DeleteFunc(append([]int32{}, ids...), func(id int32) bool { return slices.Contains(dropped, id) })
}
