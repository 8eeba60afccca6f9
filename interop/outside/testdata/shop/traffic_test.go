package shop

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/broker/brokertest"
)

// patience limits a test's traffic. Nothing should come near it.
const patience = time.Minute

// traffic is a producer that writes 0, 1, 2 and so on, and a consumer that reads them.
type traffic struct {
	t       *testing.T
	ctx     context.Context
	cluster *brokertest.Cluster

	consumer *kgo.Client
	consumed []string

	// stopProducer returns once the last record has its answer.
	stopProducer func()
	mu           sync.Mutex
	acknowledged []string
}

// startTraffic returns once records are flowing.
func startTraffic(t *testing.T, cluster *brokertest.Cluster) *traffic {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	tr := &traffic{t: t, ctx: ctx, cluster: cluster}
	tr.consumer = tr.newClient(kgo.ConsumeTopics(topic), kgo.FetchMaxWait(100*time.Millisecond))
	producer := tr.newClient(kgo.DefaultProduceTopic(topic))

	var producing sync.WaitGroup
	stop := make(chan struct{})
	tr.stopProducer = sync.OnceFunc(func() { close(stop); producing.Wait() })
	t.Cleanup(tr.stopProducer)
	// franz-go ignores the context of a record whose fate it does not know.
	context.AfterFunc(ctx, producer.Close)
	producing.Go(func() { tr.produce(producer, stop) })

	tr.awaitProgress()
	return tr
}

func (tr *traffic) newClient(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options,
		kgo.SeedBrokers(tr.cluster.Addrs()...),
		kgo.MetadataMinAge(20*time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 20 * time.Millisecond }),
		// A power loss closes no connection, so a client waits out these timeouts, by default for 20 s.
		kgo.ProduceRequestTimeout(200*time.Millisecond), kgo.RequestTimeoutOverhead(500*time.Millisecond),
	)...)
	if err != nil {
		tr.t.Fatal(err)
	}
	tr.t.Cleanup(client.Close)
	return client
}

func (tr *traffic) produce(producer *kgo.Client, stop <-chan struct{}) {
	for n := 0; ; n++ {
		select {
		case <-stop:
			return
		default:
		}
		value := strconv.Itoa(n)
		if err := producer.ProduceSync(tr.ctx, kgo.StringRecord(value)).FirstErr(); err != nil {
			tr.t.Errorf("producing record %d: %v", n, err)
			return
		}
		tr.mu.Lock()
		tr.acknowledged = append(tr.acknowledged, value)
		tr.mu.Unlock()
	}
}

// awaitProgress returns once the consumer has read records that were sent after the call.
func (tr *traffic) awaitProgress() {
	tr.t.Helper()
	tr.mu.Lock()
	sofar := len(tr.acknowledged)
	tr.mu.Unlock()
	tr.consume(sofar + 5)
}

func (tr *traffic) consume(total int) {
	tr.t.Helper()
	for len(tr.consumed) < total {
		fetches := tr.consumer.PollFetches(tr.ctx)
		if err := fetches.Err(); err != nil {
			tr.t.Fatalf("consumed %d records of %d: %v", len(tr.consumed), total, err)
		}
		for record := range fetches.RecordsAll() {
			tr.consumed = append(tr.consumed, string(record.Value))
		}
	}
}

// stopAndVerify holds the consumer and the log to what was acknowledged: each record once, in order.
func (tr *traffic) stopAndVerify() {
	tr.t.Helper()
	tr.stopProducer()
	tr.consume(len(tr.acknowledged))
	tr.consumer.Close()
	var stored []string
	for _, record := range tr.cluster.Read(topic) {
		stored = append(stored, string(record.Value))
	}
	if !slices.Equal(tr.consumed, tr.acknowledged) || !slices.Equal(stored, tr.acknowledged) {
		tr.t.Errorf("acknowledged %v\nconsumed %v\nstored %v", tr.acknowledged, tr.consumed, stored)
	}
}
