package brokertest_test

import (
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/broker/brokertest"
)

func TestARefusedRequestHasNoEffect(t *testing.T) {
	c := newCluster(t)
	shop, other := newClient(t, c, kgo.ClientID("shop")), newClient(t, c)
	c.Error(brokertest.Client("shop"), "Produce", 1, "INVALID_RECORD")
	produce(t, other, "spared")
	if err := shop.ProduceSync(patient(t), kgo.StringRecord("refused")).FirstErr(); !errors.Is(err, kerr.InvalidRecord) {
		t.Fatalf("got %v", err)
	}
	c.Error(brokertest.Client("shop"), "Produce", 2, "NOT_LEADER_OR_FOLLOWER")
	produce(t, shop, "retried")
	expectValues(t, c.Read(orders), "spared", "retried")

	err := c.Try(func(c *brokertest.Cluster) { c.Error(brokertest.Clients(), "Produce", 1, "NOT_ENOUGH_REPLICA") })
	if err == nil || !strings.Contains(err.Error(), "NOT_ENOUGH_REPLICAS") {
		t.Errorf("a misspelt error gave %v", err)
	}
}

type throttles chan time.Duration

func (t throttles) OnBrokerThrottle(_ kgo.BrokerMetadata, by time.Duration, _ bool) { t <- by }

func TestAThrottledRequestTakesEffectAndItsClientIsToldToWait(t *testing.T) {
	c, told := newCluster(t), make(throttles, 2)
	c.Throttle(brokertest.Clients(), "", 1, 70*time.Millisecond)
	produce(t, newClient(t, c, kgo.WithHooks(told)), "one", "two")
	if len(told) != 1 || <-told != 70*time.Millisecond {
		t.Error("the client was not asked once to wait for 70 ms")
	}
	expectValues(t, c.Read(orders), "one", "two")
}

func TestAnArmedFaultFiresAtTheAnswerThatItNames(t *testing.T) {
	c := newCluster(t, brokertest.WithTopics(brokertest.Topic{Name: invoices}))
	shop, leader := newClient(t, c, kgo.ClientID("shop")), c.WaitForLeader(orders, 0)
	crash := c.Kill(brokertest.Broker(leader), brokertest.OnAnswer(brokertest.Requests{API: "Produce", Topic: orders, Node: brokertest.Client("shop"), Nth: 2}))
	produce(t, newClient(t, c), "of another client")
	check(t, shop.ProduceSync(patient(t), &kgo.Record{Topic: invoices}).FirstErr())
	produce(t, shop, "first")
	if c.WaitForLeader(orders, 0) != leader {
		t.Fatal("it fired too soon")
	}
	produce(t, shop, "second")
	if crash.WaitUntilFired(); c.WaitForLeader(orders, 0) == leader {
		t.Fatal("the leader lives")
	}
	expectValues(t, c.Read(orders), "of another client", "first", "second")
}

func TestAGroupHasConsumedEverythingOnlyOnceItHasCommitted(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, c *brokertest.Cluster, clerk *kgo.Client) {
		till := newClient(t, c, kgo.TransactionalID("till"), kgo.DefaultProduceTopic(invoices), kgo.RecordPartitioner(kgo.ManualPartitioner()))
		check(t, till.BeginTransaction())
		produce(t, till, "tea")
		check(t, till.EndTransaction(patient(t), kgo.TryCommit))
		records := clerk.PollFetches(patient(t)).Records()
		if offsets := c.Committed(billing, invoices); len(offsets) > 0 {
			t.Fatalf("it has committed %v", offsets)
		}
		consumed := make(chan error)
		go func() {
			consumed <- c.Try(func(c *brokertest.Cluster) {
				if c.WaitUntilConsumed(billing); c.Committed(billing, invoices)[0] != 1 {
					t.Error("the wait ended before the commit")
				}
			})
		}()
		c.WaitForFullISR()
		check(t, clerk.CommitRecords(patient(t), records...))
		check(t, <-consumed) // The marker at offset 1 needs no commit.
		if offsets := c.Committed(billing, invoices); !maps.Equal(offsets, map[int32]int64{0: 1}) {
			t.Errorf("it has committed %v", offsets)
		}
	})
}
