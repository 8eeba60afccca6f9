package brokertest_test

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/broker/brokertest"
)

func accepts(addr string) bool {
	conn, err := net.Dial("tcp", addr)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func TestAKilledLeaderIsReplacedAndComesBack(t *testing.T) {
	c := newCluster(t)
	client, addrs := newClient(t, c), c.Addrs()
	produce(t, client, "before")

	crash := c.Kill(ordersLeader)
	dead := crash.Brokers()[0]
	if accepts(addrs[dead-1]) {
		t.Errorf("broker %d accepts connections after %q", dead, crash)
	}
	awaitOtherLeader(t, c, dead)
	produce(t, client, "during")

	crash.Undo()
	c.WaitForFullISR(orders)
	if !slices.Equal(c.Addrs(), addrs) || !accepts(addrs[dead-1]) {
		t.Errorf("broker %d is not back at %s; the addresses are %v", dead, addrs[dead-1], c.Addrs())
	}
	if leader := c.MoveLeader(orders, 0, dead); leader != dead {
		t.Errorf("broker %d leads, want %d", leader, dead)
	}
	expectValues(t, c.Read(orders), "before", "during")
}

func TestWhatALoneBrokerKeepsDependsOnHowItEnds(t *testing.T) {
	t.Parallel()
	type verb = func(*brokertest.Cluster, brokertest.Who, ...brokertest.FaultOption) *brokertest.Fault
	synced := []brokertest.Option{brokertest.WithConfig("log.flush.interval.messages", "1")}
	for name, tt := range map[string]struct {
		end     verb
		options []brokertest.Option
		want    []string
	}{
		"kill":               {(*brokertest.Cluster).Kill, nil, []string{"acked"}},
		"stop":               {(*brokertest.Cluster).Stop, nil, []string{"acked"}},
		"power loss":         {(*brokertest.Cluster).PowerLoss, nil, nil},
		"power loss, synced": {(*brokertest.Cluster).PowerLoss, synced, []string{"acked"}},
		"wipe, synced":       {(*brokertest.Cluster).Wipe, synced, nil},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, append([]brokertest.Option{brokertest.WithBrokers(1)}, tt.options...)...)
			produce(t, newClient(t, c, acksOne()...), "acked")
			tt.end(c, brokertest.Broker(1))
			c.Start(brokertest.Broker(1))
			expectValues(t, c.Read(orders), tt.want...)
		})
	}
}

func TestAStoppedLeaderHandsOverFirst(t *testing.T) {
	c := newCluster(t, steady)
	stopped := c.Stop(ordersLeader).Brokers()[0]
	if state := c.Describe(orders, 0); state.Leader == stopped || state.Leader < 1 || slices.Contains(state.ISR, stopped) {
		t.Errorf("once broker %d had stopped, the partition was %+v", stopped, state)
	}
}

func TestAPausedLeaderIsDeposedAndGoesOnWithoutARestart(t *testing.T) {
	c := newCluster(t)
	pause := c.Pause(ordersLeader)
	paused := pause.Brokers()[0]
	awaitOtherLeader(t, c, paused)
	pause.Undo()
	c.WaitForFullISR()
	produce(t, newClient(t, c), "after")
	if n := strings.Count(c.Timeline(), fmt.Sprintf("node %d serves", paused)); n != 1 {
		t.Errorf("broker %d started %d times", paused, n)
	}
}

func TestAFullDiskHaltsABrokerUntilItIsFreed(t *testing.T) {
	c := newCluster(t, brokertest.WithBrokers(1))
	full := c.DiskFull(brokertest.Broker(1))
	outcome := produceLater(t, newClient(t, c), "waits")
	awaitTimeline(t, c, "halted")
	full.Undo()
	check(t, <-outcome)
	expectValues(t, c.Read(orders), "waits")
}

func TestASlowDiskHoldsUpAWrite(t *testing.T) {
	c := newCluster(t, brokertest.WithBrokers(1), steady)
	client := newClient(t, c)
	produce(t, client, "quick")
	c.DiskSlow(brokertest.Broker(1), holdUp)
	expectHeldUp(t, func() { produce(t, client, "slow") })
}

func TestRecoveryDropsACorruptBatch(t *testing.T) {
	c := newCluster(t, brokertest.WithBrokers(1))
	// The byte is random, and a batch's checksum leaves out 16 of its bytes, so make them few among many.
	produce(t, newClient(t, c, kgo.ProducerBatchCompression(kgo.NoCompression())), strings.Repeat("x", 900_000))
	c.Corrupt(ordersLeader)
	c.Kill(brokertest.Broker(1)).Undo()
	if records := c.Read(orders); len(records) != 0 {
		t.Errorf("%d records survived", len(records))
	}
	expectText(t, c.Timeline(), "damaged bytes")
}

func TestAClockJumpShowsInAppendTimes(t *testing.T) {
	c := newCluster(t, brokertest.WithBrokers(1), brokertest.WithConfig("log.message.timestamp.type", "LogAppendTime"))
	client := newClient(t, c)
	jump := c.ClockJump(brokertest.Brokers(), 48*time.Hour)
	produce(t, client, "ahead")
	jump.Undo()
	produce(t, client, "on time")
	records := c.Read(orders)
	expectValues(t, records, "ahead", "on time")
	if gap := records[0].Timestamp.Sub(records[1].Timestamp); gap.Round(time.Hour) != 48*time.Hour {
		t.Errorf("the records are %s apart, want 48h", gap)
	}
}

func TestATimedFaultUndoesItself(t *testing.T) {
	c := newCluster(t, brokertest.WithBrokers(1))
	crash := c.Kill(brokertest.AnyBroker(), brokertest.For(10*time.Millisecond))
	c.WaitForReady()
	crash.Undo()
	produce(t, newClient(t, c), "after")
}

func TestTheQuorumOutlivesItsActiveController(t *testing.T) {
	c := newCluster(t, brokertest.WithControllers(0))
	c.Kill(brokertest.ActiveController())
	c.CreateTopic(brokertest.Topic{Name: "later", Replication: 2})
	c.Heal()
	c.WaitForReady()
	if n := strings.Count(c.Timeline(), "became the active controller"); n < 2 {
		t.Errorf("%d controllers were elected, want at least 2", n)
	}
}
