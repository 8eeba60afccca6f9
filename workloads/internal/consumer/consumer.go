// Package consumer is a deterministic Kafka consumer that behaves as the Java consumer does with partitions that
// are assigned to it. Like Java's, it sends requests only while its application is in a poll.
package consumer

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// Fetched is the records of one partition that a poll gives.
type Fetched struct {
	event.TopicPartition
	// Position is the offset from which the records were read.
	Position int64
	// Node served them, in Epoch. It was the leader unless FromFollower is set.
	FromFollower bool
	Node, Epoch  int32
	Records      []batch.Record
	// ReadCommitted says that records of aborted transactions were left out.
	ReadCommitted bool
}

// Move is a change of position that the consumer made by itself.
type Move struct {
	event.TopicPartition
	Offset int64
	// Reason is one of history's reasons for a seek.
	Reason string
	// Node gave the offset, as leader in Epoch.
	Node, Epoch int32
}

// Hooks are how a consumer calls its application outside a poll's result. They must not call the consumer.
type Hooks struct {
	Moved func(Move)
	// Failed is where Java's poll would throw. After a corrupt batch the consumer tries again. After an error
	// under auto.offset.reset=none, the partition rests until SeekTo.
	Failed func(event.TopicPartition, error)
	// Step, if not nil, opens each step of the consumer's client, before any records are handed out. It is where a
	// group does its work, and it may call the consumer.
	Step func(polling bool)
}

// Consumer reads partitions. It holds at most one fetch's worth of each.
type Consumer struct {
	host   host.Host
	config Config
	hooks  Hooks
	client *client.Client

	// assigned is in order of assignment. It keeps those that have left byName until the next step.
	assigned []*assignment
	byName   map[event.TopicPartition]*assignment
	// buffered is the partitions with records for the application, in order of arrival.
	buffered []*assignment
	sessions []*session
	lookups  []lookup
	poll     func([]Fetched)
	// moved ends a poll, records or not, since the application may be waiting for a position.
	moved   bool
	fetched []Fetched
}

type lookup struct {
	topic *client.Topic
	done  func(int32)
}

type positionState int

const (
	resetting positionState = iota
	validating
	fetching
	resting
)

// assignment is a partition and the consumer's position in it.
type assignment struct {
	name  event.TopicPartition
	topic *client.Topic
	state positionState
	// resetReason is why the position is being reset.
	resetReason string
	// offset is the next to read, and offsetEpoch the leader epoch of the record before it.
	offset      int64
	offsetEpoch int32
	// leader and leaderEpoch are those against which the position holds.
	leader      *client.Node
	leaderEpoch int32
	// follower, unless it is nil, serves the fetches until followerUntil, as the leader asked (KIP-392).
	follower      *client.Node
	followerUntil time.Duration
	// version changes with every jump of the position or its leader, which voids the answers on their way.
	version int
	// asking is whether a reset or a validation is in flight.
	asking             bool
	retryAt            time.Duration
	buffer             buffer
	paused, unassigned bool
	// session and place are where it was last fetched, which is nearly always where it will be next.
	session *session
	place   int
}

func (a *assignment) isFetchable() bool { return a.state == fetching && !a.paused }

// source is the broker to fetch from, or nil.
func (a *assignment) source() *client.Node { return cmp.Or(a.follower, a.leader) }

// New returns a consumer with nothing assigned.
func New(h host.Host, config Config, hooks Hooks) *Consumer {
	c := &Consumer{host: h, config: config, hooks: hooks, byName: map[event.TopicPartition]*assignment{}}
	c.client = client.New(h, config.Config, c.step)
	return c
}

// Client is the consumer's connections and metadata.
func (c *Consumer) Client() *client.Client { return c.client }

// Partitions calls done, in a later turn, once the number of a topic's partitions is known.
func (c *Consumer) Partitions(topic string, done func(count int32)) {
	c.lookups = append(c.lookups, lookup{c.client.Topic(topic), done})
	c.client.WakeIn(0)
}

// Assign adds a partition. Unless SeekTo follows, auto.offset.reset chooses where it starts.
func (c *Consumer) Assign(tp event.TopicPartition) {
	if c.byName[tp] == nil {
		a := &assignment{name: tp, topic: c.client.Topic(tp.Topic), leaderEpoch: client.NoEpoch}
		c.assigned, c.byName[tp] = append(c.assigned, a), a
		c.jump(a, resetting, -1, client.NoEpoch)
		c.client.WakeIn(0)
	}
}

// Unassign removes a partition, with whatever has been fetched from it.
func (c *Consumer) Unassign(tp event.TopicPartition) {
	if a := c.byName[tp]; a != nil {
		c.jump(a, resting, -1, client.NoEpoch)
		a.unassigned = true
		delete(c.byName, tp)
	}
}

// SeekTo sets the next offset to read from an assigned partition.
func (c *Consumer) SeekTo(tp event.TopicPartition, offset int64) {
	c.jump(c.byName[tp], fetching, offset, client.NoEpoch)
	c.client.WakeIn(0)
}

// AssignAt adds a partition at a committed offset, which is checked against the leader's log if it has an epoch.
func (c *Consumer) AssignAt(tp event.TopicPartition, offset int64, offsetEpoch int32) {
	c.Assign(tp)
	if offsetEpoch == client.NoEpoch {
		c.jump(c.byName[tp], fetching, offset, offsetEpoch)
	} else {
		c.jump(c.byName[tp], validating, offset, offsetEpoch)
	}
}

// Pause keeps a partition's position, but gives no more of its records.
func (c *Consumer) Pause(tp event.TopicPartition) {
	if a := c.byName[tp]; a != nil {
		a.paused = true
		c.jump(a, a.state, a.offset, a.offsetEpoch)
	}
}

// Consumed is what to commit: the next offset to read, and the leader epoch of the record before it.
func (c *Consumer) Consumed(tp event.TopicPartition) (offset int64, offsetEpoch int32, ok bool) {
	if a := c.byName[tp]; a != nil && a.state == fetching {
		return a.offset, a.offsetEpoch, true
	}
	return -1, client.NoEpoch, false
}

// Position is the next offset to read, and the leader epoch in which it is known to be good.
func (c *Consumer) Position(tp event.TopicPartition) (offset int64, leaderEpoch int32, ok bool) {
	if a := c.byName[tp]; a != nil && a.state == fetching {
		return a.offset, a.leaderEpoch, true
	}
	return -1, client.NoEpoch, false
}

// Poll calls done once there are records or a position has changed, which may be at once. It gives at most
// max.poll.records, in slices that are good until done returns.
func (c *Consumer) Poll(done func([]Fetched)) {
	c.poll = done
	c.client.Step()
}

// EndPoll makes the poll under way, or else the next, return even without records. Call it in a step, or before one.
func (c *Consumer) EndPoll() { c.moved = true }

// AbandonPoll makes the poll under way never return.
func (c *Consumer) AbandonPoll() { c.poll = nil }

// Close ends the connections. A poll under way never returns.
func (c *Consumer) Close() {
	c.poll, c.lookups = nil, nil
	c.client.Close()
}

// jump sets a position, and drops what was fetched or asked from the old one.
func (c *Consumer) jump(a *assignment, state positionState, offset int64, offsetEpoch int32) {
	a.state, a.offset, a.offsetEpoch = state, offset, offsetEpoch
	a.version++
	if !a.buffer.isEmpty() {
		c.buffered = slices.DeleteFunc(c.buffered, func(other *assignment) bool { return other == a })
	}
	a.asking, a.retryAt, a.buffer = false, c.host.Now(), buffer{}
}

func (c *Consumer) step() {
	c.answerLookups()
	polling := c.poll != nil
	if c.hooks.Step != nil {
		c.hooks.Step(polling)
	}
	// A poll that began in the hook waits for the next step, so that the hook sees it first.
	if !polling || c.poll == nil {
		return
	}
	if len(c.assigned) > len(c.byName) {
		c.assigned = slices.DeleteFunc(c.assigned, func(a *assignment) bool { return a.unassigned })
	}
	c.updatePositions()
	fetched := c.collect()
	// The next fetches leave before the application gets these records.
	c.sendFetches()
	if len(fetched) > 0 || c.moved {
		done := c.poll
		c.poll, c.moved = nil, false
		done(fetched)
	}
}

func (c *Consumer) answerLookups() {
	lookups := c.lookups
	c.lookups = nil
	for _, l := range lookups {
		if l.topic.Known {
			l.done(int32(len(l.topic.Partitions)))
		} else {
			c.lookups = append(c.lookups, l)
			c.client.RequestMetadata()
		}
	}
}
