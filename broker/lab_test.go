package broker_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/net/wire"
	"github.com/brokerlab/brokerlab/sim"
)

// lab is a simulated cluster with a controller of its own, driven by single requests.
type lab struct {
	t        *testing.T
	world    *sim.World
	settings map[string]string
	nodes    map[int32]*broker.Node
	ready    map[int32]bool
	client   host.Host
	// wrap, if set, stands between the next nodes to start and their hosts.
	wrap   func(host.Host) host.Host
	events []event.Event
	// state is the controller's latest word on each partition.
	state map[event.TopicPartition]event.PartitionChanged
}

const (
	controllerID int32 = 100
	topic              = "t"
	patience           = 2 * time.Minute
)

var partition0 = event.TopicPartition{Topic: topic}

func pairs(lines []string) map[string]string {
	settings := map[string]string{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, "=")
		settings[name] = value
	}
	return settings
}

func newLab(t *testing.T, brokers int32, settings ...string) *lab {
	t.Helper()
	l := &lab{
		t: t, world: sim.NewWorld(sim.Options{Seed: 1}), settings: pairs(settings),
		nodes: map[int32]*broker.Node{}, ready: map[int32]bool{}, state: map[event.TopicPartition]event.PartitionChanged{},
	}
	t.Cleanup(l.world.Close)
	l.world.Machine("client").Start(host.Process{Boot: func(h host.Host) { l.client = h }})
	l.start(controllerID)
	for id := range brokers {
		l.start(id + 1)
	}
	l.world.RunFor(50 * time.Millisecond)
	return l
}

func name(id int32) string { return fmt.Sprintf("node-%d", id) }

func (l *lab) machine(id int32) host.Machine { return l.world.Machine(name(id)) }

// start boots a node and waits until it serves.
func (l *lab) start(id int32) {
	l.t.Helper()
	properties := pairs([]string{
		fmt.Sprintf("node.id=%d", id), "process.roles=broker", "log.dirs=/data", "listeners=PLAINTEXT://" + name(id) + ":9092",
		"controller.listener.names=CONTROLLER", "controller.quorum.voters=100@node-100:9093",
	})
	if id == controllerID {
		properties["process.roles"], properties["listeners"] = "controller", "CONTROLLER://node-100:9093"
	}
	maps.Copy(properties, l.settings)
	config, err := broker.ParseConfig(properties)
	if err != nil {
		l.t.Fatal(err)
	}
	l.ready[id] = false
	l.machine(id).Start(host.Process{
		Boot: func(h host.Host) {
			if l.wrap != nil {
				h = l.wrap(h)
			}
			l.nodes[id] = broker.Start(h, config)
		},
		Events: l.observe,
		Exited: func(err error) {
			delete(l.nodes, id)
			if err != nil {
				l.t.Errorf("node %d halted: %+v", id, err)
			}
		},
	})
	l.await(fmt.Sprintf("node %d serves", id), func() bool { return l.ready[id] })
}

func (l *lab) observe(e event.Event) {
	l.events = append(l.events, e)
	switch e := e.(type) {
	case event.NodeReady:
		l.ready[e.Node] = true
	case event.PartitionChanged:
		l.state[e.TopicPartition] = e
	}
}

func (l *lab) kill(id int32) {
	l.machine(id).Kill()
	delete(l.nodes, id)
}

func (l *lab) stop(id int32) {
	l.t.Helper()
	l.machine(id).Post(l.nodes[id].Shutdown)
	l.await("the node stops", func() bool { return l.nodes[id] == nil })
}

// cut stalls both directions between one node and each of the others.
func (l *lab) cut(id int32, others ...int32) (heal func()) {
	var undos []func()
	for _, other := range others {
		undos = append(undos, l.world.Network().Cut(name(id), name(other)), l.world.Network().Cut(name(other), name(id)))
	}
	return func() {
		for _, undo := range undos {
			undo()
		}
	}
}

func (l *lab) await(what string, done func() bool) {
	l.t.Helper()
	if !l.world.RunUntil(done, patience) {
		for _, e := range l.events {
			l.t.Log(e)
		}
		l.t.Fatalf("waited in vain until %s", what)
	}
}

// awaitState waits for the controller's decision on the first partition, and for the brokers to hear of it.
func (l *lab) awaitState(leader int32, isr ...int32) {
	l.t.Helper()
	l.await(fmt.Sprintf("broker %d leads with ISR %v", leader, isr), func() bool {
		state := l.state[partition0]
		return state.Leader == leader && slices.Equal(slices.Sorted(slices.Values(state.ISR)), isr)
	})
	l.world.RunFor(20 * time.Millisecond)
}

func (l *lab) requireAgreement() {
	l.t.Helper()
	if err := broker.Agreement(slices.Collect(maps.Values(l.nodes))); err != nil {
		l.t.Fatal(err)
	}
}

// answer is a response that may not have come yet.
type answer[R kmsg.Response] struct {
	lab      *lab
	response R
	err      error
	came     bool
}

func (l *lab) dial(id int32) *wire.Client { return wire.NewClient(l.client, name(id)+":9092", "test") }

func sendOn[R kmsg.Response](l *lab, client *wire.Client, req kmsg.Request) *answer[R] {
	a := &answer[R]{lab: l}
	l.world.Machine("client").Post(func() {
		wire.Ask(client, req, patience/2, func(resp R, err error) { a.response, a.err, a.came = resp, err, true })
	})
	return a
}

func (a *answer[R]) wait() R {
	a.lab.t.Helper()
	a.lab.await("the answer comes", func() bool { return a.came })
	if a.err != nil {
		a.lab.t.Fatal(a.err)
	}
	return a.response
}

func ask[R kmsg.Response](l *lab, id int32, req kmsg.Request) R {
	l.t.Helper()
	return sendOn[R](l, l.dial(id), req).wait()
}

// createTopic makes a topic with one partition for each list of replicas, and lets the followers find their leaders.
func (l *lab) createTopic(replicas [][]int32, config ...string) {
	l.t.Helper()
	spec := kmsg.CreateTopicsRequestTopic{Topic: topic, NumPartitions: -1, ReplicationFactor: -1}
	for i, ids := range replicas {
		spec.ReplicaAssignment = append(spec.ReplicaAssignment, kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(i), Replicas: ids})
	}
	for key, value := range pairs(config) {
		spec.Configs = append(spec.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
	}
	resp := ask[*kmsg.CreateTopicsResponse](l, 1, &kmsg.CreateTopicsRequest{Version: 7, TimeoutMillis: 30_000, Topics: []kmsg.CreateTopicsRequestTopic{spec}})
	requireCode(l.t, resp.Topics[0].ErrorCode, nil)
	l.world.RunFor(2 * time.Second)
}

func (l *lab) records(options batch.Options, values ...string) batch.Batch {
	var builder batch.Builder
	for _, value := range values {
		builder.Append(l.client.Wall().UnixMilli(), nil, []byte(value), nil)
	}
	return builder.Build(options)
}

func produceRequest(acks int16, index int32, records []byte) *kmsg.ProduceRequest {
	return &kmsg.ProduceRequest{Version: 11, Acks: acks, TimeoutMillis: 3000, Topics: []kmsg.ProduceRequestTopic{
		{Topic: topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: index, Records: records}}},
	}}
}

func (l *lab) produceBatch(id int32, acks int16, records []byte) kmsg.ProduceResponseTopicPartition {
	l.t.Helper()
	return ask[*kmsg.ProduceResponse](l, id, produceRequest(acks, 0, records)).Topics[0].Partitions[0]
}

// produce writes one batch to the first partition, and requires the outcome.
func (l *lab) produce(id int32, acks int16, want *kerr.Error, values ...string) {
	l.t.Helper()
	requireCode(l.t, l.produceBatch(id, acks, l.records(batch.NoProducer, values...)).ErrorCode, want)
}

func fetchRequest(offset int64, indexes ...int32) *kmsg.FetchRequest {
	req := kmsg.NewPtrFetchRequest()
	req.Version, req.MinBytes, req.Topics = 12, 1, []kmsg.FetchRequestTopic{{Topic: topic}}
	for _, index := range indexes {
		asked := kmsg.NewFetchRequestTopicPartition()
		asked.Partition, asked.FetchOffset, asked.PartitionMaxBytes = index, offset, 1<<20
		req.Topics[0].Partitions = append(req.Topics[0].Partitions, asked)
	}
	return req
}

func (l *lab) fetch(id int32, req *kmsg.FetchRequest) kmsg.FetchResponseTopicPartition {
	l.t.Helper()
	return ask[*kmsg.FetchResponse](l, id, req).Topics[0].Partitions[0]
}

// requireLog requires what a consumer reads from the first partition.
func (l *lab) requireLog(id int32, want ...string) {
	l.t.Helper()
	var got []string
	for {
		fetched := l.fetch(id, fetchRequest(int64(len(got)), 0))
		requireCode(l.t, fetched.ErrorCode, nil)
		if len(fetched.RecordBatches) == 0 {
			break
		}
		got = append(got, valuesOf(l.t, fetched.RecordBatches)...)
	}
	requireEqual(l.t, strings.Join(got, " "), strings.Join(want, " "))
}

func valuesOf(t *testing.T, data []byte) []string {
	t.Helper()
	var values []string
	for len(data) > 0 {
		b, rest, err := batch.Next(data)
		if err != nil {
			t.Fatal(err)
		}
		records, err := b.Records()
		if err != nil {
			t.Fatal(err)
		}
		for _, record := range records {
			values = append(values, string(record.Value))
		}
		data = rest
	}
	return values
}

func (l *lab) listOffset(id int32, timestamp int64) kmsg.ListOffsetsResponseTopicPartition {
	l.t.Helper()
	return ask[*kmsg.ListOffsetsResponse](l, id, &kmsg.ListOffsetsRequest{Version: 9, ReplicaID: -1, Topics: []kmsg.ListOffsetsRequestTopic{
		{Topic: topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{{CurrentLeaderEpoch: -1, Timestamp: timestamp}}},
	}}).Topics[0].Partitions[0]
}

func requireCode(t *testing.T, code int16, want *kerr.Error) {
	t.Helper()
	if got := kerr.TypedErrorForCode(code); got != want {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func requireEqual[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}
