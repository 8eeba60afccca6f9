package cluster

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/suggest"
)

// Outsiders are the programs that call a cluster without being its nodes. A fault holds them by name, as client(ID) or
// as clients for all of them, and the network asks it about each caller. So it reaches those that connect later, and
// nothing is kept for a client id.

// outsiderOf is the word of the selector client(ID).
const outsiderOf = "client"

// maxClientIDBytes is what a request's header can hold.
const maxClientIDBytes = math.MaxInt16

// OpenNetwork is what Env.Network must also be under Spec.Outsiders. It names each outsider with OutsiderName.
type OpenNetwork interface {
	// CutWhere is Cut for every link that matches, now or later.
	CutWhere(matches func(from, to string) bool) (undo func())
	// DelayWhere is Delay for every link that matches, now or later.
	DelayWhere(matches func(from, to string) bool, by time.Duration) (undo func())
	// Tally counts the connections that match: those open now, and those that open before stop is called.
	Tally(matches func(dialler, listener string) bool) (count func() int, stop func())
	// Callers lists the machines that have ever sent a request, sorted.
	Callers() []string
}

// countConnections has a fault keep count of the connections between two ends, if the network can.
func (c *Cluster) countConnections(f *firing, near, far, apart []string) {
	network, ok := c.env.Network.(OpenNetwork)
	if !ok {
		return
	}
	joins := func(a, b string) bool { return holds(near, a, apart) && holds(far, b, apart) }
	count, stop := network.Tally(func(a, b string) bool { return a != b && (joins(a, b) || joins(b, a)) })
	f.tallies = append(f.tallies, count)
	f.onUndo(stop)
}

// absentClients warns of the client(ID) names in a fault that have never called. They may yet come, or be misspelt.
func (c *Cluster) absentClients(f *firing) string {
	named := filter(slices.Concat(f.record.Nodes, f.record.Others), IsOutsider)
	if len(named) == 0 {
		return ""
	}
	callers := filter(c.env.Network.(OpenNetwork).Callers(), IsOutsider)
	absent := without(named, callers)
	if len(absent) == 0 {
		return ""
	}
	return fmt.Sprintf("%.300s has never called, so the fault will meet it only if it comes%s", strings.Join(absent, ", "), suggest.Hint(absent[0], callers))
}

// OutsiderName is the name of the outsiders that have a client.id.
func OutsiderName(clientID string) string { return outsiderOf + "(" + clientID + ")" }

// IsOutsider reports whether a name is one that OutsiderName gives.
func IsOutsider(name string) bool { return strings.HasPrefix(name, outsiderOf+"(") }

func standsForOutsiders(name string) bool { return name == allClients || IsOutsider(name) }

// outsiderNode stands for outsiders among resolved nodes. It has no machine, so only the verbs on links may get it.
func outsiderNode(name string) *node { return &node{name: name} }

func parseOutsider(clientID string) (selector, error) {
	if clientID == "" || len(clientID) > maxClientIDBytes {
		return selector{}, fmt.Errorf("%[1]s needs a client.id of 1 to %[2]d bytes, as in %[1]s(billing); %[3]q means all of them",
			outsiderOf, maxClientIDBytes, allClients)
	}
	return selector{word: outsiderOf, clientID: clientID}, nil
}

func (s Spec) meansOutsiders(one selector) bool {
	return s.Outsiders && (one.word == allClients || one.word == outsiderOf)
}

func refuseOnOutsiders(verb, who string) error {
	return fmt.Errorf("%s cannot act on %.80s: clients are your own programs, whose processes, disks and clocks the cluster "+
		"does not run; isolate, partition, delay and drop-response act on their connections", verb, who)
}

// holds reports whether names include a machine. The name clients includes every outsider but those that are apart.
func holds(names []string, machine string, apart []string) bool {
	return slices.Contains(names, machine) ||
		IsOutsider(machine) && slices.Contains(names, allClients) && !slices.Contains(apart, machine)
}

// onOutsiderLinks is onLinks for the links that have an outsider at one end.
func (f *firing) onOutsiderLinks(near, far []string, effect linkEffect) {
	reaches := func(outside, inside []string) bool {
		return slices.ContainsFunc(outside, standsForOutsiders) && len(filter(inside, standsForOutsiders)) < len(inside)
	}
	if !reaches(near, far) && !reaches(far, near) {
		return
	}
	oneWay := f.fault.OneWay
	joins := func(a, b string) bool { return holds(near, a, effect.apart) && holds(far, b, effect.apart) }
	f.onUndo(effect.where(func(from, to string) bool {
		return IsOutsider(from) != IsOutsider(to) && (joins(from, to) || !oneWay && joins(to, from))
	}))
}

// linkEffect is what a fault does to a link.
type linkEffect struct {
	between func(from, to string) (undo func())
	where   func(matches func(from, to string) bool) (undo func())
	// apart holds the names that have a side of their own, whichever side clients is on.
	apart []string
}

func (c *Cluster) cutting(apart []string) linkEffect {
	return linkEffect{
		between: c.env.Network.Cut,
		where:   func(matches func(from, to string) bool) func() { return c.env.Network.(OpenNetwork).CutWhere(matches) },
		apart:   apart,
	}
}

func (c *Cluster) delaying(by time.Duration) linkEffect {
	return linkEffect{
		between: func(from, to string) func() { return c.env.Network.Delay(from, to, by) },
		where: func(matches func(from, to string) bool) func() {
			return c.env.Network.(OpenNetwork).DelayWhere(matches, by)
		},
	}
}
