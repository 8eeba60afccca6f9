package watch

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// Groups asks each group's coordinator to describe it.
type Groups struct {
	client *client.Client
	emit   func(event.Event)
	groups []*group
}

type group struct {
	coordinator *client.Coordinator
	due, asking bool
	// incremental says which protocol to ask about. It flips while the coordinator knows no such group.
	incremental bool
	last        description
}

type description struct {
	rebalancing bool
	// epoch is 0 for a classic group, whose description has no generation.
	epoch   int32
	members []member
}

type member struct{ id, clientID string }

// StartGroups emits GroupRebalancing, GroupRebalanced and MemberRemoved.
func StartGroups(h host.Host, config client.Config, names []string, emit func(event.Event)) *Groups {
	w := &Groups{emit: emit}
	w.client = client.New(h, config, w.step)
	for _, name := range names {
		w.groups = append(w.groups, &group{coordinator: w.client.Coordinator(name)})
	}
	host.Every(h, period, func() {
		for _, g := range w.groups {
			g.due = true
		}
		w.client.Step()
	})
	return w
}

// Observe drops the coordinators on a fenced broker, which answers for its groups until it hears that it was.
func (w *Groups) Observe(e event.Event) {
	fenced, ok := e.(event.BrokerFenced)
	for _, g := range w.groups {
		if ok && g.coordinator.Broker == fenced.Broker {
			g.coordinator.Forget()
		}
	}
}

func (w *Groups) step() {
	for _, g := range w.groups {
		if !g.due || g.asking {
			continue
		}
		n := g.coordinator.Ready()
		if n == nil {
			continue
		}
		g.due, g.asking = false, true
		describe := describeClassic
		if g.incremental {
			describe = describeIncremental
		}
		describe(n, g.coordinator.Group, func(now description, err error) {
			g.asking = false
			switch {
			case err == nil:
				w.compare(g.coordinator.Group, g.last, now)
				g.last = now
			case client.IsAny(err, kerr.GroupIDNotFound, kerr.UnsupportedVersion):
				g.incremental = !g.incremental
			default:
				g.coordinator.Note(err)
			}
		})
	}
}

// compare emits what lies between two descriptions. Other members or another epoch show a rebalance that began and
// ended between them.
func (w *Groups) compare(name string, before, now description) {
	cause := "its coordinator says so"
	for _, m := range now.members {
		if !slices.Contains(before.members, m) {
			cause = fmt.Sprintf("%s joined", m.clientID)
		}
	}
	for _, m := range before.members {
		if !slices.Contains(now.members, m) {
			cause = fmt.Sprintf("%s is gone", m.clientID)
			w.emit(event.MemberRemoved{Group: name, Member: m.id, ClientID: m.clientID, Reason: "its coordinator no longer lists it"})
		}
	}
	began := !before.rebalancing && (now.rebalancing || now.epoch != before.epoch || !slices.Equal(before.members, now.members))
	if began {
		w.emit(event.GroupRebalancing{Group: name, Generation: before.epoch, Cause: cause})
	}
	if (began || before.rebalancing) && !now.rebalancing {
		w.emit(event.GroupRebalanced{Group: name, Generation: now.epoch, Members: len(now.members)})
	}
}

func newDescription(state string, epoch int32, members []member) description {
	slices.SortFunc(members, func(a, b member) int { return cmp.Compare(a.id, b.id) })
	return description{rebalancing: state != "Stable" && state != "Empty", epoch: epoch, members: members}
}

func describeClassic(n *client.Node, name string, done func(description, error)) {
	client.Ask(n, &kmsg.DescribeGroupsRequest{Groups: []string{name}}, func(resp *kmsg.DescribeGroupsResponse, err error) {
		switch {
		case err != nil:
			done(description{}, err)
		case len(resp.Groups) != 1 || resp.Groups[0].ErrorCode == 0 && resp.Groups[0].State == "Dead":
			done(description{}, kerr.GroupIDNotFound)
		default:
			g := resp.Groups[0]
			var members []member
			for _, m := range g.Members {
				members = append(members, member{m.MemberID, m.ClientID})
			}
			done(newDescription(g.State, 0, members), kerr.ErrorForCode(g.ErrorCode))
		}
	})
}

func describeIncremental(n *client.Node, name string, done func(description, error)) {
	client.Ask(n, &kmsg.ConsumerGroupDescribeRequest{Groups: []string{name}}, func(resp *kmsg.ConsumerGroupDescribeResponse, err error) {
		switch {
		case err != nil:
			done(description{}, err)
		case len(resp.Groups) != 1:
			done(description{}, kerr.GroupIDNotFound)
		default:
			g := resp.Groups[0]
			var members []member
			for _, m := range g.Members {
				members = append(members, member{m.MemberID, m.ClientID})
			}
			done(newDescription(g.State, g.Epoch, members), kerr.ErrorForCode(g.ErrorCode))
		}
	})
}
