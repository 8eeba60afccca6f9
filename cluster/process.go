package cluster

import (
	"fmt"
	"math"
	"slices"

	"github.com/brokerlab/brokerlab/internal/fault"
)

// takeDown returns a verb that ends its nodes in some way, and keeps them down until it is undone.
func takeDown(end func(*node)) func(*Cluster, *firing) error {
	return func(c *Cluster, f *firing) error {
		c.holdDown(f, end)
		return nil
	}
}

func (c *Cluster) holdDown(f *firing, end func(*node)) {
	f.holdsDown = true
	for _, n := range f.nodes {
		n.heldDownBy = append(n.heldDownBy, f)
		end(n)
		f.onUndo(func() { n.release(f) })
	}
}

// start boots its nodes, whatever faults were keeping them down.
func (c *Cluster) start(f *firing) error {
	for _, n := range f.nodes {
		n.heldDownBy = nil
		n.boot()
	}
	return nil
}

// addMissing adds the brokers and clients that selectors name and the cluster lacks.
func (c *Cluster) addMissing(who []fault.Selector) error {
	for _, one := range who {
		if one.Kind != fault.OneNode || one.Name == fault.ControllerFamily || c.named(one.String()) != nil {
			continue
		}
		if i := slices.IndexFunc(c.spec.Clients, func(clients Clients) bool { return clients.Name == one.Name }); i >= 0 {
			c.addClient(c.spec.Clients[i], one.Number)
		} else if err := c.addServer(Server{Name: one.String(), ID: int32(one.Number), Broker: true}); err != nil {
			return fmt.Errorf("%s: %w", one, err)
		}
	}
	return nil
}

func (c *Cluster) pause(f *firing) error {
	for _, n := range f.nodes {
		n.pauses++
		n.machine.Pause()
		f.onUndo(func() {
			if n.pauses--; n.pauses == 0 {
				n.machine.Resume()
			}
		})
	}
	return nil
}

func (c *Cluster) jumpClock(f *firing) error {
	damage := &c.invariants.damage
	damage.ClockLead = min(damage.ClockLead+f.Fault.By.Abs(), math.MaxInt64/2) // so that many jumps cannot overflow it
	for _, n := range f.nodes {
		n.machine.JumpClock(f.Fault.By)
		f.onUndo(func() { n.machine.JumpClock(-f.Fault.By) })
	}
	return nil
}
