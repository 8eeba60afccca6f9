package workloads

import (
	"errors"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/workloads/internal/consumer"
)

// ConsumerSpec describes a consumer of some topics.
type ConsumerSpec struct {
	Topics []string
	// Group is the group with which it shares them. Without one it reads every partition.
	Group string
	// Processing is the time that each record takes, during which the consumer does not poll.
	Processing time.Duration
	// HandOff gives the records to a worker while a member of a group polls on, so commits can precede the work.
	HandOff bool
	// Config has Kafka's defaults, except auto.offset.reset=earliest. With enable.auto.commit=false a member commits
	// synchronously after each poll's work. The client's name is appended to group.instance.id.
	Config map[string]string
}

// Consumer polls, processes what it got, and polls again.
type Consumer struct {
	env Env
	// Exactly one of reader and member is set.
	reader *reader
	member *member
	// closers wait for the member to close.
	closers []func()
	closed  bool
}

// StartConsumer starts a consumer.
func StartConsumer(env Env, spec ConsumerSpec) (*Consumer, error) {
	config, err := consumerConfig(spec.Config)
	if err != nil {
		return nil, err
	}
	env.locate(&config.Config.Config)
	c := &Consumer{env: env}
	switch {
	case spec.Group != "":
		c.member = startMember(&c.env, spec, config)
	case spec.HandOff:
		return nil, errors.New("a consumer that hands its records off needs a group")
	default:
		c.reader = startReader(&c.env, spec, config.Config)
	}
	return c, nil
}

// Drain reads on to the ends of the consumer's topics, records for each whether it got there, and closes. It gives up
// when it has read nothing for as long as patience. A member of a group only closes: see DrainGroups.
func (c *Consumer) Drain(ends []End, patience time.Duration, done func()) {
	if c.reader == nil {
		c.Close(done)
		return
	}
	c.reader.drainTo(ends, patience, done)
}

// Close stops the consumer. A member of a group first finishes the work that it has, commits and leaves.
func (c *Consumer) Close(done func()) {
	if c.reader != nil {
		c.reader.close()
	}
	if c.reader != nil || c.closed {
		c.env.Host.After(0, done)
		return
	}
	if c.closers = append(c.closers, done); len(c.closers) > 1 {
		return
	}
	c.member.close(func() {
		c.closed = true
		for _, done := range c.closers {
			done()
		}
	})
}

func seekEntry(m consumer.Move) history.Entry {
	return history.Entry{
		Type: history.OK, Op: history.OpSeek, Topic: m.Topic, Partition: m.Partition,
		Offset: m.Offset, Reason: m.Reason, Node: history.NodeOf(m.Node), Epoch: m.Epoch,
	}
}

func pollEntry(f consumer.Fetched) history.Entry {
	e := history.Entry{
		Type: history.OK, Op: history.OpPoll, Topic: f.Topic, Partition: f.Partition, Offset: f.Position,
		Node: history.NodeOf(f.Node), Epoch: f.Epoch, Records: appendDescribed(make([]history.Record, 0, len(f.Records)), f.Records),
		ReadCommitted: f.ReadCommitted,
	}
	if f.FromFollower {
		e.Node, e.Follower = history.Node{}, e.Node
	}
	return e
}
