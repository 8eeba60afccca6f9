package loopback

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// leadersOfOrders is the leader of orders/0 as each broker names it.
func (s *stage) leadersOfOrders() (leaders []int32) {
	s.t.Helper()
	for _, broker := range s.app("asker").SeedBrokers() {
		resp, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: new("orders")}}}).RequestWith(s.ctx, broker)
		s.must(err)
		s.must(kerr.ErrorForCode(resp.Topics[0].ErrorCode))
		leaders = append(leaders, resp.Topics[0].Partitions[0].Leader)
	}
	return leaders
}

func TestEveryBrokerKnowsACreatedTopic(t *testing.T) {
	s := newStage(t)
	s.request(fault.Fault{Verb: "delay", Who: []string{"broker-3"}, From: []string{"controllers"}, By: 100 * time.Millisecond})
	s.must(s.CreateTopic(s.ctx, admin.Topic{Name: "orders", Partitions: 1, Replication: 1}))
	leader := s.firstOfOrders().Leader
	s.equal(s.leadersOfOrders(), []int32{leader, leader, leader})
}

func TestARefusedTopicSaysWhy(t *testing.T) {
	s := newStage(t)
	s.createOrders(1)
	for want, err := range map[*kerr.Error]error{
		kerr.TopicAlreadyExists:       s.CreateTopic(s.ctx, admin.Topic{Name: "orders", Partitions: 1, Replication: 1}),
		kerr.InvalidTopicException:    s.CreateTopic(s.ctx, admin.Topic{Name: "a b", Partitions: 1, Replication: 1}),
		kerr.InvalidReplicationFactor: s.CreateTopic(s.ctx, admin.Topic{Name: "wide", Partitions: 1, Replication: 4}),
		kerr.InvalidConfig:            s.CreateTopic(s.ctx, admin.Topic{Name: "odd", Partitions: 1, Replication: 1, Config: map[string]string{"retention.ms": "soon"}}),
	} {
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %s", err, want.Message)
		}
	}
	_, err := s.Read(s.ctx, "odd", false)
	s.expectError(err, `there is no topic "odd"`)
}

func TestATopicIsCreatedOnceThoughTheControllersAnswerIsLost(t *testing.T) {
	s := newStage(t, quickFencing)
	s.request(fault.Fault{Verb: "drop-response", Who: []string{"controllers"}, API: "CreateTopics", Count: 1})
	s.inject("pause", "broker-1")
	s.must(s.CreateTopic(s.ctx, admin.Topic{Name: "orders", Partitions: 3, Replication: 2}))
	s.equal(s.shown(false), "")
}

func TestReadEndsOnEmptyPartitionsAndDeletedStarts(t *testing.T) {
	s := newStage(t)
	s.createOrders(4)
	shop := s.app("shop")
	s.send(shop, 3, "a", "b", "c")
	s.send(shop, 1, "d")
	s.equal(s.shown(false), "1@0=d 3@0=a 3@1=b 3@2=c")
	deleted, err := kadm.NewClient(shop).DeleteRecords(s.ctx, kadm.OffsetsList{{Topic: "orders", Partition: 1, At: 1}, {Topic: "orders", Partition: 3, At: 2}}.Offsets())
	s.must(errors.Join(err, deleted.Error()))
	s.equal(s.shown(true), "3@2=c")
}

func TestReadTakesSeveralFetches(t *testing.T) {
	s := newStage(t)
	s.must(s.CreateTopic(s.ctx, admin.Topic{Name: "orders", Partitions: 1, Replication: 1}))
	shop := s.app("shop", kgo.ProducerBatchCompression(kgo.NoCompression()))
	for i := range 7 {
		s.send(shop, 0, strings.Repeat(string(rune('a'+i)), 900_000))
	}
	records, err := s.Read(s.ctx, "orders", false)
	s.must(err)
	s.equal(len(records), 7)
	for i, record := range records {
		s.equal(bytes.Count(record.Value, []byte{byte('a' + i)}), 900_000)
	}
}

func TestReadPassesMarkersAndStopsAtAnOpenTransaction(t *testing.T) {
	s := newStage(t)
	s.createOrders(1)
	shop := s.app("shop", kgo.TransactionalID("shop"))
	transact := func(value string, end kgo.TransactionEndTry) {
		s.must(shop.BeginTransaction())
		s.send(shop, 0, value)
		s.must(shop.EndTransaction(s.ctx, end))
	}
	s.request(fault.Fault{Verb: "delay", Who: []string{"brokers"}, API: "WriteTxnMarkers", Count: 1, By: 200 * time.Millisecond})
	transact("a", kgo.TryCommit)
	s.equal(s.shown(true), "0@0=a")
	transact("b", kgo.TryAbort)
	s.equal(s.shown(true), "0@0=a")
	s.equal(s.shown(false), "0@0=a 0@2=b")
	s.must(shop.BeginTransaction())
	s.send(shop, 0, "c")
	s.send(s.app("plain"), 0, "d")
	s.equal(s.shown(true), "0@0=a")
	s.must(shop.EndTransaction(s.ctx, kgo.TryCommit))
	s.equal(s.shown(true), "0@0=a 0@4=c 0@5=d")
}

func TestReadEndsWhereCompactionHasRemovedTheTail(t *testing.T) {
	s := newStage(t, "log.cleaner.backoff.ms=10")
	s.must(s.CreateTopic(s.ctx, admin.Topic{Name: "orders", Partitions: 1, Replication: 1, Config: map[string]string{"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}}))
	at := time.Now()
	put := func(client *kgo.Client, key, value string) {
		at = at.Add(time.Minute) // Each record begins a segment.
		s.must(client.ProduceSync(s.ctx, &kgo.Record{Key: []byte(key), Value: []byte(value), Timestamp: at}).FirstErr())
	}
	plain, shop := s.app("plain"), s.app("shop", kgo.TransactionalID("shop"))
	put(plain, "k", "a")
	put(plain, "k", "b")
	s.must(shop.BeginTransaction())
	put(shop, "k", "aborted")
	s.must(shop.EndTransaction(s.ctx, kgo.TryAbort))
	s.must(shop.BeginTransaction())
	put(shop, "k", "open")
	s.until("the log to be compacted", func() bool { return s.shown(false) == "0@1=b 0@4=open" })
	s.equal(s.shown(true), "0@1=b")
}

func TestReadFollowsAFailover(t *testing.T) {
	for _, fault := range []string{"kill", "pause", "power-loss", "isolate"} {
		t.Run(fault, func(t *testing.T) {
			s := newStage(t, quickFencing)
			s.createOrders(1)
			s.send(s.app("shop"), 0, "a", "b")
			s.inject(fault, "leader(orders/0)")
			s.equal(s.shown(false), "0@0=a 0@1=b")
		})
	}
}

func TestAReadThatRunsOutOfTimeSaysWhatItLacks(t *testing.T) {
	s := newStage(t)
	s.must(s.CreateTopic(s.ctx, admin.Topic{Name: "orders", Partitions: 1, Replication: 1}))
	s.inject("stop", "leader(orders/0)")
	ctx, cancel := context.WithTimeout(s.ctx, 50*time.Millisecond)
	defer cancel()
	_, err := s.Read(ctx, "orders", false)
	s.expectError(err, "orders/0 has no leader")
	s.equal(errors.Is(err, context.DeadlineExceeded), true)
}
