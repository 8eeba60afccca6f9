package cluster

import (
	"testing"
	"time"
)

// pings tries app-1 and app-2 against broker-1, and then app-1 against broker-2.
func (r *rig) pings() []string {
	return []string{r.ping("app-1", "broker-1"), r.ping("app-2", "broker-1"), r.ping("app-1", "broker-2")}
}

func TestIsolateCutsOnlyTheLinksThatItNames(t *testing.T) {
	r := newRig(t, Spec{Brokers: 2, Controllers: 1, Observers: []string{"prober"}})
	narrow := r.inject(Fault{Verb: "isolate", Who: []string{"broker-1"}, From: []string{"app-1"}})
	same(t, r.pings(), "never", "0s", "0s")
	wide := r.inject(do("isolate", "broker-1", "app-2"))
	same(t, r.lastFault().Others, "broker-2", "controller-1", "app-1", "prober")
	narrow()
	same(t, r.pings(), "never", "0s", "0s")
	wide()
	same(t, r.pings(), "0s", "0s", "0s")
	r.expectNobody(Fault{Verb: "isolate", Who: []string{"broker-1"}, From: []string{"broker-1"}})
}

func TestAOneWayFaultActsOnWhatItsNodeSends(t *testing.T) {
	r := newRig(t, Spec{Brokers: 2, Controllers: 1})
	r.inject(Fault{Verb: "delay", Who: []string{"app-1"}, From: []string{"broker-1"}, By: 100 * time.Millisecond, OneWay: true})
	r.inject(Fault{Verb: "delay", Who: []string{"app-2"}, By: 100 * time.Millisecond})
	same(t, r.pings(), "200ms", "400ms", "0s") // two round trips: the handshake and the request
	r.inject(Fault{Verb: "isolate", Who: []string{"broker-2"}, From: []string{"clients"}, OneWay: true})
	same(t, r.pings(), "200ms", "400ms", "never")
}

func TestANodeOnTwoSidesBelongsToTheSmaller(t *testing.T) {
	r := newRig(t, Spec{Brokers: 2, Controllers: 1})
	r.expectNobody(Fault{Verb: "partition", Sides: [][]string{{"broker-1"}, {"app-1"}, {"broker-1"}}})
	same(t, r.pings(), "0s", "0s", "0s")
	r.inject(Fault{Verb: "partition", Sides: [][]string{{"brokers", "app-1"}, {"broker-1"}}})
	same(t, r.faults(), "1 injected: partition broker-2, app-1 | broker-1")
	same(t, r.pings(), "never", "0s", "0s")
}

func TestDelayHoldsSingleRequests(t *testing.T) {
	r := newRig(t, Spec{Brokers: 2, Controllers: 1})
	r.inject(Fault{Verb: "delay", Who: []string{"broker-1"}, API: "apiversions", Count: 2, By: time.Second, From: []string{"app-1"}})
	same(t, r.pings(), "1s", "0s", "0s")
	same(t, r.pings(), "1s", "0s", "0s")
	same(t, r.pings(), "0s", "0s", "0s")
	same(t, r.faults(), "1 injected: delay the next 2 apiversions requests of broker-1 from app-1 by 1s")
}

func TestADroppedResponseStillTakesEffect(t *testing.T) {
	r := newRigWithOrders(t, 0)
	r.inject(Fault{Verb: "drop-response", Who: []string{"app-1"}, API: "Produce", Count: 1})
	equal(t, r.ping("app-1", "broker-1"), "0s")
	if _, err := r.produce("broker-1"); err == nil {
		t.Fatal("the answer came")
	}
	offset, err := r.produce("broker-1")
	r.must(err)
	equal(t, offset, 2)
}

func TestAFaultThatMeetsNoRequestNeverFired(t *testing.T) {
	r := newRig(t, Spec{Brokers: 1})
	r.inject(Fault{Verb: "drop-response", Who: []string{"broker-1"}, API: "Produce"})
	r.world.RunFor(time.Minute)
	r.on(DirectorName, func() {
		r.HealAll()
		s, _ := r.Schedule([]Fault{do("kill", "leader(orders/0)")}, nil)
		s.Stop()
	})
	same(t, r.faults(), "1 never-fired: drop-response every Produce request of broker-1", "2 never-fired: kill leader(orders/0)")
}
