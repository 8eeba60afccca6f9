package loopback

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/fault"
)

const orders = "orders"

// rig is a cluster and a test that fails when the cluster does not do as it is told.
type rig struct {
	*Cluster
	t   testing.TB
	ctx context.Context
}

// quickOptions is three brokers and a separate controller.
func quickOptions(config map[string]string) Options {
	spec := cluster.Spec{Brokers: 3, Controllers: 1, Config: QuickTimeouts()}
	maps.Copy(spec.Config, config)
	return Options{Spec: spec, Links: true, SkipFsync: true, ElasticTime: true}
}

func newRig(t testing.TB, options Options) rig {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	c, err := Start(ctx, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		c.Close()
		if t.Failed() {
			for _, entry := range c.Timeline().After(0) {
				t.Log(entry.Time.Format("05.000"), entry.Node, entry.Text)
			}
		}
	})
	return rig{c, t, ctx}
}

func (r rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r rig) inject(verb string, who ...string) Injected {
	r.t.Helper()
	return r.request(fault.Fault{Verb: verb, Who: who})
}

func (r rig) request(request fault.Fault) Injected {
	r.t.Helper()
	injected, err := r.Inject(r.ctx, request)
	r.must(err)
	return injected
}

func (r rig) leader() int32 {
	r.t.Helper()
	id, err := r.WaitForLeader(r.ctx, orders, 0)
	r.must(err)
	return id
}

func (r rig) node(name string) cluster.ServerStatus {
	nodes := r.Nodes()
	return nodes[slices.IndexFunc(nodes, func(n cluster.ServerStatus) bool { return n.Name == name })]
}

// client is a user's client: it comes through the proxy.
func (r rig) client(options ...kgo.Opt) *kgo.Client {
	r.t.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(r.Addrs()...), kgo.DefaultProduceTopic(orders), kgo.ProducerLinger(0),
		kgo.MetadataMinAge(10 * time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }),
	}, options...)...)
	r.must(err)
	r.t.Cleanup(client.Close)
	return client
}

// produce writes the numbers from first up to, but not including, end.
func (r rig) produce(client *kgo.Client, first, end int) {
	r.t.Helper()
	for i := first; i < end; i++ {
		r.must(client.ProduceSync(r.ctx, kgo.StringRecord(strconv.Itoa(i))).FirstErr())
	}
}

// expect checks that the topic holds the numbers below end, once each and in order.
func (r rig) expect(end int) {
	r.t.Helper()
	records, err := r.Read(r.ctx, orders, false)
	r.must(err)
	if len(records) != end {
		r.t.Fatalf("read %d records, want %d", len(records), end)
	}
	for i, record := range records {
		if string(record.Value) != strconv.Itoa(i) {
			r.t.Fatalf("record %d is %q", i, record.Value)
		}
	}
}
