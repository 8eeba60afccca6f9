package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// rollCheckPeriod is how often a roll looks whether the cluster has recovered, which takes a look at every partition.
const rollCheckPeriod = 100 * time.Millisecond

// roll restarts its nodes in turn, each batch by a stop or a kill of its own. It undoes itself after the last. Undoing
// it sooner starts the nodes that it has down, and leaves the rest alone.
func (c *Cluster) roll(f *firing) error {
	nodes := filter(f.nodes, func(n *node) bool { return !n.retired })
	f.unfinished = "it had not begun"
	job := c.Run(func(a *admin.Client) error {
		for batch := range slices.Chunk(nodes, cmp.Or(f.Fault.Batch, 1)) {
			f.unfinished = fmt.Sprintf("it was still waiting for %v", namesOf(batch))
			if err := c.restart(a, f, batch); err != nil {
				return err
			}
		}
		return nil
	}, func(err error) {
		if err == nil {
			f.unfinished = ""
		} else if !errors.Is(err, ErrEnded) {
			f.unfinished += ": " + err.Error()
		}
		c.undo(f)
	})
	f.onUndo(func() { job.Cancel(ErrEnded) })
	return nil
}

func (c *Cluster) restart(a *admin.Client, roll *firing, batch []*node) error {
	before, err := c.membersOf(a, batch)
	if err != nil {
		return err
	}
	scope := c.scope
	scope.Started = namesOf(c.nodes)
	plan, err := scope.Parse(fault.Fault{Verb: cmp.Or(roll.Fault.With, fault.Stop), Who: namesOf(batch)})
	if err != nil {
		return err
	}
	step := &firing{Plan: plan, scheduled: roll.scheduled}
	if err := poll(a, func() (err error) {
		c.fire(step, func(refusal error) { err = refusal })
		return err
	}); err != nil {
		return err
	}
	err = poll(a, func() error {
		if slices.ContainsFunc(batch, func(n *node) bool { return c.IsStopping(n.Name) }) {
			return ErrNobody
		}
		return nil
	})
	err = cmp.Or(err, a.Sleep(roll.Fault.Down))
	if c.undo(step); err != nil {
		return err
	}
	if slices.ContainsFunc(batch, func(n *node) bool { return !n.isClient() }) {
		if err := c.awaitInSync(a); err != nil {
			return err
		}
	}
	for _, group := range before {
		if err := c.awaitReturn(a, group, batch); err != nil {
			return err
		}
	}
	return nil
}

// poll repeats an attempt for as long as it finds nobody to act on.
func poll(a *admin.Client, attempt func() error) error {
	for {
		if err := attempt(); !errors.Is(err, ErrNobody) {
			return err
		}
		if err := a.Sleep(rollCheckPeriod); err != nil {
			return err
		}
	}
}

func (c *Cluster) awaitInSync(a *admin.Client) error {
	for c.CheckReady() != nil || c.CheckInSync("") != nil {
		if err := a.Sleep(rollCheckPeriod); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) groupOf(n *node) string {
	if n.service != nil {
		return n.service.Group()
	}
	if i := slices.IndexFunc(c.spec.Clients, func(clients Clients) bool { return clients.Name == n.family }); i >= 0 {
		return c.spec.Clients[i].Group
	}
	return ""
}

// membersOf describes each group that some of the nodes are in.
func (c *Cluster) membersOf(a *admin.Client, nodes []*node) (groups []admin.Group, err error) {
	for _, n := range nodes {
		name := c.groupOf(n)
		if name == "" || slices.ContainsFunc(groups, func(g admin.Group) bool { return g.Name == name }) {
			continue
		}
		var group admin.Group
		err := a.Persist(func() (err error) {
			group, err = a.DescribeGroup(name)
			return err
		})
		if err != nil && !errors.Is(err, ErrNobody) {
			return nil, err
		}
		group.Name = name
		groups = append(groups, group)
	}
	return groups, nil
}

// awaitReturn waits until a group is stable with those of a batch that belong to it. Its size would not tell: a static
// member, or one that was killed, is still listed while its successor starts. A successor has a new member id.
func (c *Cluster) awaitReturn(a *admin.Client, before admin.Group, batch []*node) error {
	returning := len(filter(batch, func(n *node) bool { return c.groupOf(n) == before.Name }))
	isNew := func(m admin.Member) bool {
		return !slices.ContainsFunc(before.Members, func(old admin.Member) bool { return old.ID == m.ID })
	}
	return poll(a, func() error {
		group, err := c.AwaitStableGroup(a, before.Name, 0)
		if err == nil && len(filter(group.Members, isNew)) < returning {
			return ErrNobody
		}
		return err
	})
}
