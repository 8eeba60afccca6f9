package brokertest_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/broker/brokertest"
)

const (
	orders   = "orders"
	patience = 30 * time.Second
)

var ordersLeader = brokertest.Leader(orders, 0)

// newCluster runs the test in parallel, on a cluster that has the topic orders.
func newCluster(t *testing.T, options ...brokertest.Option) *brokertest.Cluster {
	t.Helper()
	t.Parallel()
	return brokertest.New(t, append(options, brokertest.WithTopics(brokertest.Topic{Name: orders}))...)
}

// steady is for tests in which no broker must be fenced, however busy the machine is.
var steady = brokertest.WithConfig("broker.session.timeout.ms", "60000")

func newClient(t testing.TB, c *brokertest.Cluster, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(c.Addrs()...), kgo.DefaultProduceTopic(orders), kgo.ProducerLinger(0), kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(10 * time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }),
	}, options...)...)
	check(t, err)
	t.Cleanup(client.Close)
	return client
}

func acksOne() []kgo.Opt {
	return []kgo.Opt{kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite()}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	return ctx
}

func produce(t testing.TB, client *kgo.Client, values ...string) {
	t.Helper()
	for _, value := range values {
		check(t, client.ProduceSync(patient(t), kgo.StringRecord(value)).FirstErr())
	}
}

// produceLater sends a record, and gives the outcome when there is one.
func produceLater(t testing.TB, client *kgo.Client, value string) <-chan error {
	outcome := make(chan error, 1)
	client.Produce(patient(t), kgo.StringRecord(value), func(_ *kgo.Record, err error) { outcome <- err })
	return outcome
}

func valuesOf(records []brokertest.Record) []string {
	var values []string
	for _, record := range records {
		values = append(values, string(record.Value))
	}
	return values
}

func expectValues(t testing.TB, records []brokertest.Record, want ...string) {
	t.Helper()
	if got := valuesOf(records); !slices.Equal(got, want) {
		t.Fatalf("the topic holds %q, want %q", got, want)
	}
}

func expectText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline, poll := time.After(patience), time.Tick(5*time.Millisecond)
	for !holds() {
		select {
		case <-poll:
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func awaitTimeline(t testing.TB, c *brokertest.Cluster, text string) {
	t.Helper()
	eventually(t, "the timeline says "+text, func() bool { return strings.Contains(c.Timeline(), text) })
}

func awaitOtherLeader(t testing.TB, c *brokertest.Cluster, old int32) {
	t.Helper()
	if leader := c.WaitForLeader(orders, 0); leader == old {
		t.Fatalf("broker %d still leads", old)
	}
}

// spy is a test whose failures and log can be looked at.
type spy struct {
	testing.TB
	failed   bool
	log      strings.Builder
	cleanups []func()
}

func (s *spy) Helper()                         {}
func (s *spy) Failed() bool                    { return s.failed }
func (s *spy) Cleanup(fn func())               { s.cleanups = append(s.cleanups, fn) }
func (s *spy) Logf(format string, args ...any) { fmt.Fprintf(&s.log, format+"\n", args...) }

func (s *spy) Fatal(args ...any) {
	fmt.Fprintln(&s.log, args...)
	s.failed = true
	runtime.Goexit()
}

// spyOn runs a test and its cleanups.
func spyOn(t *testing.T, test func(testing.TB)) *spy {
	s, ended := &spy{TB: t}, make(chan struct{})
	go func() {
		defer close(ended)
		test(s)
	}()
	<-ended
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
	return s
}
