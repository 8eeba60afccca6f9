package director

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// recoveryTimeout bounds the wait for the nodes to serve again, which a fault made by hand can put off for ever.
const recoveryTimeout = time.Minute

// Accompanist directs a scenario on a target whose clients are the user's own programs. The cluster runs already and
// goes on afterwards, and there is no workload to drain or judge: only the topics are set up, and the faults played.
// Its methods must be called in the director's turns.
type Accompanist struct {
	director
	// say takes a line for the user. One that is notable belongs on the cluster's timeline too.
	say     func(text string, notable bool)
	stopped bool
}

// Accompany takes a scenario that has its defaults, and whose faults name external clients.
func Accompany(s spec.Scenario, c *cluster.Cluster, say func(text string, notable bool)) *Accompanist {
	return &Accompanist{say: say, director: director{
		scenario: s, nodes: spec.ClusterSpec(s), cluster: c, target: c.Target(), host: c.Director(), bootstrap: c.Bootstrap(),
		journal: &history.Journal{Clock: c.Target().Clock},
	}}
}

func (a *Accompanist) tell(notable bool, format string, args ...any) {
	a.say(fmt.Sprintf("scenario %s: %s", a.scenario.Name, fmt.Sprintf(format, args...)), notable)
}

// SetUp creates the topics that the cluster lacks, and waits until all are in sync.
func (a *Accompanist) SetUp(done func(error)) (cancel func(error)) {
	a.tellWhatDiffers()
	a.scenario.Topics = slices.DeleteFunc(slices.Clone(a.scenario.Topics), func(t spec.Topic) bool {
		exists := len(a.cluster.View().PartitionsOf(t.Name)) > 0
		if exists {
			a.tell(false, "topic %s exists, and keeps its records, partitions and settings", t.Name)
		}
		return exists
	})
	return a.setUp(done)
}

// tellWhatDiffers tells of each part of the scenario that will not do what it does in a run.
func (a *Accompanist) tellWhatDiffers() {
	s := a.scenario
	var unused []string
	for key, given := range map[string]bool{
		"producers": len(s.Producers) > 0, "consumers": len(s.Consumers) > 0, "pipelines": len(s.Pipelines) > 0, "services": len(s.Services) > 0,
		"warm-up": s.WarmUp > 0, "objectives": s.Objectives != spec.Objectives{},
		"network": s.Network.WithinZones() != spec.Link{}, "disk": s.Disk != spec.Disk{}, "heal": s.Heal != "",
		"max-steps": s.MaxSteps > 0, "expect": len(s.Expect) > 0, "allow": len(s.Allow) > 0,
	} {
		if given {
			unused = append(unused, key)
		}
	}
	if slices.Sort(unused); len(unused) > 0 {
		a.tell(false, "not used, since only the faults are played: %s", strings.Join(unused, ", "))
	}
	if len(s.Cluster.Bugs) > 0 {
		a.tell(false, "the brokers have these bugs: %s", strings.Join(s.Cluster.Bugs, ", "))
	}
	for i, f := range s.Faults {
		if due := cmp.Or(f.At, f.Every); due >= s.Duration {
			a.tell(false, "faults.%d is due at %v, but the duration is %v; raise it to play that fault", i, due, s.Duration)
		}
	}
}

// Play waits for time 0, plays the faults for the scenario's duration, undoes them, and tells done how many fired.
// Time 0 comes after a delay or, if that is nil, with the first request from outside to produce or fetch.
func (a *Accompanist) Play(delay *time.Duration, done func(fired int, err error)) (cancel func(error)) {
	stopWatching := func() {}
	begin := func(when string) {
		a.tell(true, "time 0%s; playing for %v", when, a.scenario.Duration)
		var err error
		if a.faults, err = a.cluster.Schedule(a.scenario.Faults, a.tellTrouble); err != nil {
			done(0, err)
			return
		}
		a.after(a.scenario.Duration, func() { a.end(done) })
	}
	if delay == nil {
		a.tell(false, "waiting for a client to produce or fetch, which is time 0")
		stopWatching = a.cluster.OnFirstTraffic(func(client, api string) {
			a.after(0, func() { begin(fmt.Sprintf(", at the first %s of %.100s", api, client)) })
		})
	} else {
		a.tell(false, "time 0 is in %v", *delay)
		a.after(*delay, func() { begin("") })
	}
	return func(cause error) {
		if a.stopped {
			return
		}
		a.stopped = true
		if stopWatching(); a.faults == nil {
			a.tell(false, "cut short before time 0: no fault was played")
		} else {
			a.faults.Stop()
			a.tell(true, "cut short")
		}
		done(0, cause)
	}
}

func (a *Accompanist) after(d time.Duration, fn func()) {
	a.host.After(d, func() {
		if !a.stopped {
			fn()
		}
	})
}

func (a *Accompanist) tellTrouble(index int, err error) {
	if errors.Is(err, cluster.ErrNobody) {
		a.tell(false, "faults.%d waits: %s: %v", index, a.scenario.Faults[index], err)
	} else {
		a.tell(true, "faults.%d failed: %v", index, err)
	}
}

func (a *Accompanist) end(done func(fired int, err error)) {
	a.faults.Stop()
	a.tell(true, "%v is over: undoing its faults", a.scenario.Duration)
	a.faults.UndoAll()
	fired := 0
	for i, f := range a.scenario.Faults {
		if obstacle := a.faults.Obstacle(i); obstacle != "" {
			a.tell(true, "faults.%d never fired: %s: %s", i, f, obstacle)
		} else {
			fired++
		}
	}
	deadline := a.host.Now() + recoveryTimeout + spec.ClusterSpec(a.scenario).StartTime
	a.await(func() bool { return a.stopped || a.cluster.CheckReady() == nil || a.host.Now() > deadline }, func() {
		if a.stopped {
			return
		}
		if err := a.cluster.CheckReady(); err != nil {
			a.tell(true, "the cluster has not recovered: %v", err)
		} else {
			a.tell(true, "every node serves, and will until the cluster is stopped")
		}
		a.stopped = true
		done(fired, nil)
	})
}
