package main

import (
	"context"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

// quickMetadata lets a client look for a new leader sooner than franz-go's default of every 5 s.
var quickMetadata = kgo.MetadataMinAge(100 * time.Millisecond)

// load is an idempotent acks=all producer that always has records in flight. Record n holds the number n.
type load struct {
	t        *testing.T
	client   *kgo.Client
	stop     context.CancelFunc
	sending  sync.WaitGroup
	progress chan struct{}

	mu      sync.Mutex
	offsets map[string]int64
}

func startLoad(t *testing.T, addrs []string, topic string) *load {
	ctx, stop := context.WithCancel(t.Context())
	l := &load{t: t, stop: stop, progress: make(chan struct{}, 1), offsets: map[string]int64{}}
	l.client = servetest.Client(t, addrs, kgo.DefaultProduceTopic(topic), kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.MaxBufferedRecords(100), kgo.ProducerLinger(0), quickMetadata,
		kgo.RetryBackoffFn(func(int) time.Duration { return 100 * time.Millisecond }))
	l.sending.Go(func() {
		for n := 0; ctx.Err() == nil; n++ {
			l.client.Produce(t.Context(), kgo.StringRecord(strconv.Itoa(n)), l.note)
		}
	})
	return l
}

func (l *load) note(r *kgo.Record, err error) {
	if err != nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.offsets[string(r.Value)] = r.Offset
	select {
	case l.progress <- struct{}{}:
	default:
	}
}

func (l *load) acked() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.offsets)
}

// awaitProgress waits for far more acknowledgements than can have been on their way.
func (l *load) awaitProgress() {
	l.t.Helper()
	ctx := servetest.Context(l.t)
	for goal := l.acked() + 2000; l.acked() < goal; {
		select {
		case <-l.progress:
		case <-ctx.Done():
			l.t.Fatalf("writes stopped after %d acknowledgements", l.acked())
		}
	}
}

// finish checks that every acknowledged record stands at its offset, and that no record stands twice.
func (l *load) finish(addrs []string, topic string) {
	l.t.Helper()
	l.stop()
	l.sending.Wait()
	servetest.Must(l.t, l.client.Flush(servetest.Context(l.t)))
	produceValues(l.t, addrs, topic, "end")
	found := map[string]int64{}
	for offset, value := range consumeThrough(l.t, addrs, topic, "end") {
		if first, twice := found[value]; twice {
			l.t.Fatalf("record %s stands at offsets %d and %d", value, first, offset)
		}
		found[value] = int64(offset)
	}
	for value, acked := range l.offsets {
		if offset, ok := found[value]; !ok || offset != acked {
			l.t.Fatalf("record %s was acknowledged at offset %d; in the log: %v, at %d", value, acked, ok, offset)
		}
	}
	l.t.Logf("%d records acknowledged, none lost", len(l.offsets))
}

func startLoadedCluster(t *testing.T) (*servetest.Cluster, *load) {
	cluster := servetest.StartCluster(t, brokerlab, 3)
	servetest.CreateTopic(t, cluster.Addrs, "orders", 1, 3, "min.insync.replicas=2")
	l := startLoad(t, cluster.Addrs, "orders")
	l.awaitProgress()
	return cluster, l
}

func leaderOf(t *testing.T, addrs []string, topic string) int {
	topics, err := kadm.NewClient(servetest.Client(t, addrs)).ListTopics(servetest.Context(t), topic)
	servetest.Must(t, err)
	servetest.Must(t, topics.Error())
	return int(topics[topic].Partitions[0].Leader)
}

func TestKillingTheLeaderLosesNothingAndWritesResumeWithoutIt(t *testing.T) {
	t.Parallel()
	cluster, l := startLoadedCluster(t)
	cluster.Node(leaderOf(t, cluster.Addrs, "orders")).Kill()
	l.awaitProgress()
	l.finish(cluster.Addrs, "orders")
}

func TestKillingEveryNodeLosesNothing(t *testing.T) {
	t.Parallel()
	cluster, l := startLoadedCluster(t)
	for id := 1; id <= 3; id++ {
		cluster.Node(id).Signal(syscall.SIGKILL)
	}
	for id := 1; id <= 3; id++ {
		cluster.Node(id).Wait()
	}
	cluster.Start(1, 2, 3)
	l.awaitProgress()
	l.finish(cluster.Addrs, "orders")
}

func TestARollingRestartLosesNothing(t *testing.T) {
	t.Parallel()
	cluster, l := startLoadedCluster(t)
	for id := 1; id <= 3; id++ {
		cluster.Node(id).Stop()
		cluster.Start(id)
		l.awaitProgress()
	}
	l.finish(cluster.Addrs, "orders")
}
