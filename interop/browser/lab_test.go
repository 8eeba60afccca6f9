package browser

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

// lab is a running binary with a console.
type lab struct {
	*servetest.Process
	// url is as the binary logged it, and origin is its scheme and host.
	url, origin string
	addrs       []string
}

func startCluster(t *testing.T, args ...string) lab {
	t.Helper()
	l := start(t, append([]string{"cluster", "--port", "0", "--data", t.TempDir(), "--http", "127.0.0.1:0",
		"--override", "broker.session.timeout.ms=3000", "--override", "broker.heartbeat.interval.ms=500",
		"--override", "group.initial.rebalance.delay.ms=0"}, args...)...)
	l.addrs = strings.Split(l.Await("ready "), ",")
	return l
}

func start(t *testing.T, args ...string) lab {
	t.Helper()
	l := lab{Process: servetest.Start(t, harness.Brokerlab(args...))}
	l.url = strings.Fields(l.Await("console at "))[0]
	parsed, err := url.Parse(l.url)
	servetest.Must(t, err)
	l.origin = "http://" + parsed.Host
	return l
}

// watch opens the console's first page.
func (l lab) watch(t *testing.T) *tab {
	t.Helper()
	b := newTab(t, l.origin)
	b.open(l.url)
	b.see("h1", "Healthy")
	return b
}

// call is a request to the HTTP API that must succeed, as from another shell.
func (l lab) call(t *testing.T, method, path, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(servetest.Context(t), method, l.origin+"/api/"+path, strings.NewReader(body))
	servetest.Must(t, err)
	request.Header.Set("Content-Type", "application/json")
	answer, err := http.DefaultClient.Do(request)
	servetest.Must(t, err)
	defer answer.Body.Close()
	if text, err := io.ReadAll(answer.Body); err != nil || answer.StatusCode != http.StatusOK {
		t.Fatalf("%s %s %s: %s %s %v", method, path, body, answer.Status, text, err)
	}
}

func (l lab) inject(t *testing.T, fault string) {
	t.Helper()
	l.call(t, http.MethodPost, "faults", fault)
}

func (l lab) heal(t *testing.T) {
	t.Helper()
	l.call(t, http.MethodDelete, "faults", "")
}

// producer sends a steady stream to every partition of a topic.
type producer struct {
	acked atomic.Int64
	// stop returns once every record is answered.
	stop func()
}

func (l lab) produce(t *testing.T, topic string, perSecond int) *producer {
	client := servetest.Client(t, l.addrs, kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()),
		kgo.MetadataMinAge(250*time.Millisecond), kgo.MaxBufferedRecords(100_000))
	ctx, cancel := context.WithCancel(t.Context())
	p := &producer{}
	var sending sync.WaitGroup
	sending.Go(func() {
		for tick, sent := time.Tick(50*time.Millisecond), 0; ctx.Err() == nil; <-tick {
			for range perSecond / 20 {
				sent++
				record := kgo.KeyStringRecord(fmt.Sprintf("customer-%d", sent%97), fmt.Sprintf(`{"order":%d,"item":"book","quantity":%d}`, sent, 1+sent%3))
				client.Produce(t.Context(), record, func(_ *kgo.Record, err error) {
					if err == nil {
						p.acked.Add(1)
					}
				})
			}
		}
	})
	p.stop = func() {
		cancel()
		sending.Wait()
		servetest.Must(t, client.Flush(servetest.Context(t)))
	}
	t.Cleanup(sending.Wait)
	return p
}

// consume adds a member to a group. It reads nothing while the flag that is returned is set.
func (l lab) consume(t *testing.T, group, clientID, topic string, perSecond int) (held *atomic.Bool) {
	client := servetest.Client(t, l.addrs, kgo.ConsumerGroup(group), kgo.ClientID(clientID), kgo.ConsumeTopics(topic),
		kgo.AutoCommitInterval(200*time.Millisecond), kgo.GreedyAutoCommit(), kgo.HeartbeatInterval(500*time.Millisecond),
		kgo.FetchMaxWait(200*time.Millisecond), kgo.MetadataMinAge(250*time.Millisecond))
	held = new(atomic.Bool)
	var reading sync.WaitGroup
	reading.Go(func() {
		for tick := time.Tick(20 * time.Millisecond); t.Context().Err() == nil; <-tick {
			if !held.Load() {
				client.PollRecords(t.Context(), perSecond/50)
			}
		}
	})
	t.Cleanup(reading.Wait)
	return held
}
