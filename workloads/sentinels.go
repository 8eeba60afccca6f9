package workloads

import (
	"maps"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads/internal/producer"
)

// sentinelRetryWait parts a sentinel that failed from the new one that takes its place.
const sentinelRetryWait = time.Second

// excusePeriod is how often RequireWrites asks which partitions are excused.
const excusePeriod = 100 * time.Millisecond

// SentinelConfig is the settings of the producer that writes sentinels, for a history's header.
func SentinelConfig() map[string]string {
	return map[string]string{"acks": "all", "enable.idempotence": "true", "batch.size": "0"}
}

type sentinelWriter struct {
	env      Env
	producer *producer.Producer
	drain    drain
	retry    *host.Alarm
	ends     []End
	places   map[event.TopicPartition]int
	// unsent holds indexes into ends.
	unsent []int
	sent   int64
}

// WriteSentinels writes one record with acks=all to each partition, and gives where they stand. It tries until none
// has been acknowledged for as long as patience.
func WriteSentinels(env Env, topics []history.Topic, patience time.Duration, done func([]End)) {
	newSentinelWriter(env, partitionsOf(topics), patience, done).send()
}

// RequireWrites writes sentinels too, but stops waiting for a partition, and records no drain of it, once it is excused.
func RequireWrites(env Env, topics []history.Topic, patience time.Duration, excused func(event.TopicPartition) bool, done func()) {
	var review *host.Alarm
	w := newSentinelWriter(env, partitionsOf(topics), patience, func([]End) {
		review.Stop()
		done()
	})
	excuse := func() {
		maps.DeleteFunc(w.drain.left, func(tp event.TopicPartition, _ End) bool { return excused(tp) })
	}
	review = host.NewAlarm(env.Host, func() {
		excuse()
		w.drain.resume()
		review.Set(excusePeriod)
	})
	review.Set(0)
	w.unsent = slices.DeleteFunc(w.unsent, func(i int) bool { return excused(w.ends[i].partition()) })
	excuse()
	w.send()
}

func partitionsOf(topics []history.Topic) (partitions []event.TopicPartition) {
	for _, topic := range topics {
		partitions = append(partitions, topic.All()...)
	}
	return partitions
}

func newSentinelWriter(env Env, partitions []event.TopicPartition, patience time.Duration, done func([]End)) *sentinelWriter {
	w := &sentinelWriter{env: env}
	for i, tp := range partitions {
		w.unsent, w.ends = append(w.unsent, i), append(w.ends, End{Topic: tp.Topic, Partition: tp.Partition})
	}
	config := must(producerConfig(SentinelConfig()))
	env.locate(&config.Config)
	w.producer = producer.New(env.Host, config, producer.Hooks{Done: w.settle, Unblocked: w.send})
	w.places = placesOf(w.ends)
	w.retry = host.NewAlarm(env.Host, w.send)
	w.drain = newDrain(&w.env)
	w.drain.begin(w.ends, patience, func() {
		w.producer.Close()
		w.retry.Stop()
		done(w.ends)
	})
	for i := range w.ends {
		w.ends[i].Offset = -1
	}
	return w
}

func (w *sentinelWriter) send() {
	// Those that fail at once join the back of the list, and wait for the retry.
	for left := len(w.unsent); left > 0 && !w.producer.Blocked(); left-- {
		end := w.ends[w.unsent[0]]
		w.unsent = w.unsent[1:]
		w.sent++
		value := w.env.appendValue(nil, w.sent, 0)
		// A compacted topic takes no record without a key.
		w.env.send(w.producer, producer.Record{Topic: end.Topic, Partition: end.Partition, Key: value, Value: value, Tag: w.sent})
	}
}

func (w *sentinelWriter) settle(tag int64, r producer.Result) {
	w.env.recordResult(tag, r)
	tp := event.TopicPartition{Topic: r.Topic, Partition: r.Partition}
	i := w.places[tp]
	if r.Err != nil || r.Offset < 0 {
		w.drain.noteError(tp, r.Err)
		w.unsent = append(w.unsent, i)
		w.retry.SetIfSooner(sentinelRetryWait)
		return
	}
	w.ends[i].Offset, w.ends[i].leaderEpoch, w.ends[i].id = r.Offset, r.Epoch, string(w.env.appendValue(nil, tag, 0))
	w.drain.noteProgress(tp)
	if w.drain.arrive(tp); w.drain.done != nil {
		w.drain.resume()
	}
}
