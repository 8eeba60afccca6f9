package cluster

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/internal/fault"
)

// Budget is how much of a cluster may be faulty at once. A field that is 0 sets no limit.
//
// A server is faulty from when a fault acts on it until that is undone, it serves, and it is in sync again. Otherwise
// three quick power losses in turn would count as one failure each, and lose what no setting could keep.
type Budget struct {
	// Brokers counts separate controllers too.
	Brokers int `yaml:"brokers,omitempty" spec:"positive"`
	Zones   int `yaml:"zones,omitempty" spec:"positive"`
}

// checkBudget notes which servers a fault makes faulty. It returns ErrNobody if that is too many for now.
func (c *Cluster) checkBudget(f *firing) error {
	budget := c.spec.Budget
	if budget == (Budget{}) || f.Verb.Momentary || f.Verb.Composite {
		return nil
	}
	if f.blamed = f.blame(); len(f.blamed) == 0 {
		return nil
	}
	faulty, zones := slices.Clone(f.blamed), map[string]bool{}
	for _, n := range without(c.nodes, f.blamed) {
		if len(n.blamedFor) > 0 && c.hasRecovered(n) {
			n.blamedFor = nil
		}
		if len(n.blamedFor) > 0 {
			faulty = append(faulty, n)
		}
	}
	for _, n := range faulty {
		zones[cmp.Or(n.zone, n.Name)] = true
	}
	if budget.Brokers > 0 && len(faulty) > budget.Brokers || budget.Zones > 0 && len(zones) > budget.Zones {
		return fmt.Errorf("%w: the budget does not let all of %v be faulty", ErrNobody, namesOf(faulty))
	}
	return nil
}

// blame is the fewest servers whose failure would explain a fault. A bad link is the fault of its smaller end.
func (f *firing) blame() []*node {
	servers := func(nodes []*node) []*node { return without(nodes, filter(nodes, (*node).isClient)) }
	near, far := servers(f.nodes), servers(f.far)
	switch {
	case f.Verb.Object == fault.OnSides:
		sides := slices.SortedStableFunc(slices.Values(f.sides), func(a, b []*node) int { return len(servers(a)) - len(servers(b)) })
		return servers(slices.Concat(sides[:len(sides)-1]...))
	case len(far) > 0 && len(far) < len(near):
		return far
	}
	return near
}

func (c *Cluster) hasRecovered(n *node) bool {
	if c.checkServes(n) != nil || slices.ContainsFunc(n.blamedFor, func(f *firing) bool { return f.Verb.Permanent || slices.Contains(c.active, f) }) {
		return false
	}
	for topic := range c.view.Topics() {
		for _, tp := range c.view.PartitionsOf(topic) {
			if p, _ := c.view.Partition(tp); slices.Contains(p.Replicas, n.ID) && !slices.Contains(p.ISR, n.ID) {
				return false
			}
		}
	}
	return true
}
