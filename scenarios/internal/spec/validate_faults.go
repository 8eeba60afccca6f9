package spec

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// ClusterSpec declares the nodes of a scenario that has its defaults: producers, consumers, pipelines, then services. It
// leaves the caller to say how clients boot.
func ClusterSpec(s Scenario) cluster.Spec {
	nodes := cluster.Spec{
		Brokers: s.Cluster.Brokers, IDs: slices.Sorted(slices.Values(s.Cluster.IDs)), Controllers: s.Cluster.Controllers,
		Config: withoutSecurity(s.Cluster.Config), NodeConfig: map[string]Config{}, Zones: s.Cluster.Zones, Budget: s.Budget,
		ZoneLatency: max(0, s.Network.BetweenZones.Latency-s.Network.Latency),
	}
	nodes.StartTime, nodes.RecoveryTime, _ = s.Cluster.Costs()
	nodes.Bugs, _ = bugs.Parse(s.Cluster.Bugs...) // validation reports a name that is not known
	for name, node := range s.Cluster.Nodes {
		nodes.NodeConfig[name] = withoutSecurity(node.Config)
	}
	for _, t := range s.Topics {
		nodes.Topics = append(nodes.Topics, history.Topic{
			Name: t.Name, Partitions: int32(t.Partitions), Replication: t.Replication, Config: t.Config, Objectives: t.Objectives,
		})
	}
	for _, p := range s.Producers {
		nodes.Clients = append(nodes.Clients, cluster.Clients{ClientFamily: fault.ClientFamily{Name: p.Name, Count: p.Count}})
	}
	for _, c := range Readers(s) {
		nodes.Clients = append(nodes.Clients, cluster.Clients{ClientFamily: fault.ClientFamily{Name: c.Name, Count: c.Count, Growable: true, Group: c.Group}})
	}
	for _, own := range s.Services {
		nodes.Clients = append(nodes.Clients, cluster.Clients{ClientFamily: fault.ClientFamily{Name: own.Name, Count: own.Count, Growable: true, Group: own.Group}})
	}
	nodes.Security = securityOf(s, nodes.Clients)
	return nodes
}

// Plans parses the faults of a valid scenario that has its defaults.
func Plans(s Scenario) []fault.Plan {
	scope, plans := ClusterSpec(s).Scope().WithStarted(s.Faults), make([]fault.Plan, len(s.Faults))
	for i, f := range s.Faults {
		plans[i], _ = scope.Parse(f)
	}
	return plans
}

func (v *validator) faults() {
	scope := ClusterSpec(v.Scenario).Scope().WithStarted(v.Faults)
	scope.Topics = v.partitions
	v.eachFault(scope, func(fault.Plan) error { return nil })
}

// eachFault checks each fault in a scope, and then leaves it to a further check.
func (v *validator) eachFault(scope fault.Scope, further func(fault.Plan) error) {
	for i, f := range v.Faults {
		p := path{"faults"}.index(i)
		v.timing(p, f)
		plan, err := scope.Parse(f)
		if malformed, ok := errors.AsType[*fault.Error](err); ok {
			v.check(p.to(malformed.Key), err)
		} else {
			v.check(p.to(f.Verb), further(plan))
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
	if malformed, ok := errors.AsType[*fault.Error](cluster.CheckTrigger(f)); ok && f.After >= 0 && f.Nth >= 0 {
		v.check(p.to(malformed.Key), malformed)
	}
}
