package observe_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe/observetest"
	"github.com/brokerlab/brokerlab/internal/fault"
)

func orders(s *observe.State) *observe.Partition { return s.Topic("orders").Partition(0) }

// Broker 1 is the leader, and the only broker that the observer was told of.
func TestANewLeaderIsSeenAndTheOldOneNeverAgain(t *testing.T) {
	t.Parallel()
	for verb, stillAnswers := range map[string]bool{"kill": false, "power-loss": false, "pause": false, "isolate": true} {
		t.Run(verb, func(t *testing.T) {
			t.Parallel()
			r := observetest.New(t, 3, observetest.QuickFencing)
			r.Create("orders", [][]int32{{1, 2, 3}})
			r.Produce("orders", 0, 10)
			r.Inject(verb, "broker-1")
			s := r.Await("a new leader", func(s *observe.State) bool {
				return orders(s).Leader > 1 && !orders(s).Stale && s.Broker(1).Fenced && s.Broker(1).Reachable == stillAnswers
			})
			if p := orders(s); p.End != 10 || p.Epoch == 0 || slices.Contains(p.ISR, 1) || s.Informant == 1 || s.Broker(1).Leaders != 0 {
				t.Fatalf("the partition is %+v, by the word of broker %d", p, s.Informant)
			}
			if blamed := slices.ContainsFunc(s.Problems, func(p observe.Problem) bool { return p.Broker == 1 }); blamed == stillAnswers {
				t.Fatalf("the problems are %+v", s.Problems)
			}

			r.Inject("kill", "broker-2", "broker-3")
			s = r.Await("staleness", func(s *observe.State) bool { return s.Stale && s.Broker(1).Reachable == stillAnswers })
			if p := orders(s); p.Leader == 1 || !p.Stale || p.End != 10 || s.Informant != observe.Unknown {
				t.Fatalf("with only the old leader left, the partition is %+v", p)
			}

			r.Cluster.HealAll()
			r.Await("recovery", func(s *observe.State) bool {
				return observetest.Fresh(s) && len(orders(s).ISR) == 3 && s.Broker(1).Reachable
			})
		})
	}
}

func TestPollsGoOnWithoutAController(t *testing.T) {
	t.Parallel()
	r := observetest.New(t, 2)
	r.Create("orders", [][]int32{{1, 2}})
	r.Inject("stop", "broker-2")
	r.Await("a short ISR", func(s *observe.State) bool { return len(orders(s).ISR) == 1 })
	r.Produce("orders", 0, 1) // The producer gets its id while there is a controller.
	r.Inject("pause", "controller-1")
	r.Produce("orders", 0, 4)
	r.Await("offsets, and no word of reassignments", func(s *observe.State) bool {
		return orders(s).End == 5 && slices.ContainsFunc(s.Problems, func(p observe.Problem) bool { return p.What == "reassignments" })
	})
}

func TestAGroupOutlivesItsCoordinator(t *testing.T) {
	t.Parallel()
	r := observetest.New(t, 3, observetest.QuickFencing)
	r.Create("orders", [][]int32{{1, 2, 3}})
	r.Produce("orders", 0, 10)
	// Slow links keep the next coordinator's high watermark behind the commit for a while.
	for _, name := range []string{"broker-1", "broker-2"} {
		_, err := r.Cluster.Inject(r.Ctx, fault.Fault{Verb: "delay", Who: []string{name}, From: []string{"brokers"}, By: 50 * time.Millisecond})
		r.Must(err)
	}
	r.Commit("billing", "orders", 0, 4)
	before := r.Await("the group", func(s *observe.State) bool { return s.Group("billing") != nil && s.Group("billing").Lag == 6 })

	r.Inject("isolate", "coordinator(billing)")
	r.Await("a new coordinator", func(s *observe.State) bool {
		g := s.Group("billing")
		if g == nil || len(s.Groups) != 1 || g.Lag != 6 {
			t.Fatalf("during the failover, the groups are %+v", s.Groups)
		}
		return !g.Stale && g.Coordinator != before.Group("billing").Coordinator
	})
	r.Inject("kill", "brokers")
	s := r.Await("staleness", func(s *observe.State) bool { return s.Stale && s.Group("billing").Stale })
	if g := s.Group("billing"); g.Lag != 6 || !g.Offsets[0].Stale {
		t.Fatalf("with no broker left, the group is %+v", g)
	}
}

func TestAnObserverOfNothingSaysSoUntilItIsClosed(t *testing.T) {
	t.Parallel()
	o := observe.Start(observe.Options{})
	s, err := o.State(t.Context())
	if err != nil || !s.Stale || len(s.Problems) != 1 || s.Brokers == nil || s.Topics == nil || s.Groups == nil {
		t.Errorf("the state is %+v, %v", s, err)
	}
	o.Close()
	o.Close()
	if _, err := o.State(t.Context()); !errors.Is(err, observe.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}
