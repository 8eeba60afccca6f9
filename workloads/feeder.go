package workloads

import (
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/workloads/internal/producer"
	"github.com/brokerlab/brokerlab/workloads/service"
)

// FeederSpec describes the inputs of a user's service.
type FeederSpec struct {
	Topic history.Topic
	// Rate is in records a second.
	Rate float64
	// Value is each input's, with its id in place of service.IDPlaceholder.
	Value string
	IDs   service.IDs
}

// Input is a record that a service was fed.
type Input struct {
	ID        string
	Partition int32
	// Ended says that its send has a result. Offset holds if that is Acked.
	Ended, Acked bool
	Offset       int64
}

// Feeder sends inputs to the partitions of a topic in turn.
type Feeder struct {
	// Inputs is in the order of their sends.
	Inputs []Input

	env      Env
	spec     FeederSpec
	producer *producer.Producer
	ticker   *host.Alarm
	// sent counts the inputs that the producer has taken.
	sent int
}

// StartFeeder feeds at a steady pace until Pause.
func StartFeeder(env Env, spec FeederSpec) *Feeder {
	f := &Feeder{env: env, spec: spec}
	config := must(producerConfig(nil))
	env.locate(&config.Config)
	f.producer = producer.New(env.Host, config, producer.Hooks{Done: f.settle, Unblocked: f.send})
	began := env.Host.Now()
	f.ticker = host.Every(env.Host, max(time.Millisecond, time.Duration(float64(time.Second)/spec.Rate)), func() {
		for due := int((env.Host.Now() - began).Seconds() * spec.Rate); len(f.Inputs) < min(due, service.MaxInputs); {
			f.Feed(int32(len(f.Inputs)) % spec.Topic.Partitions)
		}
	})
	return f
}

// Feed sends one more input to a partition.
func (f *Feeder) Feed(partition int32) {
	f.Inputs = append(f.Inputs, Input{ID: f.spec.IDs.Of(len(f.Inputs) + 1), Partition: partition})
	f.send()
}

func (f *Feeder) send() {
	for f.sent < len(f.Inputs) && !f.producer.Blocked() {
		input := f.Inputs[f.sent]
		f.sent++
		f.env.send(f.producer, producer.Record{
			Topic: f.spec.Topic.Name, Partition: input.Partition, Tag: int64(f.sent), Key: []byte(input.ID),
			Value:   []byte(strings.ReplaceAll(f.spec.Value, service.IDPlaceholder, input.ID)),
			Headers: []batch.Header{{Key: idHeader, Value: []byte(input.ID)}},
		})
	}
}

func (f *Feeder) settle(tag int64, r producer.Result) {
	f.env.recordResult(tag, r)
	input := &f.Inputs[tag-1]
	input.Ended, input.Acked, input.Offset = true, r.Err == nil, r.Offset
}

// Pause leaves it to Feed to send more.
func (f *Feeder) Pause() { f.ticker.Stop() }

// Close gives up on the sends that go on.
func (f *Feeder) Close() {
	f.Pause()
	f.producer.Close()
}
