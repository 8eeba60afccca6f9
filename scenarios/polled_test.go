package scenarios

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/scenarios/internal/director"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
	"github.com/brokerlab/brokerlab/sim"
	"github.com/brokerlab/brokerlab/workloads"
)

// watched simulates a scenario with a watcher beside it. It returns the run's history twice: with the nodes' own
// events, and with those that a real target would have, which are the watcher's and the exits of processes.
func watched(t *testing.T, s Scenario) (full, polled *history.History) {
	t.Helper()
	world := sim.NewWorld(simOptions(s))
	var topics []string
	for _, topic := range s.Topics {
		topics = append(topics, topic.Name)
	}
	var entries []history.Entry
	nodes := spec.ClusterSpec(spec.WithDefaults(s))
	var bootstrap []string
	for _, server := range nodes.Servers()[:nodes.Brokers] {
		bootstrap = append(bootstrap, server.Name+":9092")
	}
	world.Machine("watcher").Start(host.Process{
		Boot: func(h host.Host) {
			env := workloads.Env{Host: h, Name: "watcher", Bootstrap: bootstrap}
			workloads.StartWatcher(env, topics, nodes.Scope().Groups(), func(e event.Event) {
				entries = append(entries, history.Entry{Time: world.Now(), Type: history.Event, Event: e})
			})
		},
		Exited: func(err error) { t.Errorf("the watcher ended: %v", err) },
	})
	var timeZero time.Duration
	full, err := playSimulation(t.Context(), s, world, director.Hooks{Began: func(at time.Duration) { timeZero = at }})
	if err != nil {
		t.Fatal(err)
	}
	for i := range entries {
		entries[i].Time -= timeZero
	}
	for _, e := range full.Entries() {
		if _, exit := e.Event.(event.NodeExited); exit || e.Event == nil {
			entries = append(entries, e)
		}
	}
	polled = history.Of(full.Header, entries...)
	polled.Header.Polled = true
	return full, polled
}

func judgement(h *history.History) []string {
	result := checkers.Check(h)
	lines := []string{string(result.Verdict)}
	for _, a := range result.Anomalies {
		lines = append(lines, fmt.Sprintf("%d %s by %q", a.Count, a.Kind, a.PermittedBy))
	}
	return lines
}

// lastWords holds the last that a history says of each partition, each group and the quorum.
func lastWords(h *history.History) map[string]string {
	words := map[string]string{}
	for _, entry := range h.Entries() {
		if entry.Time > h.Header.Duration {
			break
		}
		switch e := entry.Event.(type) {
		case event.PartitionChanged:
			words[e.Name()] = fmt.Sprint(e.Leader, e.LeaderEpoch, slices.Sorted(slices.Values(e.ISR)))
		case event.GroupRebalanced:
			words["group "+e.Group] = fmt.Sprint(e.Members)
		case event.ControllerElected:
			words["controller"] = e.String()
		}
	}
	return words
}

func TestPollingGivesTheJudgementOfFullEvents(t *testing.T) {
	for _, name := range []string{
		"acks-one", "unclean-election", "last-replica-standing", "power-outage", "offsets-lost", "zombie-consumer", "rebalance-848",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, err := BuiltIn(name)
			if err != nil {
				t.Fatal(err)
			}
			full, polled := watched(t, *s)
			if got, want := judgement(polled), judgement(full); !slices.Equal(got, want) {
				t.Errorf("polled: %q\nwith full events: %q", got, want)
			}
			if got, want := fmt.Sprint(lastWords(polled)), fmt.Sprint(lastWords(full)); got != want {
				t.Errorf("at the end of the workload, polled: %s\nwith full events: %s", got, want)
			}
		})
	}
}
