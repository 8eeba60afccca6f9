package cluster

import (
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/host"
)

// everyone names all that a link can lead to.
func (c *Cluster) everyone() []string {
	everyone := append(namesOf(c.nodes), c.spec.Observers...)
	if c.can.ExternalClients {
		everyone = append(everyone, string(fault.Clients))
	}
	return everyone
}

// farEnd returns the machines that a fault's From means: by default, all of them.
func (c *Cluster) farEnd(f *firing) []string {
	if len(f.From) == 0 {
		return c.everyone()
	}
	return namesOf(f.far)
}

// onLinks applies a fault to each link from near to far, and unless the fault is one-way, to each link back.
func (f *firing) onLinks(near, far []string, effect linkEffect) {
	f.onExternalLinks(near, far, effect)
	near, far = without(near, filter(near, standsForExternalClients)), without(far, filter(far, standsForExternalClients))
	applied := map[[2]string]bool{}
	once := func(from, to string) {
		if link := [2]string{from, to}; from != to && !applied[link] {
			applied[link] = true
			f.onUndo(effect.between(from, to))
		}
	}
	for _, a := range near {
		for _, b := range far {
			once(a, b)
			if !f.Fault.OneWay {
				once(b, a)
			}
		}
	}
}

// isolate cuts its nodes off as one side. If there is nobody else to cut them from, it cuts them from one another.
func (c *Cluster) isolate(f *firing) error {
	far := c.farEnd(f)
	if others := without(far, f.record.Nodes); len(others) > 0 {
		far = others
	}
	f.record.Others = far
	return c.betweenEnds(f, c.cutting(slices.Concat(f.record.Nodes, far)))
}

func (c *Cluster) betweenEnds(f *firing, effect linkEffect) error {
	f.onLinks(f.record.Nodes, f.record.Others, effect)
	if len(f.undos) == 0 {
		return fmt.Errorf("%w: no link fits %s", ErrNobody, f.Fault)
	}
	c.countConnections(f, f.record.Nodes, f.record.Others, effect.apart)
	return nil
}

// partition cuts the links between its sides. A node that several sides name belongs to the smallest, so that
// [[leader(orders/0)], [brokers]] means what it seems to.
func (c *Cluster) partition(f *firing) error {
	sides := make([][]string, len(f.sides))
	bySize := make([]int, len(sides))
	for i, nodes := range f.sides {
		sides[i], bySize[i] = namesOf(nodes), i
	}
	slices.SortStableFunc(bySize, func(a, b int) int { return len(sides[a]) - len(sides[b]) })
	cut := c.cutting(slices.Concat(sides...))
	var placed []string
	for _, i := range bySize {
		if sides[i] = without(sides[i], placed); len(sides[i]) == 0 {
			return fmt.Errorf("%w: other sides hold all of %v", ErrNobody, f.Fault.Sides[i])
		}
		f.onLinks(sides[i], placed, cut)
		placed = append(placed, sides[i]...)
	}
	if len(f.undos) == 0 {
		return fmt.Errorf("%w: no link fits %s", ErrNobody, f.Fault)
	}
	for i := 1; i < len(sides); i++ {
		c.countConnections(f, sides[i], slices.Concat(sides[:i]...), cut.apart)
	}
	f.record.Nodes, f.record.Others = sides[0], slices.Concat(sides[1:]...)
	f.record.Text = fault.Fault{Verb: f.Fault.Verb, Sides: sides}.String()
	return nil
}

func (c *Cluster) delay(f *firing) error {
	if f.Fault.API != "" {
		return c.intercept(f, func([]byte) host.Treatment { return host.Treatment{Hold: f.Fault.By} })
	}
	return c.degrade(f, c.delaying(f.Fault.By))
}

func (c *Cluster) losePackets(f *firing) error { return c.degrade(f, c.losing(float64(f.Fault.Share))) }

// degrade acts on the links between a fault's own nodes too.
func (c *Cluster) degrade(f *firing, effect linkEffect) error {
	far := c.farEnd(f)
	f.record.Others = far
	err := c.betweenEnds(f, effect)
	f.record.Others = without(far, f.record.Nodes)
	return err
}
