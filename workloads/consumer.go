package workloads

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads/internal/consumer"
)

// ConsumerSpec describes a consumer that reads every partition of a topic.
type ConsumerSpec struct {
	Topic string
	// Processing is the time that each record takes, during which the consumer does not poll.
	Processing time.Duration
	// Config has Kafka's defaults, except auto.offset.reset=earliest.
	Config map[string]string
}

// Consumer polls, processes what it got, and polls again.
type Consumer struct {
	env        Env
	spec       ConsumerSpec
	consumer   *consumer.Consumer
	processing *host.Alarm
	drain      drain
	polled     func([]consumer.Fetched)
}

// StartConsumer starts a consumer.
func StartConsumer(env Env, spec ConsumerSpec) (*Consumer, error) {
	config, err := consumerConfig(spec.Config)
	if err != nil {
		return nil, err
	}
	env.locate(&config.Config)
	c := &Consumer{env: env, spec: spec}
	c.polled = c.process
	c.processing = host.NewAlarm(env.Host, c.poll)
	c.drain = newDrain(&c.env)
	c.consumer = consumer.New(env.Host, config, consumer.Hooks{Moved: c.recordSeek, Failed: c.drain.noteError})
	c.consumer.Partitions(spec.Topic, c.assign)
	return c, nil
}

// Drain reads on to the ends of the consumer's topic, records for each whether it got there, and closes. It gives up
// when it has read nothing for as long as patience.
func (c *Consumer) Drain(ends []End, patience time.Duration, done func()) {
	ends = slices.DeleteFunc(slices.Clone(ends), func(end End) bool { return end.Topic != c.spec.Topic })
	c.drain.begin(ends, patience, func() {
		c.Close()
		done()
	})
	if c.processing.IsSet() {
		c.drain.suspend()
	} else {
		c.drain.settle(c.consumer, nil)
	}
}

// Close stops the consumer at once.
func (c *Consumer) Close() {
	c.consumer.Close()
	c.processing.Stop()
	c.drain.suspend()
}

func (c *Consumer) assign(partitions int32) {
	for partition := range partitions {
		c.env.record(history.Entry{Type: history.Assign, Topic: c.spec.Topic, Partition: partition})
		c.consumer.Assign(event.TopicPartition{Topic: c.spec.Topic, Partition: partition})
	}
	c.poll()
}

func (c *Consumer) recordSeek(m consumer.Move) {
	c.env.record(history.Entry{
		Type: history.OK, Op: history.OpSeek, Topic: m.Topic, Partition: m.Partition,
		Offset: m.Offset, Reason: m.Reason, Node: m.Node, Epoch: m.Epoch,
	})
}

func (c *Consumer) poll() {
	c.drain.settle(c.consumer, nil)
	c.consumer.Poll(c.polled)
}

func (c *Consumer) process(fetched []consumer.Fetched) {
	count := 0
	for _, f := range fetched {
		count += len(f.Records)
		c.drain.noteProgress(f.TopicPartition)
		c.env.record(history.Entry{
			Type: history.OK, Op: history.OpPoll, Topic: f.Topic, Partition: f.Partition, Offset: f.Position,
			Node: f.Node, Epoch: f.Epoch, Records: appendDescribed(make([]history.Record, 0, len(f.Records)), f.Records),
		})
	}
	if busy := time.Duration(count) * c.spec.Processing; busy > 0 {
		c.drain.suspend()
		c.processing.Set(busy)
		return
	}
	c.poll()
}
