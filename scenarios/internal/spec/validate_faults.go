package spec

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/cluster/trigger"
	"github.com/brokerlab/brokerlab/internal/suggest"
)

// ClusterSpec declares the nodes of a scenario that has its defaults: producers, consumers, then pipelines. It
// leaves the caller to say how clients boot.
func ClusterSpec(s Scenario) cluster.Spec {
	nodes := cluster.Spec{Brokers: s.Cluster.Brokers, Controllers: s.Cluster.Controllers, Config: s.Cluster.Config}
	nodes.Bugs, _ = bugs.Parse(s.Cluster.Bugs...) // validation reports a name that is not known
	for _, p := range s.Producers {
		nodes.Clients = append(nodes.Clients, cluster.ClientGroup{Name: p.Name, Count: p.Count})
	}
	for _, c := range Readers(s) {
		nodes.Clients = append(nodes.Clients, cluster.ClientGroup{Name: c.Name, Count: c.Count, Growable: true, ConsumerGroup: c.Group})
	}
	return nodes
}

func (v *validator) faults() {
	scope := v.scope()
	v.eachFault(func(f Fault) error {
		if f.Verb == verbMoveLeader || f.Verb == verbEvict {
			return fmt.Errorf("a run cannot inject %s; only \"cluster --faults\" plays it", f.Verb)
		}
		return scope.Check(Action(f))
	})
}

func (v *validator) scope() cluster.Scope {
	scope := cluster.Scope{Spec: ClusterSpec(v.Scenario), Topics: v.partitions}
	for _, f := range v.Faults {
		if f.Verb == verbStart {
			// A misspelt name must not be offered as the fix for itself.
			sound := slices.DeleteFunc(slices.Clone(f.Who), func(who string) bool { return !numberSuffix.MatchString(who) })
			if (cluster.Scope{Spec: scope.Spec}).Check(cluster.Fault{Verb: verbStart, Who: sound}) == nil {
				scope.Started = append(scope.Started, sound...)
			}
		}
	}
	return scope
}

// eachFault checks when each fault fires, and leaves what it does to checkAction.
func (v *validator) eachFault(checkAction func(Fault) error) {
	for i, f := range v.Faults {
		p := path{"faults"}.index(i)
		v.timing(p, f)
		if err := checkAction(f); err != nil {
			key := f.Verb
			if malformed, ok := errors.AsType[*cluster.FaultError](err); ok {
				key = malformed.Key
			}
			v.check(p.to(key), err)
		} else if verbOf(f).Permanent && f.For != 0 {
			v.refuse(p.to("for"), "%s is never undone; leave out \"for\"", f.Verb)
		}
		if len(v.problems) == maxProblems {
			return
		}
	}
}

func (v *validator) timing(p path, f Fault) {
	for _, t := range []struct {
		key   string
		value time.Duration
	}{{"at", f.At}, {"every", f.Every}, {"after", f.After}, {"for", f.For}} {
		within(v, p.to(t.key), t.value, 0, maxTime)
	}
	within(v, p.to("nth"), f.Nth, 0, math.MaxInt32)
	switch {
	case f.On == "" && f.Nth != 0:
		v.refuse(p.to("nth"), "nth needs \"on\", to say which events to count")
	case f.On == "" && f.After != 0:
		v.refuse(p.to("after"), "after needs \"on\"; for a time since the start, use \"at\"")
	case f.On == "":
	case f.At != 0 || f.Every != 0:
		v.refuse(p.to("on"), "on cannot go with at or every; to fire some time after the event, use \"after\"")
	case !slices.Contains(trigger.Names(), f.On):
		v.refuse(p.to("on"), "unknown event %.60q%s", f.On, suggest.Hint(f.On, trigger.Names()))
	}
}
