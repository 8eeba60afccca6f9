package workloads

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads/internal/consumer"
)

// reader is the application of a consumer without a group, which reads every partition of its topics.
type reader struct {
	env        *Env
	spec       ConsumerSpec
	consumer   *consumer.Consumer
	processing *host.Alarm
	drain      drain
	polled     func([]consumer.Fetched)
}

func startReader(env *Env, spec ConsumerSpec, config consumer.Config) *reader {
	r := &reader{env: env, spec: spec, drain: newDrain(env)}
	r.polled = r.process
	r.processing = host.NewAlarm(env.Host, r.poll)
	r.consumer = consumer.New(env.Host, config, consumer.Hooks{
		Moved: func(m consumer.Move) { env.record(seekEntry(m)) }, Failed: r.drain.noteError,
	})
	unknown := len(spec.Topics)
	for _, topic := range spec.Topics {
		r.consumer.Partitions(topic, func(partitions int32) {
			r.assign(topic, partitions)
			if unknown--; unknown == 0 {
				r.poll()
			}
		})
	}
	return r
}

func (r *reader) drainTo(ends []End, patience time.Duration, done func()) {
	ends = slices.DeleteFunc(slices.Clone(ends), func(end End) bool { return !slices.Contains(r.spec.Topics, end.Topic) })
	r.drain.begin(ends, patience, func() {
		r.close()
		done()
	})
	if r.processing.IsSet() {
		r.drain.suspend()
	} else {
		r.drain.settle(r.consumer, nil)
	}
}

func (r *reader) close() {
	r.consumer.Close()
	r.processing.Stop()
	r.drain.suspend()
}

func (r *reader) assign(topic string, partitions int32) {
	for partition := range partitions {
		r.env.record(history.Entry{Type: history.Assign, Topic: topic, Partition: partition})
		r.consumer.Assign(event.TopicPartition{Topic: topic, Partition: partition})
	}
}

func (r *reader) poll() {
	r.drain.settle(r.consumer, nil)
	r.consumer.Poll(r.polled)
}

func (r *reader) process(fetched []consumer.Fetched) {
	count := 0
	for _, f := range fetched {
		count += len(f.Records)
		r.drain.noteMove(f.TopicPartition, f.Position)
		r.env.record(pollEntry(f))
	}
	if busy := time.Duration(count) * r.spec.Processing; busy > 0 {
		r.drain.suspend()
		r.processing.Set(busy)
		return
	}
	r.poll()
}
