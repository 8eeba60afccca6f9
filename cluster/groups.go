package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// rebalance adds a member to a group in one of two ways. If the lab runs the group's clients, it starts one more of
// them. Otherwise it joins as a guest that speaks only the group's protocol.

// modelOf returns the first clients that are declared in a group.
func (c *Cluster) modelOf(group string) (Clients, bool) {
	i := slices.IndexFunc(c.spec.Clients, func(clients Clients) bool {
		return clients.Group == group && clients.Boot != nil && clients.Service == nil
	})
	if i < 0 {
		return Clients{}, false
	}
	return c.spec.Clients[i], true
}

func (c *Cluster) hasModels(f *firing) bool {
	return f.Verb.Name == fault.Rebalance && !slices.ContainsFunc(f.Fault.Who, func(group string) bool {
		_, ok := c.modelOf(group)
		return !ok
	})
}

// addGuestClients starts a guest in each group, and stops it gracefully when it is undone.
func (c *Cluster) addGuestClients(f *firing) error {
	for _, group := range f.Fault.Who {
		model, _ := c.modelOf(group)
		guest := c.idleGuest(model)
		if guest == nil {
			return fmt.Errorf("%w: group %s has %d guests already", ErrNobody, group, fault.MaxClients)
		}
		guest.retired = false
		guest.boot()
		f.record.Nodes = append(f.record.Nodes, guest.Name)
		f.onUndo(func() {
			guest.retired = true
			guest.stop()
		})
	}
	f.record.Text = fmt.Sprintf("%s by adding %s", f.Fault, strings.Join(f.record.Nodes, ", "))
	return nil
}

// idleGuest returns a guest that has left, or else a new one, or nil at the limit.
func (c *Cluster) idleGuest(model Clients) *node {
	model.Name += fault.GuestSuffix
	guests := filter(c.nodes, func(n *node) bool { return n.family == model.Name })
	for _, n := range guests {
		if n.retired && n.life == nil && len(n.heldDownBy) == 0 {
			return n
		}
	}
	if len(guests) == fault.MaxClients {
		return nil
	}
	return c.addClient(model, len(guests)+1)
}

// addGuests returns once each guest is a member. The rebalance has then begun, and ends at the pace of the others.
func (c *Cluster) addGuests(a *admin.Client, f *firing) error {
	limits := settings.Broker.Values(c.spec.Config)
	session := min(max(admin.GuestSessionTimeout, limits.Millis("group.min.session.timeout.ms")), limits.Millis("group.max.session.timeout.ms"))
	for _, group := range f.Fault.Who {
		var guest *admin.Guest
		err := a.Persist(func() (err error) {
			guest, err = a.NewGuest(group, session)
			return err
		})
		if err != nil {
			return err
		}
		var refused error
		visit := c.run(admin.GuestClientID, func(a *admin.Client) error { return a.Visit(guest) }, func(err error) {
			if !errors.Is(err, ErrEnded) {
				refused = fmt.Errorf("group %s refused a guest: %w", group, err)
				c.record(history.Entry{Time: c.target.Clock(), Type: history.Event, Client: DirectorName, Event: event.Warning{Text: refused.Error()}})
			}
		})
		f.onUndo(func() {
			visit.Cancel(ErrEnded)
			c.dismiss(guest, group)
		})
		if err := a.Persist(func() error { return cmp.Or(refused, a.CheckJoined(guest)) }); err != nil {
			return err
		}
	}
	f.record.Text = fmt.Sprintf("%s by adding %s", f.Fault, admin.GuestClientID)
	return nil
}

// dismiss tries for as long as the guest's session would last anyway.
func (c *Cluster) dismiss(guest *admin.Guest, group string) {
	c.guestsLeaving[group]++
	leaving := c.run(admin.GuestClientID, func(a *admin.Client) error {
		return a.Persist(func() error { return a.Leave(guest) })
	}, func(error) { c.guestsLeaving[group]-- })
	c.director.After(admin.GuestSessionTimeout, func() { leaving.Cancel(ErrEnded) })
}

// evict removes the member that the fault names, or else the first that is not a guest.
func (c *Cluster) evict(a *admin.Client, f *firing) error {
	var group admin.Group
	var member admin.Member
	err := a.Persist(func() (err error) {
		if group, err = a.DescribeGroup(f.Fault.Who[0]); err == nil {
			member, err = group.Find(c.memberName(f.Fault.Member))
		}
		return err
	})
	if err != nil {
		return err
	}
	who := member.ClientID
	for _, n := range c.nodes {
		if n.isClient() && (n.Name == member.ClientID || c.memberName(n.Name) == member.ID) {
			who, f.record.Nodes = n.Name, []string{n.Name}
		}
	}
	f.record.Member, f.record.Text = member.ID, fmt.Sprintf("%s %s (member %s) from %s", f.Verb.Name, who, member.ID, group.Name)
	earlier := a.Unanswered()
	err = a.Persist(func() error { return a.RemoveMember(group, member.ID, "evicted by a fault") })
	f.record.Unanswered = a.Unanswered() - earlier
	return err
}

// memberName turns the name of a service's instance into its member id, since its client.id can be anything.
func (c *Cluster) memberName(name string) string {
	if n := c.named(name); n != nil && n.service != nil {
		return cmp.Or(n.service.MemberID(name), name)
	}
	return name
}

// AwaitStableGroup waits until a group has that many members, or with 0 any at all, and each has its partitions. The
// guest of a rebalance counts as one.
func (c *Cluster) AwaitStableGroup(a *admin.Client, name string, members int) (group admin.Group, err error) {
	err = a.Persist(func() (err error) {
		if c.guestsLeaving[name] > 0 {
			return admin.Passing(errors.New("a guest is leaving it"))
		}
		if group, err = a.DescribeGroup(name); errors.Is(err, ErrNobody) {
			return admin.Passing(errors.New("there is no such group"))
		} else if err != nil {
			return err
		}
		return a.CheckStable(group, members)
	})
	return group, err
}
