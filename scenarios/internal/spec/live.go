package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/cluster/loopback"
)

// ParseLive is Parse for a live cluster, where programs from outside take the place of the scenario's clients. What
// it returns has its defaults, and its faults name those programs by their client.id.
func ParseLive(file string, data []byte, sets []string) (*Scenario, error) {
	parsed, err := parse(file, data, sets, liveProblemsOf)
	if err != nil {
		return nil, err
	}
	s := WithDefaults(*parsed)
	ids := clientIDs(s)
	for i := range s.Faults {
		f := &s.Faults[i]
		if !verbOf(*f).OnLinks {
			continue
		}
		f.Who, f.From = ids.rename(f.Who), ids.rename(f.From)
		for j, side := range f.Sides {
			f.Sides[j] = ids.rename(side)
		}
	}
	return &s, nil
}

func liveProblemsOf(s *Scenario) []problem {
	v := newValidator(s)
	totalsWithoutWorkload := func() {
		v.Producers, v.Consumers, v.Pipelines = nil, nil, nil
		v.totals()
	}
	return v.inStages(v.world, v.topics, v.clients, v.pipelines, v.liveFaults, v.expectations, totalsWithoutWorkload)
}

func (v *validator) liveFaults() {
	if len(v.Faults) == 0 {
		v.refuse(path{"faults"}, "there are no faults to play; add some, such as \"faults: [{at: 5s, kill: any-broker, for: 10s}]\"")
	}
	// The scope has no topics, since a program from outside may make any topic or group.
	scope := v.scope()
	scope.Topics, scope.Spec.Outsiders = nil, true
	v.eachFault(func(f Fault) error {
		request := loopback.Request{
			Verb: f.Verb, Who: f.Who, From: f.From, OneWay: f.OneWay, By: f.By, API: f.API, Count: f.Count, To: f.To,
		}
		switch {
		case f.Verb == verbMoveLeader:
			_, err := scope.ParsePartition(f.Verb, f.Who)
			return cmp.Or(loopback.Check(request), err, scope.CheckDestination(f.To))
		case f.Verb == verbEvict, f.Verb == verbRebalance:
			return loopback.Check(request)
		case !verbOf(f).OnLinks && !request.IsErrand():
			return cmp.Or(refuseOnClients(f, scope.Spec.Clients), scope.Check(Action(f)))
		}
		return scope.Check(Action(f))
	})
}

func refuseOnClients(f Fault, groups []cluster.ClientGroup) error {
	for _, who := range f.Who {
		who = strings.TrimSpace(who)
		isNamed := func(g cluster.ClientGroup) bool {
			return g.Name == who || g.Name == numberSuffix.ReplaceAllString(who, "")
		}
		i := slices.IndexFunc(groups, isNamed)
		if i < 0 {
			continue
		}
		fix := fmt.Sprintf("remove the fault, or cut its connections with \"isolate: %s\"", who)
		if f.Verb == verbStart {
			fix = "remove the fault"
			if group := groups[i].ConsumerGroup; group != "" {
				fix += fmt.Sprintf(", or add a member with \"rebalance: %s\"", group)
			}
		}
		return fmt.Errorf("%s cannot act on %s: it stands for your own service, which the cluster does not run; %s", f.Verb, who, fix)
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
	return ids
}

func (ids idsByName) rename(selectors []string) (renamed []string) {
	for _, selector := range selectors {
		selector = strings.TrimSpace(selector)
		if ids[selector] == nil {
			renamed = append(renamed, selector)
		}
		for _, id := range ids[selector] {
			renamed = append(renamed, cluster.OutsiderName(id))
		}
	}
	return renamed
}
