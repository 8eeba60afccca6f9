// Package offsets commits and fetches a group's offsets, one recorded request at a time. It needs no membership.
package offsets

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
	"github.com/brokerlab/brokerlab/workloads/internal/oplog"
)

// NoGeneration is the generation of a client that is not in the group.
const NoGeneration = -1

// Identity is who a client is to a coordinator. Under the consumer protocol, Generation is the member epoch.
type Identity struct {
	Member     string
	Generation int32
	Instance   *string
}

// Offset is a group's place in a partition, or -1, and the leader epoch of the record before it.
type Offset struct {
	event.TopicPartition
	Next        int64
	LeaderEpoch int32
}

// Store is a group's committed offsets.
type Store struct {
	Coordinator *client.Coordinator
	Log         *oplog.Log
}

// Begin records the invoke of a request to the coordinator.
func (s Store) Begin(who Identity, invoke history.Entry) *oplog.Op {
	invoke.Group, invoke.Member, invoke.Generation = s.Coordinator.Group, who.Member, max(0, who.Generation)
	op := s.Log.Begin(invoke)
	op.Node = history.NodeOf(s.Coordinator.Broker)
	return op
}

// Refuse records a commit that the client would not send.
func (s Store) Refuse(who Identity, offsets []Offset, why error) {
	op := s.Begin(who, history.Entry{Op: history.OpCommit, Offsets: describe(offsets)})
	op.Node = history.Node{}
	op.End(why)
}

// Commit sends offsets to a coordinator that is Ready. Done gets the first error, even if some were stored.
func (s Store) Commit(n *client.Node, who Identity, offsets []Offset, done func(error)) {
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Group, req.MemberID, req.Generation, req.InstanceID = s.Coordinator.Group, who.Member, who.Generation, who.Instance
	for i, o := range offsets {
		if i == 0 || offsets[i-1].Topic != o.Topic {
			req.Topics = append(req.Topics, kmsg.OffsetCommitRequestTopic{Topic: o.Topic})
		}
		topic := &req.Topics[len(req.Topics)-1]
		topic.Partitions = append(topic.Partitions, kmsg.OffsetCommitRequestTopicPartition{
			Partition: o.Partition, Offset: o.Next, LeaderEpoch: o.LeaderEpoch, Metadata: new(string),
		})
	}
	op := s.Begin(who, history.Entry{Op: history.OpCommit, Offsets: describe(offsets)})
	client.Ask(n, req, func(resp *kmsg.OffsetCommitResponse, err error) {
		var stored []Offset
		if err == nil {
			stored, err = storedOf(offsets, resp)
		}
		if err != nil && len(stored) > 0 {
			op.Offsets = describe(stored)
			op.End(nil)
		} else {
			op.End(err)
		}
		s.Coordinator.Note(err)
		done(err)
	})
}

// storedOf gives the first error, and with it the offsets that were stored nonetheless.
func storedOf(offsets []Offset, resp *kmsg.OffsetCommitResponse) (stored []Offset, err error) {
	refused := map[event.TopicPartition]bool{}
	for _, topic := range resp.Topics {
		for _, p := range topic.Partitions {
			if p.ErrorCode != 0 {
				refused[event.TopicPartition{Topic: topic.Topic, Partition: p.Partition}] = true
				err = cmp.Or(err, kerr.ErrorForCode(p.ErrorCode))
			}
		}
	}
	if err == nil {
		return offsets, nil
	}
	return slices.DeleteFunc(slices.Clone(offsets), func(o Offset) bool { return refused[o.TopicPartition] }), err
}

// Fetch reads stable offsets from a coordinator that is Ready. Only a member under the consumer protocol proves who
// it is, so that a stale one is refused.
func (s Store) Fetch(n *client.Node, who Identity, prove bool, partitions []event.TopicPartition, done func([]Offset, error)) {
	group := kmsg.OffsetFetchRequestGroup{Group: s.Coordinator.Group, MemberEpoch: NoGeneration}
	if prove {
		group.MemberID, group.MemberEpoch = &who.Member, who.Generation
	}
	for i, tp := range partitions {
		if i == 0 || partitions[i-1].Topic != tp.Topic {
			group.Topics = append(group.Topics, kmsg.OffsetFetchRequestGroupTopic{Topic: tp.Topic})
		}
		topic := &group.Topics[len(group.Topics)-1]
		topic.Partitions = append(topic.Partitions, tp.Partition)
	}
	op := s.Begin(who, history.Entry{Op: history.OpCommitted})
	req := &kmsg.OffsetFetchRequest{Groups: []kmsg.OffsetFetchRequestGroup{group}, RequireStable: true}
	client.Ask(n, req, func(resp *kmsg.OffsetFetchResponse, err error) {
		var offsets []Offset
		if err == nil {
			offsets, err = fetched(resp)
		}
		op.Offsets = describe(offsets)
		op.EndRead(err)
		s.Coordinator.Note(err)
		done(offsets, err)
	})
}

func fetched(resp *kmsg.OffsetFetchResponse) (offsets []Offset, err error) {
	for _, group := range resp.Groups {
		if group.ErrorCode != 0 {
			return nil, kerr.ErrorForCode(group.ErrorCode)
		}
		for _, topic := range group.Topics {
			for _, p := range topic.Partitions {
				if p.ErrorCode != 0 {
					return nil, kerr.ErrorForCode(p.ErrorCode)
				}
				offsets = append(offsets, Offset{event.TopicPartition{Topic: topic.Topic, Partition: p.Partition}, p.Offset, p.LeaderEpoch})
			}
		}
	}
	return offsets, nil
}

func describe(offsets []Offset) []history.PartitionOffset {
	described := slices.Grow([]history.PartitionOffset(nil), len(offsets))
	for _, o := range offsets {
		described = append(described, history.PartitionOffset{Topic: o.Topic, Partition: o.Partition, Offset: o.Next})
	}
	return described
}
