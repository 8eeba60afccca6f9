package controller

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
)

// bench drives a state with no I/O. It replays each entry as a broker would, and keeps the events as a transcript.
type bench struct {
	t          *testing.T
	state      *state
	replayed   metadata.Image
	now        time.Duration
	random     *rand.Rand
	transcript []string
}

func pairs(list []string) map[string]string {
	m := map[string]string{}
	for _, pair := range list {
		name, value, _ := strings.Cut(pair, "=")
		m[name] = value
	}
	return m
}

// newBench starts with brokers 1 to n unfenced.
func newBench(t *testing.T, n int32, properties ...string) *bench {
	b := &bench{t: t, random: rand.New(rand.NewPCG(1, 2))}
	b.lead(pairs(properties))
	for id := range n {
		b.register(id+1, -1)
		b.beat(id + 1)
	}
	b.transcript = nil
	return b
}

// newOrders adds orders/0 on brokers 1, 2 and 3, with min.insync.replicas=2.
func newOrders(t *testing.T, properties ...string) *bench {
	b := newBench(t, 3, properties...)
	b.create(assigned(topic("orders", -1, -1, "min.insync.replicas=2"), []int32{1, 2, 3}))
	b.expect("orders/0 has leader 1 in epoch 0, ISR [1 2 3]")
	return b
}

func (b *bench) lead(properties map[string]string) {
	b.state = newState(b.replayed.Clone(), properties, b.random)
	b.run((*state).activate)
}

func (b *bench) run(operation func(*state)) {
	offset := b.replayed.Offset() + 1
	records := b.state.run(offset, b.now, operation)
	if len(records) == 0 {
		return
	}
	records, _, err := b.replayed.Replay(offset, metadata.Encode(records))
	if err != nil {
		b.t.Fatal(err)
	}
	for _, r := range records {
		if e := describe(&b.replayed, r); e != nil {
			b.transcript = append(b.transcript, e.String())
		}
	}
}

func call[Req, Resp any](b *bench, operation func(*state, Req) Resp, req Req) (resp Resp) {
	b.run(func(s *state) { resp = operation(s, req) })
	return resp
}

// expect checks the events since it was last called.
func (b *bench) expect(lines ...string) {
	b.t.Helper()
	if got, want := strings.Join(b.transcript, "\n"), strings.Join(lines, "\n"); got != want {
		b.t.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
	b.transcript = nil
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func codeName(code int16) string {
	if code == 0 {
		return "ok"
	}
	return kerr.TypedErrorForCode(code).Message
}

func (b *bench) epoch(id int32) int64 { return b.replayed.Broker(id).Epoch }

func (b *bench) register(id int32, previousEpoch int64) string {
	return codeName(call(b, (*state).register, &kmsg.BrokerRegistrationRequest{
		BrokerID: id, ClusterID: b.replayed.ClusterID(), IncarnationID: metadata.NewUUID(b.random), PreviousBrokerEpoch: previousEpoch,
	}).ErrorCode)
}

func (b *bench) heartbeatOf(id int32) *kmsg.BrokerHeartbeatRequest {
	return &kmsg.BrokerHeartbeatRequest{BrokerID: id, BrokerEpoch: b.epoch(id), CurrentMetadataOffset: int64(b.replayed.Offset())}
}

func (b *bench) beat(ids ...int32) {
	for _, id := range ids {
		call(b, (*state).heartbeat, b.heartbeatOf(id))
	}
}

func (b *bench) askToStop(id int32) bool {
	req := b.heartbeatOf(id)
	req.WantShutdown = true
	return call(b, (*state).heartbeat, req).ShouldShutdown
}

// wait lets time pass, at the end of which only the brokers named send a heartbeat.
func (b *bench) wait(d time.Duration, alive ...int32) {
	b.now += d
	b.beat(alive...)
	for range b.replayed.Brokers() {
		b.run((*state).expireSession)
	}
}

func (b *bench) orders() *metadata.Partition { return b.replayed.Topic("orders").Partitions[0] }

// proposal is what the leader of orders/0 would send now.
func (b *bench) proposal(isr ...int32) *kmsg.AlterPartitionRequest {
	p := b.orders()
	asked := kmsg.AlterPartitionRequestTopicPartition{LeaderEpoch: p.LeaderEpoch, PartitionEpoch: p.PartitionEpoch}
	for _, id := range isr {
		asked.NewEpochISR = append(asked.NewEpochISR, kmsg.AlterPartitionRequestTopicPartitionNewEpochISR{BrokerID: id, BrokerEpoch: b.epoch(id)})
	}
	return &kmsg.AlterPartitionRequest{BrokerID: p.Leader, BrokerEpoch: b.epoch(p.Leader), Topics: []kmsg.AlterPartitionRequestTopic{
		{TopicID: b.replayed.Topic("orders").ID, Partitions: []kmsg.AlterPartitionRequestTopicPartition{asked}},
	}}
}

func (b *bench) alter(req *kmsg.AlterPartitionRequest) string {
	resp := call(b, (*state).alterPartition, req)
	if resp.ErrorCode != 0 {
		return codeName(resp.ErrorCode)
	}
	p := resp.Topics[0].Partitions[0]
	if p.ErrorCode != 0 {
		return codeName(p.ErrorCode)
	}
	return fmt.Sprintf("ISR %v at %d.%d", p.ISR, p.LeaderEpoch, p.PartitionEpoch)
}

func topic(name string, partitions int32, replication int16, config ...string) kmsg.CreateTopicsRequestTopic {
	asked := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: partitions, ReplicationFactor: replication}
	for _, pair := range config {
		c := kmsg.CreateTopicsRequestTopicConfig{Name: pair}
		if name, value, ok := strings.Cut(pair, "="); ok {
			c.Name, c.Value = name, &value
		}
		asked.Configs = append(asked.Configs, c)
	}
	return asked
}

func assigned(asked kmsg.CreateTopicsRequestTopic, assignment ...[]int32) kmsg.CreateTopicsRequestTopic {
	for i, replicas := range assignment {
		asked.ReplicaAssignment = append(asked.ReplicaAssignment, kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(i), Replicas: replicas})
	}
	return asked
}

func (b *bench) create(topics ...kmsg.CreateTopicsRequestTopic) []kmsg.CreateTopicsResponseTopic {
	return call(b, (*state).createTopics, &kmsg.CreateTopicsRequest{Topics: topics}).Topics
}
