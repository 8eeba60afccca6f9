package consumer

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// ErrNoReset is the error for a position that is missing or gone, under auto.offset.reset=none.
var ErrNoReset = errors.New("auto.offset.reset=none")

// asked is a partition as it stood when a request left.
type asked struct {
	*assignment
	version int
}

func (q asked) isCurrent() bool { return q.version == q.assignment.version }

// metadata is nil while the client has not heard of the partition.
func (a *assignment) metadata() *client.Partition {
	if int(a.name.Partition) < len(a.topic.Partitions) {
		return a.topic.Partitions[a.name.Partition]
	}
	return nil
}

// updatePositions follows changes of leader, and asks about each position that is missing or in doubt.
func (c *Consumer) updatePositions() {
	var resets, validations client.Groups[asked]
	for _, a := range c.assigned {
		meta := a.metadata()
		// A committed offset can be from a newer epoch than the metadata, whose leader would not know of it.
		if meta == nil || meta.Leader == nil || a.leader == nil && meta.Epoch < a.offsetEpoch {
			c.client.RequestMetadata()
			continue
		}
		if meta.Leader != a.leader || meta.Epoch != a.leaderEpoch {
			c.followLeader(a, meta)
		}
		if a.state == resetting && c.config.reset == resetNone {
			c.rest(a, "there is no position")
		}
		if a.state == fetching || a.state == resting || a.asking || !c.client.Reached(a.retryAt) || !a.leader.Ready() {
			continue
		}
		a.asking = true
		if a.state == resetting {
			resets.Add(a.leader, asked{a, a.version})
		} else {
			validations.Add(a.leader, asked{a, a.version})
		}
	}
	for _, group := range resets {
		c.askForResets(group.Node, group.Items)
	}
	for _, group := range validations {
		c.askForEpochEnds(group.Node, group.Items)
	}
}

// followLeader puts a position in doubt, since a new leader may lack what the old one served (KIP-320).
func (c *Consumer) followLeader(a *assignment, meta *client.Partition) {
	a.leader, a.leaderEpoch, a.follower = meta.Leader, meta.Epoch, nil
	state := a.state
	if state == fetching && a.offsetEpoch != client.NoEpoch && meta.Epoch != client.NoEpoch {
		state = validating
	}
	c.moved = c.moved || state == fetching
	c.jump(a, state, a.offset, a.offsetEpoch)
}

func (c *Consumer) rest(a *assignment, why string) {
	c.jump(a, resting, a.offset, a.offsetEpoch)
	c.hooks.Failed(a.name, fmt.Errorf("%s, and %w", why, ErrNoReset))
}

// reset hands a position that is no longer in the log to auto.offset.reset.
func (c *Consumer) reset(a *assignment, reason string) {
	if c.config.reset == resetNone {
		c.rest(a, fmt.Sprintf("offset %d is out of range", a.offset))
		return
	}
	a.resetReason = reason
	c.jump(a, resetting, a.offset, client.NoEpoch)
}

func (c *Consumer) move(a *assignment, offset int64, offsetEpoch int32, reason string) {
	c.jump(a, fetching, offset, offsetEpoch)
	c.moved = true
	c.hooks.Moved(Move{a.name, offset, reason, a.leader.ID, a.leaderEpoch})
}

func (c *Consumer) askAgainLater(a *assignment, err error) {
	a.asking, a.retryAt = false, c.host.Now()+c.config.Retry.Initial
	c.client.RequestMetadata()
	if !client.IsRetriable(err) {
		c.hooks.Failed(a.name, err)
	}
}

func (c *Consumer) askForResets(n *client.Node, queries []asked) {
	timestampMs := int64(client.Earliest)
	switch c.config.reset {
	case resetLatest:
		timestampMs = client.Latest
	case resetByDuration:
		timestampMs = max(0, c.host.Wall().Add(-c.config.resetAge).UnixMilli())
	}
	partitions := make([]*client.Partition, len(queries))
	for i, q := range queries {
		partitions[i] = q.metadata()
	}
	client.ListOffsets(n, partitions, timestampMs, c.config.isolation, func(i int, offset int64, err error) {
		switch q := queries[i]; {
		case !q.isCurrent():
		case err != nil:
			c.askAgainLater(q.assignment, err)
		case offset < 0:
			// No record is that new yet. Java takes it for no answer, and waits for the request to time out.
			q.asking, q.retryAt = false, c.host.Now()+c.config.RequestTimeout
		case q.resetReason == "":
			c.move(q.assignment, offset, client.NoEpoch, history.SeekStart)
		default:
			c.move(q.assignment, offset, client.NoEpoch, q.resetReason)
		}
	})
}

func (c *Consumer) askForEpochEnds(n *client.Node, queries []asked) {
	req := &kmsg.OffsetForLeaderEpochRequest{ReplicaID: client.ConsumerReplicaID}
	for i, q := range queries {
		if i == 0 || queries[i-1].topic != q.topic {
			req.Topics = append(req.Topics, kmsg.OffsetForLeaderEpochRequestTopic{Topic: q.name.Topic})
		}
		topic := &req.Topics[len(req.Topics)-1]
		topic.Partitions = append(topic.Partitions, kmsg.OffsetForLeaderEpochRequestTopicPartition{
			Partition: q.name.Partition, CurrentLeaderEpoch: q.leaderEpoch, LeaderEpoch: q.offsetEpoch,
		})
	}
	client.Ask(n, req, func(resp *kmsg.OffsetForLeaderEpochResponse, err error) {
		var at client.Cursor
		for _, q := range queries {
			switch {
			case !q.isCurrent():
			case err != nil:
				c.askAgainLater(q.assignment, err)
			default:
				c.validate(q.assignment, epochEnd(resp, &at, q.name))
			}
		}
	})
}

type epochEndAnswer = kmsg.OffsetForLeaderEpochResponseTopicPartition

func epochEnd(resp *kmsg.OffsetForLeaderEpochResponse, at *client.Cursor, tp event.TopicPartition) *epochEndAnswer {
	end := client.Seek(at, tp, resp.Topics,
		func(t *kmsg.OffsetForLeaderEpochResponseTopic) (string, []epochEndAnswer) {
			return t.Topic, t.Partitions
		},
		func(a *epochEndAnswer) int32 { return a.Partition })
	return cmp.Or(end, &epochEndAnswer{ErrorCode: kerr.UnknownTopicOrPartition.Code})
}

// validate compares a position with where, in the leader's log, the epoch of the last record read ends.
func (c *Consumer) validate(a *assignment, end *epochEndAnswer) {
	undefined := end.EndOffset < 0 || end.LeaderEpoch < 0
	switch {
	case end.ErrorCode != 0:
		c.askAgainLater(a, kerr.ErrorForCode(end.ErrorCode))
	case !undefined && end.EndOffset >= a.offset:
		c.jump(a, fetching, a.offset, a.offsetEpoch)
		c.moved = true
	case c.config.reset == resetNone:
		c.rest(a, fmt.Sprintf("the log was truncated below offset %d", a.offset))
	case undefined:
		c.reset(a, history.SeekTruncation)
	default:
		c.move(a, end.EndOffset, end.LeaderEpoch, history.SeekTruncation)
	}
}
