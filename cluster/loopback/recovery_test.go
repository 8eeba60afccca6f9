package loopback

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

var twoInSync = map[string]string{"min.insync.replicas": "2"}

func TestALeaderIsReplacedAndRejoins(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		verb        string
		state       cluster.State
		controllers int
		links       bool
	}{
		{"kill", cluster.Down, 1, true}, {"kill", cluster.Down, 0, true}, {"kill", cluster.Down, 0, false}, {"stop", cluster.Down, 1, true},
		{"power-loss", cluster.Down, 1, true}, {"wipe", cluster.Down, 0, true}, {"pause", cluster.Paused, 1, true}, {"isolate", cluster.Running, 0, true},
	} {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			t.Parallel()
			options := quickOptions(twoInSync)
			options.Spec.Controllers, options.Links = test.controllers, test.links
			r := newRig(t, options)
			r.must(r.CreateTopic(r.ctx, admin.Topic{Name: orders, Partitions: 1, Replication: 3}))
			addrs := r.Addrs()
			r.produce(r.client(), 0, 5)
			r.must(r.WaitForFullISR(r.ctx, orders))

			made := r.inject(test.verb, "leader(orders/0)")
			victim := r.node(made.Nodes[0])
			if victim.State != test.state || !slices.Equal(victim.Faults, []int{made.ID}) {
				t.Fatalf("the victim is %+v", victim)
			}
			if victim.State == cluster.Down {
				if _, err := net.Dial("tcp", victim.Addr); !errors.Is(err, syscall.ECONNREFUSED) {
					t.Fatalf("dialling the victim: %v", err)
				}
			}
			leader := r.leader()
			if informant, _ := r.Informant(); leader == victim.ID || informant == victim.ID {
				t.Fatalf("broker %d leads and %d informs, though %d is out", leader, informant, victim.ID)
			}
			r.produce(r.client(kgo.SeedBrokers(addrs[leader-1])), 5, 10)

			r.must(r.Undo(made.ID))
			r.must(r.WaitForFullISR(r.ctx, ""))
			r.must(r.client(kgo.SeedBrokers(victim.Addr)).Ping(r.ctx))
			r.request(fault.Fault{Verb: "move-leader", Who: []string{"orders/0"}, To: []int32{victim.ID}})
			r.expect(10)
			if !slices.Equal(r.Addrs(), addrs) {
				t.Fatalf("the addresses went from %v to %v", addrs, r.Addrs())
			}
		})
	}
}

func TestAnIsolatedControllerDoesNotVouchForItself(t *testing.T) {
	t.Parallel()
	options := quickOptions(nil)
	options.Spec.Controllers = 0
	r := newRig(t, options)
	r.must(r.CreateTopic(r.ctx, admin.Topic{Name: orders, Partitions: 3, Replication: 3}))
	victim := r.node(r.inject("isolate", "active-controller").Nodes[0])
	if informant, _ := r.Informant(); victim.ActiveController || informant == victim.ID {
		t.Fatalf("the victim is %+v, and broker %d informs", victim, informant)
	}
	for partition := range int32(3) {
		if leader, err := r.WaitForLeader(r.ctx, orders, partition); err != nil || leader == victim.ID {
			t.Fatalf("partition %d has leader %d, %v", partition, leader, err)
		}
	}
}

// lone is one broker that votes, with a topic.
func lone(t *testing.T, topicConfig map[string]string) rig {
	t.Helper()
	options := quickOptions(nil)
	options.Spec.Brokers, options.Spec.Controllers = 1, 0
	r := newRig(t, options)
	r.must(r.CreateTopic(r.ctx, admin.Topic{Name: orders, Partitions: 1, Replication: 1, Config: topicConfig}))
	return r
}

func TestOnlyAPowerLossDropsWhatWasNotSynced(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		verb, flushEvery string
		kept             int
	}{{"kill", "1000", 5}, {"power-loss", "1000", 0}, {"power-loss", "1", 5}, {"wipe", "1", 0}} {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			t.Parallel()
			r := lone(t, map[string]string{"flush.messages": test.flushEvery})
			r.produce(r.client(), 0, 5)
			r.inject(test.verb, "broker-1")
			r.inject("start", "broker-1")
			r.leader()
			r.expect(test.kept)
		})
	}
}

func (r rig) awaitEvent(matches func(event.Event) bool) {
	r.t.Helper()
	r.must(r.await(r.ctx, "an event", func() error {
		for _, entry := range r.Timeline().After(0) {
			if matches(entry.Event) {
				return nil
			}
		}
		return errors.New("none matches")
	}))
}

func TestAFullDiskHaltsABrokerUntilItIsUndone(t *testing.T) {
	t.Parallel()
	r := lone(t, nil)
	client := r.client()
	r.produce(client, 0, 1)
	fault := r.inject("disk-full", "broker-1")
	produced := make(chan error, 1)
	client.Produce(r.ctx, kgo.StringRecord("1"), func(_ *kgo.Record, err error) { produced <- err })
	r.awaitEvent(func(e event.Event) bool { exit, _ := e.(event.NodeExited); return exit.Error != "" })
	r.must(r.Undo(fault.ID))
	r.must(<-produced)
	r.expect(2)
	r.must(r.Err())
}

func TestASlowDiskHoldsUpAWrite(t *testing.T) {
	t.Parallel()
	r := lone(t, nil)
	client := r.client()
	r.produce(client, 0, 1)
	const by = 100 * time.Millisecond
	r.request(fault.Fault{Verb: "disk-slow", Who: []string{"broker-1"}, By: by})
	began := time.Now()
	r.produce(client, 1, 2)
	if took := time.Since(began); took < by { // A busy machine can only make it longer.
		t.Fatalf("the write took %v", took)
	}
}

func TestRecoveryFindsACorruptByte(t *testing.T) {
	t.Parallel()
	r := lone(t, nil)
	// A value this long leaves next to no chance of hitting the few bytes that no checksum covers.
	r.must(r.client(kgo.ProducerBatchCompression(kgo.NoCompression())).ProduceSync(r.ctx, kgo.SliceRecord(make([]byte, 900_000))).FirstErr())
	if fault := r.inject("corrupt", "leader(orders/0)"); !fault.Permanent || !strings.Contains(fault.Text, "in orders/0") {
		t.Fatalf("injected %+v", fault)
	}
	r.must(r.Undo(r.inject("kill", "broker-1").ID))
	r.awaitEvent(func(e event.Event) bool { found, _ := e.(event.LogRecovered); return found.DroppedBytes > 0 })
	r.leader()
	r.expect(0)
}

func TestAClockJumpShowsInAppendTimes(t *testing.T) {
	t.Parallel()
	r := lone(t, map[string]string{"message.timestamp.type": "LogAppendTime"})
	client := r.client()
	fault := r.request(fault.Fault{Verb: "clock-jump", Who: []string{"broker-1"}, By: 24 * time.Hour})
	r.produce(client, 0, 1)
	r.must(r.Undo(fault.ID))
	r.produce(client, 1, 2)
	records, err := r.Read(r.ctx, orders, false)
	r.must(err)
	if gap := records[0].Timestamp.Sub(records[1].Timestamp); gap.Round(time.Hour) != 24*time.Hour {
		t.Fatalf("the first record is %v later than the second", gap)
	}
}

func TestStartAddsABroker(t *testing.T) {
	t.Parallel()
	r := newRig(t, quickOptions(nil))
	r.inject("start", "broker-4")
	r.must(r.WaitForReady(r.ctx))
	if added := r.node("broker-4"); added.State != cluster.Running || !added.Broker || added.Voter || added.Addr != r.Addrs()[3] {
		t.Fatalf("added %+v", added)
	}
	r.must(r.CreateTopic(r.ctx, admin.Topic{Name: orders, Partitions: 1, Replication: 4}))
	r.produce(r.client(kgo.SeedBrokers(r.Addrs()[3])), 0, 3)
	r.must(r.WaitForFullISR(r.ctx, orders))
}

func TestAFolderKeepsTheClusterBetweenRuns(t *testing.T) {
	t.Parallel()
	options := quickOptions(map[string]string{"metadata.log.max.record.bytes.between.snapshots": "1"})
	options.Dir = t.TempDir()
	first := newRig(t, options)
	first.must(first.CreateTopic(first.ctx, admin.Topic{Name: orders, Partitions: 1, Replication: 3}))
	first.produce(first.client(), 0, 3)
	first.must(first.Shutdown(first.ctx))

	second := newRig(t, options)
	second.must(second.WaitForFullISR(second.ctx, orders))
	second.expect(3)
}
