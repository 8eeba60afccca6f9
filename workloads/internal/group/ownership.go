package group

import (
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/workloads/internal/offsets"
)

// ownership is one spell of holding a partition.
type ownership struct {
	event.TopicPartition
	// started is whether the committed offset has been fetched, and the consumer given the partition.
	started bool
}

func (m *Member) partitions() []event.TopicPartition {
	partitions := make([]event.TopicPartition, len(m.owned))
	for i, o := range m.owned {
		partitions[i] = o.TopicPartition
	}
	return partitions
}

// pauseAllBut stops the records of partitions that are about to be revoked, so that a commit can be their last.
func (m *Member) pauseAllBut(kept []event.TopicPartition) {
	isKept := event.SetOf(kept)
	for _, o := range m.owned {
		if !isKept[o.TopicPartition] {
			o.started = true
			m.consumer.Pause(o.TopicPartition)
		}
	}
}

func (m *Member) revokeAll(lost bool) {
	if lost {
		m.revokeAllBut(nil, history.RevokeLost)
	} else {
		m.revokeAllBut(nil, "")
	}
}

func (m *Member) revokeAllBut(kept []event.TopicPartition, reason string) (revoked bool) {
	isKept := event.SetOf(kept)
	m.owned = slices.DeleteFunc(m.owned, func(o *ownership) bool {
		if isKept[o.TopicPartition] {
			return false
		}
		m.Record(history.Entry{Type: history.Revoke, Topic: o.Topic, Partition: o.Partition, Reason: reason})
		m.consumer.Unassign(o.TopicPartition)
		revoked = true
		return true
	})
	return revoked
}

// adopt makes an assignment the member's own, and reports whether that took any partition away.
func (m *Member) adopt(assigned []event.TopicPartition) (revoked bool) {
	revoked = m.revokeAllBut(assigned, "")
	isKept := event.SetOf(m.partitions())
	for _, tp := range assigned {
		if !isKept[tp] {
			m.owned = append(m.owned, &ownership{TopicPartition: tp})
			m.Record(history.Entry{Type: history.Assign, Topic: tp.Topic, Partition: tp.Partition})
		}
	}
	m.assignedAs = m.id
	m.committed, m.autoCommitAt = nil, m.host.Now()+m.config.autoCommitInterval
	m.consumer.EndPoll()
	return revoked
}

// Rewind drops the member's positions, so that its next poll starts from the committed offsets.
func (m *Member) Rewind() {
	for i, o := range m.owned {
		m.consumer.Unassign(o.TopicPartition)
		m.owned[i] = &ownership{TopicPartition: o.TopicPartition}
	}
}

// fetchCommitted asks where to start in the partitions that are new.
func (m *Member) fetchCommitted() {
	if !slices.ContainsFunc(m.owned, func(o *ownership) bool { return !o.started }) || !m.isDue(&m.fetching) {
		return
	}
	n := m.coordinator.Ready()
	if n == nil {
		return
	}
	asked := map[event.TopicPartition]*ownership{}
	var partitions []event.TopicPartition
	for _, o := range m.owned {
		if !o.started {
			asked[o.TopicPartition], partitions = o, append(partitions, o.TopicPartition)
		}
	}
	m.fetching.inFlight = true
	m.store.Fetch(n, m.id, m.config.incremental, partitions, func(committed []offsets.Offset, err error) {
		m.settle(&m.fetching, err)
		isOwned := map[*ownership]bool{}
		for _, o := range m.owned {
			isOwned[o] = true
		}
		for _, at := range committed {
			// An answer is no good for a partition that was given up and gained again meanwhile.
			if o := asked[at.TopicPartition]; isOwned[o] && !o.started {
				m.start(o, at)
			}
		}
	})
}

func (m *Member) start(o *ownership, at offsets.Offset) {
	o.started = true
	if at.Next < 0 {
		m.consumer.Assign(o.TopicPartition)
		return
	}
	m.consumer.AssignAt(o.TopicPartition, at.Next, at.LeaderEpoch)
	m.Record(history.Entry{
		Type: history.OK, Op: history.OpSeek, Topic: o.Topic, Partition: o.Partition, Offset: at.Next, Reason: history.SeekCommitted,
	})
}
