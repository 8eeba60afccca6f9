package loopback

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/timeline"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

func TestStartTakesItsNodeFromTheFaultThatHoldsIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, quickOptions(nil))
	stopped := r.inject("stop", "broker-1", "broker-2")
	r.inject("start", "broker-1")
	if faults := r.Faults(); len(faults) != 1 || !slices.Equal(faults[0].Nodes, []string{"broker-2"}) || r.node("broker-2").State != cluster.Down {
		t.Fatalf("in force: %+v", faults)
	}
	r.inject("start", "broker-2")
	if err := r.Undo(stopped.ID); !errors.Is(err, ErrNotInForce) {
		t.Fatalf("undoing a fault that holds nobody: %v", err)
	}
	r.must(r.WaitForReady(r.ctx))
}

func TestATimedFaultEndsByItself(t *testing.T) {
	t.Parallel()
	r := newRig(t, quickOptions(nil))
	if fault := r.request(fault.Fault{Verb: "pause", Who: []string{"broker-1"}, For: 20 * time.Millisecond}); fault.Until == nil {
		t.Fatalf("%+v has no end", fault)
	}
	r.must(r.WaitForReady(r.ctx))
	var texts []string
	for _, entry := range r.Timeline().After(0) {
		if entry.Kind == timeline.Fault {
			texts = append(texts, entry.Text)
		}
	}
	if !slices.Equal(texts, []string{"pause broker-1", "undo pause broker-1"}) || len(r.Faults()) > 0 {
		t.Fatalf("the timeline has %q, and in force are %+v", texts, r.Faults())
	}
}

func TestBadRequestsChangeNothing(t *testing.T) {
	t.Parallel()
	options := quickOptions(nil)
	options.Links = false
	r := newRig(t, options)
	for _, bad := range []fault.Fault{
		{Verb: "kil", Who: []string{"broker-1"}}, {Verb: "kill"}, {Verb: "kill", Who: []string{"broker-1", "brokr-2"}},
		{Verb: "start", Who: []string{"broker-4", "broker-101"}}, {Verb: "isolate", Who: []string{"broker-1"}},
		{Verb: "kill", Who: []string{"leader(none/0)"}},
	} {
		if _, err := r.Inject(r.ctx, bad); !errors.As(err, new(*fault.Error)) {
			t.Errorf("%+v: %v", bad, err)
		}
	}
	if _, err := r.Inject(r.ctx, fault.Fault{Verb: "kill", Who: []string{"coordinator(none)"}}); !errors.Is(err, cluster.ErrNobody) {
		t.Errorf("killing the leader of nothing: %v", err)
	}
	if len(r.Faults()) > 0 || len(r.Nodes()) != 4 || len(r.Addrs()) != 3 {
		t.Fatalf("left %+v, %+v, %v", r.Faults(), r.Nodes(), r.Addrs())
	}
}

func TestFaultsPastTheLimitAreRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, quickOptions(nil))
	r.must(r.Do(func(inner *cluster.Cluster) {
		for range MaxFaults - 1 {
			inner.Inject(fault.Fault{Verb: "pause", Who: []string{"broker-1"}}, func(cluster.Standing, error) {})
		}
	}))
	r.inject("pause", "broker-1")
	if _, err := r.Inject(r.ctx, fault.Fault{Verb: "pause", Who: []string{"broker-1"}}); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Fatalf("one more: %v", err)
	}
	r.HealAll()
	r.must(r.WaitForReady(r.ctx))
}

func TestAWaitThatGivesUpSaysWhatItSaw(t *testing.T) {
	t.Parallel()
	r := newRig(t, quickOptions(nil))
	r.must(r.CreateTopic(r.ctx, admin.Topic{Name: orders, Partitions: 1, Replication: 3}))
	r.must(r.WaitForFullISR(r.ctx, orders))
	r.inject("kill", "controller-1") // so that nobody but the lab knows of the next one
	victim := r.inject("kill", "follower(orders/0)").Nodes[0]
	expired, cancel := context.WithTimeout(r.ctx, 0)
	defer cancel()
	_, noLeader := r.WaitForLeader(expired, orders, 7)
	for want, err := range map[string]error{
		victim + " is down":          r.WaitForFullISR(expired, orders),
		" is down":                   r.WaitForReady(expired),
		`there is no topic "others"`: r.WaitForFullISR(expired, "others"),
		`no partition "orders/7"`:    noLeader,
	} {
		if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheLabReachesAnIsolatedBroker(t *testing.T) {
	t.Parallel()
	r := lone(t, nil)
	r.produce(r.client(), 0, 1)
	r.inject("isolate", "broker-1")
	r.expect(1)
}
