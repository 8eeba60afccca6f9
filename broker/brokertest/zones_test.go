package brokertest_test

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/broker/brokertest"
)

func TestAConsumerInAZoneFetchesFromTheFollowerThere(t *testing.T) {
	c := newCluster(t, steady, brokertest.WithZones("a", "b", "c"), brokertest.WithConfig("replica.fetch.wait.max.ms", "20"),
		brokertest.WithConfig("replica.selector.class", "org.apache.kafka.common.replica.RackAwareReplicaSelector"))
	produce(t, newClient(t, c), "first")
	for id, zone := range map[int32]string{1: "a", 2: "b", 3: "c"} {
		served := make(servedBy, 1)
		consumer := newClient(t, c, kgo.Rack(zone), kgo.ConsumeTopics(orders), kgo.WithHooks(served))
		check(t, consumer.PollFetches(patient(t)).Err())
		if got := <-served; got != id {
			t.Errorf("zone %s was served by broker %d", zone, got)
		}
	}
}

// servedBy hears which broker gave a batch.
type servedBy chan int32

func (s servedBy) OnFetchBatchRead(broker kgo.BrokerMetadata, _ string, _ int32, _ kgo.FetchBatchMetrics) {
	s <- broker.NodeID
}

func TestZonesAreApartAndFailTogether(t *testing.T) {
	c := newCluster(t, steady, brokertest.WithBrokerIDs(101, 102, 103, 104), brokertest.WithZones("a", "b", "c"), brokertest.WithZoneLatency(holdUp/2))
	client := newClient(t, c)
	produce(t, client, "first")
	expectHeldUp(t, func() { produce(t, client, "second") })
	if got := c.Pause(brokertest.BrokersIn("a")).Brokers(); !slices.Equal(got, []int32{101, 104}) {
		t.Errorf("zone a holds %v", got)
	}
}

func TestARollRestartsEveryBrokerAndLosesNothing(t *testing.T) {
	c := newCluster(t, brokertest.WithStartTime(holdUp))
	client := newClient(t, c)
	produce(t, client, "first")
	expectHeldUp(t, c.Roll(brokertest.Brokers(), 0).Wait)
	c.PacketLoss(brokertest.Clients(), 0.2)
	produce(t, client, "second")
	expectValues(t, c.Read(orders), "first", "second")
	awaitTimeline(t, c, "stop broker-3")
}
