package cluster

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/suggest"
	"github.com/brokerlab/brokerlab/net/wire"
)

// External clients are the programs that call a cluster without being its nodes. A fault holds them by name, as client(ID) or
// as clients for all of them, and the network asks it about each caller. So it reaches those that connect later, and
// nothing is kept for a client id.

// OpenNetwork is what the network of a target with external clients must also be. It names them with fault.ExternalClientName.
type OpenNetwork interface {
	// CutWhere is Cut for every link that matches, now or later.
	CutWhere(matches func(from, to string) bool) (undo func())
	// DelayWhere is Delay for every link that matches, now or later.
	DelayWhere(matches func(from, to string) bool, by time.Duration) (undo func())
	// LoseWhere is Lose for every link that matches, now or later.
	LoseWhere(matches func(from, to string) bool, share float64) (undo func())
	// Tally counts the connections that match: those open now, and those that open before stop is called.
	Tally(matches func(dialler, listener string) bool) (count func() int, stop func())
	// Callers lists the machines that have ever sent a request, sorted.
	Callers() []string
}

// countConnections has a fault keep count of the connections between two ends, if the network can.
func (c *Cluster) countConnections(f *firing, near, far, apart []string) {
	network, ok := c.target.Network().(OpenNetwork)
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
	named := filter(slices.Concat(f.record.Nodes, f.record.Others), fault.IsExternalClient)
	if len(named) == 0 {
		return ""
	}
	callers := c.externalCallers()
	absent := without(named, callers)
	if len(absent) == 0 {
		return ""
	}
	return fmt.Sprintf("%.300s has never called, so the fault will meet it only if it comes%s", strings.Join(absent, ", "), suggest.Hint(absent[0], callers))
}

func standsForExternalClients(name string) bool {
	return name == string(fault.Clients) || fault.IsExternalClient(name)
}

// externalNode stands for external clients among resolved nodes. It has no machine, so only the verbs on links may get it.
func externalNode(s fault.Selector) *node { return &node{Server: Server{Name: s.String()}} }

// checkCalled returns ErrNobody if one end of a fault is only clients that have never called. A scenario waits for them,
// since a mistaken client.id would otherwise pass for a test.
func (c *Cluster) checkCalled(f *firing) error {
	for _, end := range append([][]fault.Selector{f.Who, f.From}, f.Sides...) {
		if len(end) == 0 || slices.ContainsFunc(end, func(s fault.Selector) bool { return s.Kind != fault.ExternalClient }) {
			continue
		}
		switch callers := c.externalCallers(); {
		case len(callers) == 0:
			return fmt.Errorf("%w: no client has called", ErrNobody)
		case !slices.ContainsFunc(end, func(s fault.Selector) bool { return slices.Contains(callers, s.String()) }):
			return fmt.Errorf("%w: no client has called with that client.id; callers include %.500s", ErrNobody, strings.Join(callers, ", "))
		}
	}
	return nil
}

func (c *Cluster) externalCallers() []string {
	return filter(c.target.Network().(OpenNetwork).Callers(), fault.IsExternalClient)
}

// OnFirstTraffic calls fn, once, when an external client first produces or fetches. It says who did what.
func (c *Cluster) OnFirstTraffic(fn func(client, api string)) (stop func()) {
	return c.target.Network().Intercept(host.Interception{
		Count: 1,
		Matches: func(dialler, _ string, request []byte) bool {
			header, ok := wire.PeekRequest(request)
			return ok && fault.IsExternalClient(dialler) && (header.Key == kmsg.Produce.Int16() || header.Key == kmsg.Fetch.Int16())
		},
		Treat: func(dialler, _ string, request []byte) host.Treatment {
			header, _ := wire.PeekRequest(request)
			c.post(func() { fn(dialler, kmsg.NameForKey(header.Key)) })
			return host.Treatment{}
		},
	})
}

// holds reports whether names include a machine. The name clients includes every external client but those that are apart.
func holds(names []string, machine string, apart []string) bool {
	return slices.Contains(names, machine) ||
		fault.IsExternalClient(machine) && slices.Contains(names, string(fault.Clients)) && !slices.Contains(apart, machine)
}

// onExternalLinks is onLinks for the links that have an external client at one end.
func (f *firing) onExternalLinks(near, far []string, effect linkEffect) {
	reaches := func(outside, inside []string) bool {
		return slices.ContainsFunc(outside, standsForExternalClients) && len(filter(inside, standsForExternalClients)) < len(inside)
	}
	if !reaches(near, far) && !reaches(far, near) {
		return
	}
	oneWay := f.Fault.OneWay
	joins := func(a, b string) bool { return holds(near, a, effect.apart) && holds(far, b, effect.apart) }
	f.onUndo(effect.where(func(from, to string) bool {
		return fault.IsExternalClient(from) != fault.IsExternalClient(to) && (joins(from, to) || !oneWay && joins(to, from))
	}))
}

// clientsCutFrom names the external clients whose link with a broker is cut in either direction. It gives clients if that
// holds for every one that no fault names, and otherwise those that it holds for.
func (c *Cluster) clientsCutFrom(n *node) []string {
	isCut := func(client string) bool {
		return n.Broker && slices.ContainsFunc(c.externalCuts, func(matches *func(from, to string) bool) bool {
			return (*matches)(client, n.Name) || (*matches)(n.Name, client)
		})
	}
	var named []string
	for _, f := range c.active {
		named = append(named, filter(slices.Concat(f.record.Nodes, f.record.Others), fault.IsExternalClient)...)
	}
	slices.Sort(named)
	named = slices.Compact(named)
	// Its id is longer than any that is named, so it stands for all the others.
	if other := fault.ExternalClientName("x" + strings.Join(named, "")); isCut(other) {
		return []string{string(fault.Clients)}
	}
	return filter(named, isCut)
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
		between: func(from, to string) func() {
			link, mend := [2]string{from, to}, c.target.Network().Cut(from, to)
			c.cuts[link]++
			return func() {
				c.cuts[link]--
				mend()
			}
		},
		where: func(matches func(from, to string) bool) func() {
			mend := c.target.Network().(OpenNetwork).CutWhere(matches)
			c.externalCuts = append(c.externalCuts, &matches)
			return func() {
				c.externalCuts = without(c.externalCuts, []*func(from, to string) bool{&matches})
				mend()
			}
		},
		apart: apart,
	}
}

func (c *Cluster) delaying(by time.Duration) linkEffect {
	return linkEffect{
		between: func(from, to string) func() { return c.target.Network().Delay(from, to, by) },
		where: func(matches func(from, to string) bool) func() {
			return c.target.Network().(OpenNetwork).DelayWhere(matches, by)
		},
	}
}

func (c *Cluster) losing(share float64) linkEffect {
	return linkEffect{
		between: func(from, to string) func() { return c.target.Network().Lose(from, to, share) },
		where: func(matches func(from, to string) bool) func() {
			return c.target.Network().(OpenNetwork).LoseWhere(matches, share)
		},
	}
}
