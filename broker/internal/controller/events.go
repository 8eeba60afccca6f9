package controller

import (
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/event"
)

// describe is the event for a record of the entry that image has just applied, or nil if it has none.
func describe(image *metadata.Image, r metadata.Record) event.Event {
	at := event.Decision{MetadataOffset: image.Offset()}
	if p := r.Partition; p != nil {
		return event.PartitionChanged{
			Decision:       at,
			TopicPartition: event.TopicPartition{Topic: image.TopicByID(p.TopicID).Name, Partition: p.Index},
			Leader:         p.Leader, LeaderEpoch: p.LeaderEpoch, PartitionEpoch: p.PartitionEpoch,
			Replicas: p.Replicas, ISR: p.ISR, ELR: p.ELR, Adding: p.Adding, Removing: p.Removing,
			Election: p.Election, Reason: p.Reason,
		}
	}
	if r.TopicRemoved != nil {
		return event.TopicDeleted{Decision: at, Topic: r.TopicRemoved.Name}
	}
	if b := r.Broker; b != nil {
		switch b.Change {
		case metadata.Registered, metadata.RegisteredUnclean:
			return event.BrokerRegistered{Decision: at, Broker: b.ID, Epoch: b.Epoch, Unclean: b.Change == metadata.RegisteredUnclean}
		case metadata.Unfenced:
			return event.BrokerUnfenced{Decision: at, Broker: b.ID}
		case metadata.Fenced:
			return event.BrokerFenced{Decision: at, Broker: b.ID, Reason: b.Reason}
		}
	}
	return nil
}
