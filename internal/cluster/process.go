package cluster

// takeDown returns a verb that ends its nodes in some way, and keeps them down until it is undone.
func takeDown(end func(*node)) func(*Cluster, *firing) error {
	return func(_ *Cluster, f *firing) error {
		f.holdsDown = true
		for _, n := range f.nodes {
			n.heldDownBy = append(n.heldDownBy, f)
			end(n)
			f.onUndo(func() { n.release(f) })
		}
		return nil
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
func (c *Cluster) addMissing(who []selector) error {
	for _, s := range who {
		if s.number == 0 || c.named(c.spec.selectedName(s)) != nil {
			continue
		}
		if group, ok := c.spec.clientGroup(s.group); ok {
			c.addClient(group, s.number)
		} else if s.group == brokerGroup {
			if err := c.addServer(int32(s.number)); err != nil {
				return err
			}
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
	for _, n := range f.nodes {
		n.machine.JumpClock(f.fault.By)
		f.onUndo(func() { n.machine.JumpClock(-f.fault.By) })
	}
	return nil
}
