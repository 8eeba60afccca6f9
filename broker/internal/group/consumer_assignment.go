package group

import (
	"bytes"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/coordinator"
	"github.com/brokerlab/brokerlab/broker/internal/group/assignor"
	"github.com/brokerlab/brokerlab/internal/rare"
)

// consumerState is how far a member is from its target. The numbers are stored.
type consumerState int8

const (
	consumerStable consumerState = iota
	// unrevokedPartitions stays in its epoch until it says that it has given up partitions.
	unrevokedPartitions
	// unreleasedPartitions is in the target's epoch, but some of its partitions are still held by others.
	unreleasedPartitions
)

// assignedPartition is a partition, and the epoch in which its holder got it.
type assignedPartition struct {
	assignor.Partition
	since int32
}

// assignedPartitions are ordered by partition, and never changed in place.
type assignedPartitions []assignedPartition

func (assigned assignedPartitions) find(p assignor.Partition) (since int32, ok bool) {
	i, ok := slices.BinarySearchFunc(assigned, p, func(g assignedPartition, p assignor.Partition) int { return assignor.Compare(g.Partition, p) })
	if !ok {
		return 0, false
	}
	return assigned[i].since, true
}

func (assigned assignedPartitions) has(p assignor.Partition) bool {
	_, ok := assigned.find(p)
	return ok
}

func (assigned assignedPartitions) with(more assignedPartitions) assignedPartitions {
	all := slices.Concat(assigned, more)
	slices.SortFunc(all, func(a, b assignedPartition) int { return assignor.Compare(a.Partition, b.Partition) })
	return all
}

func (assigned assignedPartitions) split(keep func(assignor.Partition) bool) (kept, lost assignedPartitions) {
	for _, held := range assigned {
		if keep(held.Partition) {
			kept = append(kept, held)
		} else {
			lost = append(lost, held)
		}
	}
	return kept, lost
}

func (assigned assignedPartitions) partitions() []assignor.Partition {
	partitions := make([]assignor.Partition, len(assigned))
	for i, held := range assigned {
		partitions[i] = held.Partition
	}
	return partitions
}

// consumerAssignment is where a member stands on the way to its target.
type consumerAssignment struct {
	epoch, previousEpoch int32
	state                consumerState
	assigned, revoking   assignedPartitions
}

func (a consumerAssignment) hasReached(epoch int32) bool {
	return a.state == consumerStable && a.epoch == epoch
}

func (a consumerAssignment) heldSince(p assignor.Partition) (epoch int32, ok bool) {
	if epoch, ok = a.assigned.find(p); ok {
		return epoch, true
	}
	return a.revoking.find(p)
}

// ownedPartitions is what a heartbeat says that its sender owns. One that is not stated may be anything.
type ownedPartitions struct {
	stated     bool
	partitions []assignor.Partition
}

func (c ownedPartitions) mayOverlap(assigned assignedPartitions) bool {
	return !c.stated || slices.ContainsFunc(c.partitions, assigned.has)
}

func (c ownedPartitions) isWithin(assigned assignedPartitions) bool {
	return c.stated && !slices.ContainsFunc(c.partitions, func(p assignor.Partition) bool { return !assigned.has(p) })
}

// updateTarget runs the assignor if the group's epoch has moved on, at most once in an assignment interval (KIP-1263).
func (g *consumerGroup) updateTarget() *kerr.Error {
	now, interval := g.shard.nowMs(), g.settings().Int64("consumer.assignment.interval.ms")
	if g.targetEpoch >= g.epoch || g.targetTimeMs != 0 && interval != 0 && now < g.targetTimeMs+interval {
		return nil
	}
	var members []assignor.Member
	for _, m := range g.sortedMembers() {
		members = append(members, assignor.Member{ID: m.id, InstanceID: m.meta.instanceID, Topics: g.topicsOf(m), Previous: g.targets[m.id]})
	}
	_, assign := assignor.Named(g.preferredAssignor(g.allMetadata()))
	var records []coordinator.Record
	for i, share := range assign(members) {
		if old, ok := g.targets[members[i].ID]; !ok || !slices.Equal(old, share) {
			records = append(records, g.targetRecord(members[i].ID, share))
		}
	}
	return g.write(append(records, g.targetEpochRecord(g.epoch, now))...)
}

// reconcile takes a member as far towards its target as is safe.
func (g *consumerGroup) reconcile(m *consumerMember, owned ownedPartitions, resubscribed bool) *kerr.Error {
	var next consumerAssignment
	switch blocked := m.current.state == unrevokedPartitions && owned.mayOverlap(m.current.revoking); {
	case !blocked && !m.current.hasReached(g.targetEpoch):
		next = g.advance(m, owned)
	case resubscribed:
		next = g.dropUnsubscribed(m, owned)
	default:
		return nil
	}
	record := g.assignmentRecord(m.id, next)
	if bytes.Equal(record.Value, g.assignmentRecord(m.id, m.current).Value) {
		return nil
	}
	if err := g.write(record); err != nil {
		return err
	}
	m.timeRevocation()
	return nil
}

// advance has the member give up what it must, before it enters the target's epoch and gets what others have released.
//
// For example, A holds partitions 0 and 1 in epoch 2, and B joins, with 1 as its target in epoch 3. B enters epoch 3
// with nothing. A is told to keep only 0, and stays in epoch 2 until a heartbeat of its own leaves out 1. B gets 1 at
// its next heartbeat after that.
func (g *consumerGroup) advance(m *consumerMember, owned ownedPartitions) consumerAssignment {
	current, subscribed := m.current, g.subscriptionOf(m)
	target := slices.DeleteFunc(slices.Clone(g.targets[m.id]), func(p assignor.Partition) bool { return !subscribed(p) })
	kept, lost := current.assigned.split(func(p assignor.Partition) bool {
		_, ok := slices.BinarySearchFunc(target, p, assignor.Compare)
		return ok
	})
	if len(lost) > 0 && owned.mayOverlap(lost) {
		g.shard.host.Emit(rare.MemberMustRevoke)
		return consumerAssignment{epoch: current.epoch, previousEpoch: current.epoch, state: unrevokedPartitions, assigned: kept, revoking: lost}
	}
	next := consumerAssignment{epoch: g.targetEpoch, previousEpoch: current.epoch}
	var gained assignedPartitions
	for _, p := range target {
		switch {
		case kept.has(p):
		case g.holders[p] == 0 || current.revoking.has(p):
			gained = append(gained, assignedPartition{p, g.targetEpoch})
		default:
			g.shard.host.Emit(rare.MemberWaitsForPartition)
			next.state = unreleasedPartitions
		}
	}
	next.assigned = kept.with(gained)
	return next
}

// dropUnsubscribed takes away the topics that a member no longer wants, without waiting for a new target.
func (g *consumerGroup) dropUnsubscribed(m *consumerMember, owned ownedPartitions) consumerAssignment {
	next := m.current
	kept, lost := next.assigned.split(g.subscriptionOf(m))
	if len(lost) == 0 {
		return next
	}
	next.previousEpoch, next.assigned = next.epoch, kept
	if revoking := next.revoking.with(lost); owned.mayOverlap(revoking) {
		next.state, next.revoking = unrevokedPartitions, revoking
	}
	return next
}

func (g *consumerGroup) subscriptionOf(m *consumerMember) (includes func(assignor.Partition) bool) {
	ids := map[[16]byte]bool{}
	for _, topic := range g.topicsOf(m) {
		ids[topic.ID] = true
	}
	return func(p assignor.Partition) bool { return ids[p.Topic] }
}

// consumerTopic is the form in which requests and records list partitions.
type consumerTopic struct {
	id      [16]byte
	indexes []int32
}

func consumerTopicsOf(sorted []assignor.Partition) []consumerTopic {
	var topics []consumerTopic
	for i, p := range sorted {
		if i == 0 || p.Topic != sorted[i-1].Topic {
			topics = append(topics, consumerTopic{id: p.Topic})
		}
		last := &topics[len(topics)-1]
		last.indexes = append(last.indexes, p.Index)
	}
	return topics
}
