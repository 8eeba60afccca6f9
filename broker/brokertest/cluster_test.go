package brokertest_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brokerlab/brokerlab/broker/brokertest"
)

func TestAClusterEndsWithItsTestAndSaysNothingIfThatPassed(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	count := func() int {
		entries, err := os.ReadDir(dir)
		check(t, err)
		return len(entries)
	}
	var addrs []string
	var during int
	s := spyOn(t, func(t testing.TB) {
		c := brokertest.New(t)
		c.Pause(brokertest.Broker(1), brokertest.For(time.Hour))
		addrs, during = c.Addrs(), count()
	})
	if s.failed || s.log.Len() > 0 || len(addrs) != 3 {
		t.Fatalf("the addresses were %v, and the log says: %s", addrs, &s.log)
	}
	if after := count(); during == 0 || after != 0 {
		t.Errorf("there were %d temporary folders, and %d are left", during, after)
	}
	for _, addr := range addrs {
		if accepts(addr) {
			t.Errorf("%s still accepts connections", addr)
		}
	}
}

func TestAFailedTestLogsTheCauseAndTheTimeline(t *testing.T) {
	t.Parallel()
	s := spyOn(t, func(t testing.TB) {
		c := brokertest.New(t, brokertest.WithBrokers(1), brokertest.WithTopics(brokertest.Topic{Name: orders}))
		c.Kill(ordersLeader)
		c.Kill(brokertest.Broker(7))
		t.Logf("went on")
	})
	expectText(t, s.log.String(), "brokertest: kill broker-7: ", "timeline", "broker 1 leads orders/0", "FAULT", "kill broker-1 as leader(orders/0)")
	if !s.failed || strings.Contains(s.log.String(), "went on") {
		t.Errorf("the test did not end at its failure:\n%s", &s.log)
	}
}

func TestALentClusterReportsToItsBorrowerAndIsMendedAfterwards(t *testing.T) {
	c := newCluster(t, brokertest.WithBrokers(2))
	c.ClockJump(brokertest.Broker(1), time.Second)
	s := spyOn(t, func(t testing.TB) {
		c := c.With(t)
		c.Kill(brokertest.Broker(2))
		c.Describe(orders, 9)
	})
	expectText(t, s.log.String(), "there is no partition orders/9", "kill broker-2")
	if strings.Contains(s.log.String(), "clock-jump") {
		t.Errorf("the timeline reaches back before the loan:\n%s", &s.log)
	}
	c.WaitForReady()
}

func TestBadOptionsAreRefusedByName(t *testing.T) {
	t.Parallel()
	topic := func(topic brokertest.Topic) brokertest.Option { return brokertest.WithTopics(topic) }
	for want, option := range map[string]brokertest.Option{
		"brokers, not 0":            brokertest.WithBrokers(0),
		"controllers, not -1":       brokertest.WithControllers(-1),
		"timeout must be more":      brokertest.WithTimeout(0),
		"min.insync.replicas":       brokertest.WithConfig("min.insync.replicas", "many"),
		"listeners cannot be set":   brokertest.WithConfig("listeners", "PLAINTEXT://:0"),
		"cannot have -1 partitions": topic(brokertest.Topic{Name: orders, Partitions: -1}),
		"have 65539 replicas":       topic(brokertest.Topic{Name: orders, Replication: 1<<16 + 3}),
		"INVALID_REPLICATION":       topic(brokertest.Topic{Name: orders, Replication: 4}),
		`create topic "a b"`:        topic(brokertest.Topic{Name: "a b"}),
	} {
		c, err := brokertest.Start(option)
		if err == nil {
			c.Close()
		}
		expectText(t, fmt.Sprint(err), "brokertest: start the cluster: ", want)
	}
}

func TestMistakesAreRefusedByName(t *testing.T) {
	c := newCluster(t, brokertest.WithBrokers(1))
	one := brokertest.Broker(1)
	for want, mistake := range map[string]func(*brokertest.Cluster){
		"kill takes a node":            func(c *brokertest.Cluster) { c.Kill(brokertest.Who{}) },
		"cannot act on clients":        func(c *brokertest.Cluster) { c.Kill(brokertest.Clients()) },
		"kill leader(odrers/0)":        func(c *brokertest.Cluster) { c.Kill(brokertest.Leader("odrers", 0)) },
		"pause follower(orders/0)":     func(c *brokertest.Cluster) { c.Pause(brokertest.Follower(orders, 0)) },
		`kill does not take "from"`:    func(c *brokertest.Cluster) { c.Kill(one, brokertest.From(one)) },
		"For must be more than 0":      func(c *brokertest.Cluster) { c.Kill(one, brokertest.For(0)) },
		"From is empty":                func(c *brokertest.Cluster) { c.Isolate(one, brokertest.From(brokertest.Who{})) },
		`did you mean "Produce"`:       func(c *brokertest.Cluster) { c.DropResponse(one, "Prodcue", 1) },
		"two or more sides":            func(c *brokertest.Cluster) { c.Partition([]brokertest.Who{one}) },
		"move-leader orders/0":         func(c *brokertest.Cluster) { c.MoveLeader(orders, 0, 0) },
		"evict nobody":                 func(c *brokertest.Cluster) { c.Evict("nobody", "") },
		`no topic "odrers"`:            func(c *brokertest.Cluster) { c.Read("odrers") },
		`create topic "orders": TOPIC`: func(c *brokertest.Cluster) { c.CreateTopic(brokertest.Topic{Name: orders}) },
	} {
		err := c.Try(mistake)
		expectText(t, fmt.Sprint(err), want)
		if errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("it took the whole timeout to say: %v", err)
		}
	}
	produce(t, newClient(t, c), "unharmed")
}

func TestAWaitThatTimesOutSaysWhatItSaw(t *testing.T) {
	c := newCluster(t, brokertest.WithBrokers(1), brokertest.WithTimeout(time.Second))
	c.Kill(ordersLeader)
	err := c.Try((*brokertest.Cluster).WaitForReady)
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v, want a timeout", err)
	}
	expectText(t, err.Error(), "gave up after 1s", "every node to serve", "broker-1 is down")
}

func panicOf(fn func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	fn()
	return ""
}

func TestWithoutATestFailuresPanic(t *testing.T) {
	t.Parallel()
	c, err := brokertest.Start(brokertest.WithBrokers(1))
	check(t, err)
	crash := c.Kill(brokertest.Broker(1))
	c.Close()
	c.Close()
	crash.Undo()
	c.Heal()
	expectText(t, panicOf(func() { c.Start(brokertest.Broker(1)) }), "brokertest: start broker-1: ", "closed")
	expectText(t, panicOf(func() { _ = c.Try(func(*brokertest.Cluster) { panic("the caller's own") }) }), "the caller's own")
}

func TestGoroutinesShareACluster(t *testing.T) {
	c := newCluster(t).With(t)
	produce(t, newClient(t, c), "kept")
	var workers sync.WaitGroup
	for id := range int32(3) {
		workers.Go(func() {
			err := c.Try(func(c *brokertest.Cluster) {
				c.Pause(brokertest.Broker(id + 1)).Undo()
				c.Kill(brokertest.Broker(id + 1)).Undo()
				c.WaitForLeader(orders, 0)
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	workers.Wait()
	c.WaitForFullISR()
	expectValues(t, c.Read(orders), "kept")
}

func TestAClusterRefusesToStartInASynctestBubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if _, err := brokertest.Start(); err == nil || !strings.Contains(err.Error(), "inside synctest.Test") {
			t.Errorf("got %v", err)
		}
	})
}
