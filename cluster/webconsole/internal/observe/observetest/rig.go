// Package observetest gives the console's tests a real cluster and an observer of it.
package observetest

import (
	"context"
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/cluster/loopback"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// QuickFencing is the setting for a test that waits for a failover. Without it, a slow machine fences nobody.
const QuickFencing = "broker.session.timeout.ms=1000"

// Rig fails its test at the first error.
type Rig struct {
	testing.TB
	Ctx      context.Context
	Cluster  *loopback.Cluster
	Observer *observe.Observer
	Admin    *kadm.Client
	Producer *kgo.Client
}

// New starts brokers, with settings of the form KEY=VALUE, and a separate controller. As under serve, the observer
// is told of the first broker alone, and has no informant.
func New(t testing.TB, brokers int, settings ...string) *Rig {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	r := &Rig{TB: t, Ctx: ctx}
	config := loopback.QuickTimeouts()
	delete(config, "broker.session.timeout.ms")
	delete(config, "replica.lag.time.max.ms")
	maps.Copy(config, pairs(settings))
	var err error
	r.Cluster, err = loopback.Start(ctx, loopback.Options{Spec: cluster.Spec{Brokers: brokers, Controllers: 1, Config: config}, Links: true, SkipFsync: true, ElasticTime: true})
	r.Must(err)
	t.Cleanup(r.Cluster.Close)
	r.Observer = observe.Start(observe.Options{Bootstrap: r.Cluster.Addrs()[:1], Dial: r.Cluster.Dial})
	t.Cleanup(r.Observer.Close)
	r.Producer = r.Client()
	r.Admin = kadm.NewClient(r.Producer)
	r.Await("every broker", func(s *observe.State) bool {
		return len(s.Brokers) == brokers && len(s.Problems) == 0 && s.Brokers[brokers-1].Reachable
	})
	return r
}

func pairs(settings []string) map[string]string {
	config := map[string]string{}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		config[key] = value
	}
	return config
}

// Must ends the test unless err is nil.
func (r *Rig) Must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// Client returns a client that sends each record to the partition that it names, uncompressed.
func (r *Rig) Client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.WithContext(r.Ctx), kgo.SeedBrokers(r.Cluster.Addrs()...), kgo.Dialer(r.Cluster.Dial), kgo.MetadataMinAge(10 * time.Millisecond),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.UnknownTopicRetries(-1),
		kgo.RetryBackoffFn(func(int) time.Duration { return 20 * time.Millisecond }),
	}, options...)...)
	r.Must(err)
	r.Cleanup(client.Close)
	return client
}

// Create makes a topic with the given replicas for each partition, and waits until its leaders serve.
func (r *Rig) Create(name string, replicas [][]int32, settings ...string) {
	r.Helper()
	topic := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: -1, ReplicationFactor: -1}
	for index, ids := range replicas {
		topic.ReplicaAssignment = append(topic.ReplicaAssignment, kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(index), Replicas: ids})
	}
	for key, value := range pairs(settings) {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
	}
	req := kmsg.NewPtrCreateTopicsRequest()
	req.Topics = append(req.Topics, topic)
	resp, err := req.RequestWith(r.Ctx, r.Producer)
	r.Must(err)
	if made := resp.Topics[0]; made.ErrorCode != 0 {
		r.Fatalf("creating %s: %s", name, *made.ErrorMessage)
	}
	r.Await(name, func(s *observe.State) bool { return s.Topic(name) != nil && Fresh(s) })
}

// Fresh reports whether nothing in a state is only the last that was known.
func Fresh(s *observe.State) bool {
	fresh := !s.Stale && len(s.Problems) == 0
	for _, t := range s.Topics {
		for _, p := range t.Partitions {
			fresh = fresh && !p.Stale
		}
	}
	for _, g := range s.Groups {
		fresh = fresh && !g.Stale
	}
	return fresh
}

// Produce writes records whose values are 100 bytes long.
func (r *Rig) Produce(topic string, partition int32, count int) {
	r.Helper()
	records := make([]*kgo.Record, count)
	for i := range records {
		records[i] = &kgo.Record{Topic: topic, Partition: partition, Value: make([]byte, 100)}
	}
	r.Must(r.Producer.ProduceSync(r.Ctx, records...).FirstErr())
}

// Commit sets the offset of a group that has no members, trying again while its coordinator is not ready.
func (r *Rig) Commit(group, topic string, partition int32, at int64) {
	r.Helper()
	var offsets kadm.Offsets
	offsets.AddOffset(topic, partition, at, -1)
	r.Await("a commit", func(*observe.State) bool { return r.Admin.CommitAllOffsets(r.Ctx, group, offsets) == nil })
}

// Inject applies a verb until the cluster is healed.
func (r *Rig) Inject(verb string, who ...string) {
	r.Helper()
	_, err := r.Cluster.Inject(r.Ctx, fault.Fault{Verb: verb, Who: who})
	r.Must(err)
}

// Await returns the first state that is as wanted.
func (r *Rig) Await(what string, wanted func(*observe.State) bool) *observe.State {
	r.Helper()
	state, err := r.Observer.Await(r.Ctx, wanted)
	if err != nil {
		last, _ := json.Marshal(state)
		r.Fatalf("waiting for %s: %v; the last state was %.5000s", what, err, last)
	}
	return state
}
