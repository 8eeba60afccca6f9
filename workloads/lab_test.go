package workloads_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
	"github.com/brokerlab/brokerlab/sim"
	"github.com/brokerlab/brokerlab/workloads"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

type config = map[string]string

const patience = 3 * time.Minute

// lab is three simulated brokers and a controller, with one topic, "orders".
type lab struct {
	*sim.World
	t       testing.TB
	topics  []history.Topic
	entries []history.Entry
	hosts   map[string]host.Host
	// settings go to every node.
	settings config
}

func startCluster(t testing.TB) *lab { return startClusterWith(t, nil) }

func startClusterWith(t testing.TB, settings config) *lab {
	l := &lab{World: sim.NewWorld(sim.Options{Seed: 1}), t: t, hosts: map[string]host.Host{}, settings: settings}
	t.Cleanup(l.Close)
	l.startNode("controller", config{"node.id": "9", "process.roles": "controller", "listeners": "CONTROLLER://controller:9093"})
	for id := 1; id <= 3; id++ {
		l.startBroker(id)
	}
	return l
}

func newLab(t testing.TB, topicConfig config, replicas ...[]int32) *lab {
	l := startCluster(t)
	if err := l.create(admin.Topic{Name: "orders", Replicas: replicas, Config: topicConfig}); err != nil {
		t.Fatal(err)
	}
	l.topics = []history.Topic{{Name: "orders", Partitions: int32(len(replicas))}}
	return l
}

// create waits for the three brokers, and then until each shows the topic in sync.
func (l *lab) create(topic admin.Topic) (err error) {
	l.RunFor(time.Second)
	l.await("lab", func(env workloads.Env, done func()) {
		admin.Run(admin.Env{Host: env.Host, Post: l.Machine("lab").Post, Directory: threeBrokers{}}, func(a *admin.Client) error {
			if err := a.CreateTopics(topic); err != nil {
				return err
			}
			return a.Persist(func() error { return a.CheckKnown([]string{topic.Name}, admin.IsInSync) })
		}, func(result error) {
			err = result
			done()
		})
	})
	return err
}

// threeBrokers knows nothing of partitions.
type threeBrokers struct{ admin.Directory }

func (threeBrokers) Addr(id int32) (string, error) { return fmt.Sprintf("broker-%d:9092", id), nil }
func (threeBrokers) Informants() []int32           { return []int32{1, 2, 3} }

func (l *lab) startBroker(id int) {
	name := fmt.Sprint("broker-", id)
	l.startNode(name, config{"node.id": fmt.Sprint(id), "process.roles": "broker", "listeners": "PLAINTEXT://" + name + ":9092"})
}

func (l *lab) startNode(name string, properties config) {
	properties["controller.listener.names"], properties["controller.quorum.voters"] = "CONTROLLER", "9@controller:9093"
	properties["log.dirs"] = "/data"
	maps.Copy(properties, l.settings)
	parsed, err := broker.ParseConfig(properties)
	if err != nil {
		l.t.Fatal(err)
	}
	l.Machine(name).Start(host.Process{Boot: func(h host.Host) { broker.Start(h, parsed) }})
}

// await runs fn in a turn of a client's machine, and then the world until fn calls done.
func (l *lab) await(name string, fn func(env workloads.Env, done func())) {
	l.t.Helper()
	finished := false
	turn := func() {
		fn(workloads.Env{
			Host: l.hosts[name], Name: name, Incarnation: 1,
			Bootstrap: []string{"broker-1:9092", "broker-2:9092", "broker-3:9092"},
			Record: func(e history.Entry) {
				e.Time = l.Now()
				l.entries = append(l.entries, e)
			},
		}, func() { finished = true })
	}
	if l.hosts[name] != nil {
		l.Machine(name).Post(turn)
	} else {
		l.Machine(name).Start(host.Process{Boot: func(h host.Host) {
			l.hosts[name] = h
			turn()
		}})
	}
	if !l.RunUntil(func() bool { return finished }, time.Hour) {
		l.t.Fatalf("%s did not finish", name)
	}
}

// produce starts the producer "shop", by default at 100 records of 100 bytes a second.
func (l *lab) produce(spec workloads.ProducerSpec) (stop func()) {
	if spec.Destinations == nil {
		spec.Destinations = []workloads.Destination{{Topic: "orders"}}
	}
	if spec.Rate == 0 {
		spec.Rate = 100
	}
	if spec.Size == 0 {
		spec.Size = 100
	}
	var p *workloads.Producer
	l.await("shop", func(env workloads.Env, done func()) {
		var err error
		if p, err = workloads.StartProducer(env, spec); err != nil {
			l.t.Fatal(err)
		}
		done()
	})
	return func() { l.await("shop", func(_ workloads.Env, done func()) { p.Stop(done) }) }
}

// consume starts the consumer "audit".
func (l *lab) consume(spec workloads.ConsumerSpec) (drain func([]workloads.End)) {
	spec.Topics = []string{"orders"}
	var c *workloads.Consumer
	l.await("audit", func(env workloads.Env, done func()) {
		var err error
		if c, err = workloads.StartConsumer(env, spec); err != nil {
			l.t.Fatal(err)
		}
		done()
	})
	return func(ends []workloads.End) {
		l.await("audit", func(_ workloads.Env, done func()) { c.Drain(ends, patience, done) })
	}
}

func (l *lab) writeSentinels() (ends []workloads.End) {
	l.await("lab", func(env workloads.Env, done func()) {
		workloads.WriteSentinels(env, l.topics, patience, func(written []workloads.End) {
			ends = written
			done()
		})
	})
	return ends
}

func (l *lab) finalRead(ends []workloads.End) {
	l.await("lab", func(env workloads.Env, done func()) {
		workloads.FinalRead(func() workloads.Env { return env }, ends, patience, done)
	})
}

// finish writes the sentinels and makes the final read.
func (l *lab) finish() []workloads.End {
	ends := l.writeSentinels()
	l.finalRead(ends)
	return ends
}

func (l *lab) cut(a string, others ...string) (heal func()) {
	var undos []func()
	for _, b := range others {
		undos = append(undos, l.Network().Cut(a, b), l.Network().Cut(b, a))
	}
	return func() {
		for _, undo := range undos {
			undo()
		}
	}
}

func (l *lab) dropProduceAnswers(count int) { l.dropAnswers("shop", kmsg.Produce, count) }

func (l *lab) dropAnswers(client string, key kmsg.Key, count int) {
	l.Network().Intercept(host.Interception{Count: count, Treat: func(_, _ string, request []byte) host.Treatment {
		return host.Treatment{IsAnswer: wire.AnswerTo(request), Answer: func([]byte) []byte { return nil }}
	}, Matches: func(from, _ string, request []byte) bool {
		header, _ := wire.PeekRequest(request)
		return from == client && header.Key == key.Int16()
	}})
}

func (l *lab) find(client string, kind history.Type, op history.Op) []history.Entry {
	return slices.DeleteFunc(slices.Clone(l.entries), func(e history.Entry) bool {
		return e.Client != client || e.Type != kind || e.Op != op
	})
}

func (l *lab) sends(kind history.Type) []history.Entry { return l.find("shop", kind, history.OpSend) }

// logged is the final log of a partition, with its sentinel.
func (l *lab) logged(partition int32) []history.Record {
	l.t.Helper()
	for _, e := range l.find("lab", history.FinalRead, "") {
		if e.Partition == partition {
			return e.Records
		}
	}
	l.t.Fatalf("no final read of partition %d: %+v", partition, l.find("lab", history.Fail, history.OpDrain))
	return nil
}

func (l *lab) polled(partition int32) (records []history.Record) {
	for _, e := range l.find("audit", history.OK, history.OpPoll) {
		if e.Partition == partition {
			records = append(records, e.Records...)
		}
	}
	return records
}

// wantExactlyOnce checks that the logs hold just the acknowledged records: in order, unchanged, and where they were said to be.
func (l *lab) wantExactlyOnce() {
	l.t.Helper()
	invokes, acked := l.sends(history.Invoke), map[int32][]history.Record{}
	for _, e := range l.sends(history.OK) {
		record := invokes[e.ID-1].Records[0]
		record.Offset, record.Size = e.Offset, 0
		acked[e.Partition] = append(acked[e.Partition], record)
	}
	if len(acked) == 0 {
		l.t.Fatal("nothing was acknowledged")
	}
	for partition := range l.topics[0].Partitions {
		logged := l.logged(partition)
		if logged = logged[:len(logged)-1]; !slices.Equal(logged, acked[partition]) {
			l.t.Fatalf("partition %d holds %d records, which are not the %d acknowledged", partition, len(logged), len(acked[partition]))
		}
		if !slices.IsSortedFunc(logged, func(a, b history.Record) int { return number(a) - number(b) }) {
			l.t.Fatalf("partition %d is out of order", partition)
		}
	}
}

func (l *lab) wantAllAcked() {
	l.t.Helper()
	if sent, acked := len(l.sends(history.Invoke)), len(l.sends(history.OK)); sent != acked {
		l.t.Fatalf("%d of %d records were acknowledged", acked, sent)
	}
}

func (l *lab) wantReasons(entries []history.Entry, part string) {
	l.t.Helper()
	if len(entries) == 0 {
		l.t.Fatalf("no entry, where one should say %q", part)
	}
	for _, e := range entries {
		if !strings.Contains(e.Reason, part) {
			l.t.Fatalf("the reason is %q, want %q", e.Reason, part)
		}
	}
}

// number is a record's place among those that shop sent, or 0 for a sentinel.
func number(r history.Record) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(r.ID, "shop.1."))
	return n
}

func toPartition(partition int32) []workloads.Destination {
	return []workloads.Destination{{Topic: "orders", Partition: &partition}}
}
