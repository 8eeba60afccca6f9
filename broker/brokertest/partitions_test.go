package brokertest_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/broker/brokertest"
)

func TestALeaderMovesAndTheProducerFollows(t *testing.T) {
	c := newCluster(t, steady)
	client, before := newClient(t, c), c.Describe(orders, 0)
	produce(t, client, "before")
	leader := c.MoveLeader(orders, 0, 0)
	after := c.Describe(orders, 0)
	if leader == before.Leader || after.Leader != leader || after.LeaderEpoch <= before.LeaderEpoch || len(after.ISR) != 3 {
		t.Errorf("the move to %d turned %+v into %+v", leader, before, after)
	}
	produce(t, client, "after")
	expectValues(t, c.Read(orders), "before", "after")
}

func TestAPreferredElectionRestoresTheFirstReplica(t *testing.T) {
	c := newCluster(t, steady)
	restart := c.Stop(ordersLeader)
	restart.Undo()
	c.WaitForFullISR()
	preferred := restart.Brokers()[0]
	if c.WaitForLeader(orders, 0) == preferred {
		t.Fatalf("broker %d leads before the election", preferred)
	}
	c.ElectPreferred()
	if leader := c.WaitForLeader(orders, 0); leader != preferred {
		t.Errorf("broker %d leads, want %d", leader, preferred)
	}
}

func TestAnUncleanElectionLosesAcknowledgedRecords(t *testing.T) {
	c := newCluster(t, brokertest.WithBrokers(2))
	client := newClient(t, c)
	produce(t, client, "on both")
	c.WaitForFullISR()
	behind := c.Stop(brokertest.Followers(orders, 0))
	produce(t, client, "on one")
	c.Stop(ordersLeader)
	behind.Undo()
	awaitBroker := brokertest.Topic{Name: "proof", Replication: 1}
	eventually(t, "the follower serves", func() bool {
		return c.Try(func(c *brokertest.Cluster) { c.CreateTopic(awaitBroker) }) == nil
	})
	if state := c.Describe(orders, 0); state.Leader != -1 {
		t.Fatalf("before the election, the partition is %+v", state)
	}
	c.ElectUnclean()
	expectValues(t, c.Read(orders), "on both")
}

func TestAPartitionIsReassignedToANewBroker(t *testing.T) {
	c := newCluster(t, brokertest.WithBrokers(1))
	produce(t, newClient(t, c), "moves along")
	c.Start(brokertest.Broker(2))
	c.WaitForReady()
	c.Reassign(orders, 0, 2)
	eventually(t, "only broker 2 is a replica", func() bool { return slices.Equal(c.Describe(orders, 0).Replicas, []int32{2}) })
	c.Kill(brokertest.Broker(1))
	expectValues(t, c.Read(orders), "moves along")
	if addrs := c.Addrs(); len(addrs) != 2 {
		t.Errorf("the addresses are %v, want 2", addrs)
	}
}

func TestATopicIsCreatedAsAskedAndReadBackWhole(t *testing.T) {
	c := newCluster(t, steady)
	c.CreateTopic(brokertest.Topic{Name: "wide", Partitions: 3, Replication: 2, Config: map[string]string{"retention.ms": "-1"}})
	client := newClient(t, c, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	configs, err := kadm.NewClient(client).DescribeTopicConfigs(patient(t), "wide")
	check(t, err)
	if !slices.ContainsFunc(configs[0].Configs, func(c kadm.Config) bool { return c.Key == "retention.ms" && c.MaybeValue() == "-1" }) {
		t.Error("the topic lacks its retention.ms")
	}
	if replicas := c.Describe("wide", 2).Replicas; len(replicas) != 2 {
		t.Errorf("the replicas are %v, want 2", replicas)
	}

	at := time.UnixMilli(1_700_000_000_000)
	check(t, client.ProduceSync(patient(t),
		&kgo.Record{Topic: "wide", Partition: 2, Timestamp: at, Key: []byte("tombstone")},
		&kgo.Record{Topic: "wide", Partition: 0, Timestamp: at, Value: []byte("a")},
		&kgo.Record{Topic: "wide", Partition: 0, Timestamp: at, Value: []byte("b"), Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("v")}}},
	).FirstErr())
	want := []brokertest.Record{
		{Partition: 0, Offset: 0, Timestamp: at, Value: []byte("a")},
		{Partition: 0, Offset: 1, Timestamp: at, Value: []byte("b"), Headers: []brokertest.Header{{Key: "h", Value: []byte("v")}}},
		{Partition: 2, Offset: 0, Timestamp: at, Key: []byte("tombstone")},
	}
	if got := c.Read("wide"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// With one broker, this also shows that the internal topics ask for no more replicas than that.
func TestReadCommittedLeavesOutAbortedAndOpenTransactions(t *testing.T) {
	c := newCluster(t, brokertest.WithBrokers(1))
	client := newClient(t, c, kgo.TransactionalID("shop"))
	for _, value := range []string{"committed", "aborted", "open"} {
		check(t, client.BeginTransaction())
		produce(t, client, value)
		if value != "open" {
			check(t, client.EndTransaction(patient(t), value == "committed"))
		}
	}
	expectValues(t, c.Read(orders), "committed", "aborted", "open")
	expectValues(t, c.ReadCommitted(orders), "committed")
}
