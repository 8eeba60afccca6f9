package brokertest_test

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/broker/brokertest"
)

const holdUp = 100 * time.Millisecond

// expectHeldUp checks a lower bound only, which no busy machine can break.
func expectHeldUp(t *testing.T, work func()) {
	t.Helper()
	began := time.Now()
	work()
	if took := time.Since(began); took < holdUp {
		t.Errorf("it took %s, in spite of a delay of %s", took, holdUp)
	}
}

func TestADroppedAnswerDuplicatesOnlyWithoutIdempotence(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		options []kgo.Opt
		want    []string
	}{
		"plain":      {[]kgo.Opt{kgo.DisableIdempotentWrite()}, []string{"first", "first", "second"}},
		"idempotent": {nil, []string{"first", "second"}},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, steady)
			c.DropResponse(ordersLeader, "Produce", 1)
			produce(t, newClient(t, c, tt.options...), "first", "second")
			expectValues(t, c.Read(orders), tt.want...)
			awaitTimeline(t, c, "drop-response the next Produce request")
		})
	}
}

func TestAnIsolatedLeaderLosesWhatItAloneAcknowledged(t *testing.T) {
	// The session must outlast one Produce, even on a busy machine.
	c := newCluster(t, brokertest.WithConfig("broker.session.timeout.ms", "3000"))
	produce(t, newClient(t, c), "replicated")
	hasty := newClient(t, c, acksOne()...)
	produce(t, hasty, "also")
	eventually(t, "both are replicated", func() bool { return len(c.Read(orders)) == 2 })

	cut := c.Isolate(ordersLeader, brokertest.From(brokertest.Brokers().And(brokertest.Controllers())))
	produce(t, hasty, "lost")
	awaitOtherLeader(t, c, cut.Brokers()[0])
	cut.Undo()
	c.WaitForFullISR()

	expectValues(t, c.Read(orders), "replicated", "also")
	expectText(t, c.Timeline(), "truncated orders/0 from offset 3 to 2")
}

func TestAPartitionFencesTheSideWithoutTheController(t *testing.T) {
	c := newCluster(t)
	split := c.Partition([]brokertest.Who{brokertest.Follower(orders, 0), brokertest.Brokers().And(brokertest.Controller(1))})
	alone := split.Brokers()[0]
	eventually(t, "the follower is out of the ISR", func() bool { return !slices.Contains(c.Describe(orders, 0).ISR, alone) })
	produce(t, newClient(t, c), "on the larger side")
	c.Heal()
	c.WaitForFullISR()
}

func TestIsolatingOneClientSparesTheOthers(t *testing.T) {
	c := newCluster(t, brokertest.WithBrokers(1), steady)
	shop, billing := newClient(t, c, kgo.ClientID("shop")), newClient(t, c, kgo.ClientID("billing"))
	produce(t, shop, "shop 1")
	cut := c.Isolate(brokertest.Client("shop"))
	outcome := produceLater(t, shop, "shop 2")
	produce(t, billing, "billing")
	expectValues(t, c.Read(orders), "shop 1", "billing")
	cut.Undo()
	check(t, <-outcome)
	expectValues(t, c.Read(orders), "shop 1", "billing", "shop 2")
}

func TestAOneWayCutLetsRequestsInAndNoAnswerOut(t *testing.T) {
	c := newCluster(t, brokertest.WithBrokers(1), steady)
	client := newClient(t, c)
	produce(t, client, "answered")
	cut := c.Isolate(brokertest.Broker(1), brokertest.From(brokertest.Clients()), brokertest.OneWay())
	outcome := produceLater(t, client, "unanswered")
	eventually(t, "the record is in the log", func() bool { return len(c.Read(orders)) == 2 })
	if len(outcome) > 0 {
		t.Fatal("the answer crossed the cut")
	}
	cut.Undo()
	check(t, <-outcome)
}

func TestDelaysHoldUpClients(t *testing.T) {
	c := newCluster(t, brokertest.WithBrokers(1), steady)
	client := newClient(t, c)
	produce(t, client, "quick")

	delay := c.Delay(brokertest.Clients(), holdUp)
	expectHeldUp(t, func() { produce(t, client, "on a slow link") })
	delay.Undo()

	c.DelayRequests(brokertest.Clients(), "Produce", 1, holdUp)
	expectHeldUp(t, func() { produce(t, client, "held") })
}
