package client

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The timestamps that ask for the ends of a log.
const (
	Latest   = -1
	Earliest = -2
)

// ConsumerReplicaID marks a request as coming from a client, not from a follower.
const ConsumerReplicaID = -1

// ListOffsets asks a node that is Ready for the offset at a timestamp, in each of some partitions that it leads.
// Done runs once for each, with the partition's index in the list.
func ListOffsets(n *Node, partitions []*Partition, timestampMs int64, isolation int8, done func(i int, offset int64, err error)) {
	req := kmsg.NewPtrListOffsetsRequest()
	req.ReplicaID, req.IsolationLevel = ConsumerReplicaID, isolation
	for i, p := range partitions {
		if i == 0 || partitions[i-1].Topic != p.Topic {
			req.Topics = append(req.Topics, kmsg.ListOffsetsRequestTopic{Topic: p.Topic.Name})
		}
		topic := &req.Topics[len(req.Topics)-1]
		topic.Partitions = append(topic.Partitions,
			kmsg.ListOffsetsRequestTopicPartition{Partition: p.Index, CurrentLeaderEpoch: p.Epoch, Timestamp: timestampMs})
	}
	Ask(n, req, func(resp *kmsg.ListOffsetsResponse, failure error) {
		var at Cursor
		for i, p := range partitions {
			offset, err := int64(-1), failure
			if err == nil {
				offset, err = listedOffset(resp, &at, p)
			}
			if err != nil {
				n.client.RequestMetadata()
			}
			done(i, offset, err)
		}
	})
}

func listedOffset(resp *kmsg.ListOffsetsResponse, at *Cursor, p *Partition) (int64, error) {
	type answer = kmsg.ListOffsetsResponseTopicPartition
	listed := Seek(at, p.Name(), resp.Topics,
		func(t *kmsg.ListOffsetsResponseTopic) (string, []answer) { return t.Topic, t.Partitions }, func(a *answer) int32 { return a.Partition })
	if listed == nil {
		return -1, kerr.UnknownTopicOrPartition
	}
	return listed.Offset, kerr.ErrorForCode(listed.ErrorCode)
}

// Group is some items that are bound for one node.
type Group[T any] struct {
	Node  *Node
	Items []T
}

// Groups sorts items by the node that they are bound for, in the order in which they were added.
type Groups[T any] []Group[T]

// Add puts an item in its node's group.
func (g *Groups[T]) Add(n *Node, item T) {
	for i := range *g {
		if group := &(*g)[i]; group.Node == n {
			group.Items = append(group.Items, item)
			return
		}
	}
	*g = append(*g, Group[T]{n, []T{item}})
}
