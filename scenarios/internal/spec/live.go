package spec

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/cluster/loopback"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// ParseLive is Parse for a live cluster, where programs from outside take the place of the scenario's clients. What
// it returns has its defaults, and its faults name those programs by their client.id.
func ParseLive(file string, data []byte, sets []string) (*Scenario, error) {
	parsed, err := parse(file, data, sets, liveProblemsOf)
	if err != nil {
		return nil, err
	}
	s := WithDefaults(*parsed)
	ids, scope := clientIDs(s), liveScope(s)
	for i, f := range s.Faults {
		plan, _ := scope.Parse(f) // It has been checked.
		s.Faults[i] = plan.Rewrite(ids.rename)
	}
	return &s, nil
}

func liveProblemsOf(s *Scenario) []problem {
	v := newValidator(s)
	totalsWithoutWorkload := func() {
		v.Producers, v.Consumers, v.Pipelines = nil, nil, nil
		v.totals()
	}
	return v.inStages(v.world, v.topics, v.clients, v.pipelines, v.zones, v.access, v.liveFaults, v.expectations, totalsWithoutWorkload)
}

func (v *validator) liveFaults() {
	if len(v.Faults) == 0 {
		v.refuse(path{"faults"}, "there are no faults to play; add some, such as \"faults: [{at: 5s, kill: any-broker, for: 10s}]\"")
	}
	scope := liveScope(v.Scenario)
	v.eachFault(scope, func(p fault.Plan) error { return refuseOnClients(p, scope.Clients) })
}

// liveScope has no topics, since a program from outside may make any topic or group.
func liveScope(s Scenario) fault.Scope {
	scope := ClusterSpec(s).Scope().WithStarted(s.Faults)
	scope.ExternalClients = true
	return scope
}

func refuseOnClients(p fault.Plan, families []fault.ClientFamily) error {
	for _, who := range p.Who {
		i := slices.IndexFunc(families, func(family fault.ClientFamily) bool { return family.Name == who.Name })
		if i < 0 || !who.MeansClients() || loopback.Abilities.Clients&p.Verb.Control != 0 {
			continue
		}
		fix := fmt.Sprintf("remove the fault, or cut its connections with \"isolate: %s\"", who)
		if p.Verb.Name == fault.Start {
			fix = "remove the fault"
			if group := families[i].Group; group != "" {
				fix += fmt.Sprintf(", or add a member with \"rebalance: %s\"", group)
			}
		}
		return fmt.Errorf("%s cannot act on %s: it stands for your own service, which the cluster does not run; %s", p.Verb.Name, who, fix)
	}
	return nil
}

// idsByName holds the client.ids that each name of a scenario's clients stands for.
type idsByName map[string][]string

// clientIDs gives shop-1 the id that it has in a run, and shop those of all its members, and its own name too.
func clientIDs(s Scenario) idsByName {
	ids := idsByName{}
	add := func(name string, count int, config Config) {
		given := config["client.id"]
		ids[name] = []string{cmp.Or(given, name)}
		for number := 1; number <= count; number++ {
			member := fmt.Sprint(name, "-", number)
			ids[member] = []string{cmp.Or(given, member)}
			ids[name] = slices.Compact(append(ids[name], ids[member]...))
		}
	}
	for _, p := range s.Producers {
		add(p.Name, p.Count, p.Config)
	}
	for _, c := range Readers(s) {
		add(c.Name, c.Count, c.Config)
	}
	for _, own := range s.Services {
		add(own.Name, own.Count, nil)
	}
	return ids
}

func (ids idsByName) rename(one fault.Selector) (renamed []fault.Selector) {
	for _, id := range ids[one.String()] {
		renamed = append(renamed, fault.Selector{Kind: fault.ExternalClient, Name: id})
	}
	if renamed == nil {
		return []fault.Selector{one}
	}
	return renamed
}
