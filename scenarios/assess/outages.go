package assess

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/figure"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// outage is one of the standard outages, fitted to a cluster.
type outage struct {
	name, slug, description string
	beyondOneFailure        bool
	duration                time.Duration
	// variants holds the faults of each way to play it, such as one for each of some leaders.
	variants [][]scenarios.Fault
	// lost lists the brokers that are gone for most of it, where a better placement could make up for that.
	lost       []int32
	mayOverrun bool
	runs       []*run
}

const (
	// begin leaves records at stake before a fault, and margin time for what follows a timeout.
	begin  = 2 * time.Second
	margin = 5 * time.Second
	// maxAbsence bounds how long a node is gone, for clients that would wait for ever.
	maxAbsence = 2 * time.Minute
	rollDown   = 2 * time.Second
	slowDiskBy = 200 * time.Millisecond
	briefly    = 10 * time.Second
)

// absence is how long a node stays away: until the controller and every client have given up on it. A shorter loss
// would end their wait for them.
func (l layout) absence() time.Duration {
	longest := l.longestOf("broker.session.timeout.ms")
	for _, p := range l.base.Producers {
		longest = max(longest, settings.Producer.Values(p.Config).Millis("request.timeout.ms"))
	}
	for _, c := range spec.Readers(l.base) {
		longest = max(longest, settings.Consumer.Values(c.Config).Millis("request.timeout.ms"))
	}
	return min(longest, maxAbsence) + 2*margin
}

// lagging is long enough for a leader to drop its followers, which it checks for every half of the limit, and to write on alone.
func (l layout) lagging() time.Duration { return l.longestOf("replica.lag.time.max.ms")*3/2 + begin }

func (l layout) rolling() time.Duration {
	return time.Duration(l.nodes.Brokers) * (rollDown + l.base.Cluster.LongestStart() + begin)
}

func (l layout) longest() time.Duration {
	return begin + max(l.absence(), l.lagging()+l.longestOf("broker.session.timeout.ms")+margin, l.rolling()) + margin
}

func do(at time.Duration, verb string, lasts time.Duration, who ...string) scenarios.Fault {
	return scenarios.Fault{At: at, Verb: verb, Who: who, For: lasts}
}

func newOutage(name, description string, variants ...[]scenarios.Fault) *outage {
	o := &outage{name: name, slug: scenarios.FolderName(&scenarios.Scenario{Name: strings.ReplaceAll(name, " ", "-")}), description: description, variants: variants}
	for _, f := range slices.Concat(variants...) {
		o.duration = max(o.duration, f.At+f.For+begin)
	}
	return o
}

func (l layout) outages() []*outage {
	healthy := newOutage("no failure", "Nothing goes wrong.", nil)
	healthy.duration = briefly
	all := slices.Concat([]*outage{healthy}, l.losses(), []*outage{l.roll()}, l.leaderTroubles(), l.beyondOneFailure())
	taken := map[string]bool{}
	for i, o := range all {
		if taken[strings.ToLower(o.slug)] { // Zones can differ only in what a file's name cannot hold.
			o.slug += fmt.Sprint("-", i)
		}
		taken[strings.ToLower(o.slug)] = true
	}
	return all
}

func (l layout) losses() (all []*outage) {
	absence := l.absence()
	lose := func(name, subject string, lost []int32, who ...string) *outage {
		o := newOutage(name, fmt.Sprintf("%s power for %s.", subject, figure.Duration(absence)), []scenarios.Fault{do(begin, fault.PowerLoss, absence, who...)})
		o.lost, all = lost, append(all, o)
		return o
	}
	for _, set := range l.alikeBrokers() {
		name := fault.BrokerName(set[0])
		if o := lose("loss of "+name, name+" loses", set[:1], name); len(set) > 1 {
			o.description += fmt.Sprintf(" It stands for the brokers %s, which are alike.", fault.Spell(set))
		}
	}
	zones := l.serverZones()
	for _, zone := range zones.Names {
		if len(zones.Names) == 1 && l.nodes.Brokers > 1 {
			break // Its loss is the power loss everywhere.
		}
		lost := slices.DeleteFunc(l.nodes.BrokerIDs(), func(id int32) bool { return l.zoneOf(id) != zone })
		lose("loss of zone "+zone, "The brokers and controllers of zone "+zone+" lose", lost, zones.Nodes[zone]...)
	}
	lose("loss of the controller", "The active controller loses", nil, "active-controller")
	return all
}

func (l layout) roll() *outage {
	f := do(begin, fault.Roll, 0, "brokers")
	f.Down = rollDown
	o := newOutage("rolling restart", "The brokers restart in turn, each once the last is in sync again.", []scenarios.Fault{f})
	o.duration, o.mayOverrun = begin+l.rolling()+margin, true
	return o
}

func (l layout) leaderTroubles() []*outage {
	var cutOff, slowDisk, alone [][]scenarios.Fault
	var names []string
	lagging, session := l.lagging(), l.longestOf("broker.session.timeout.ms")
	for _, id := range l.leaders() {
		leader := fault.BrokerName(id)
		cut, slow := do(begin, fault.Isolate, l.absence(), leader), do(begin, fault.DiskSlow, 2*briefly, leader)
		cut.From, slow.By = []string{"brokers", "controllers"}, slowDiskBy
		held := do(begin, fault.Delay, lagging+time.Second, "brokers")
		held.From, held.OneWay, held.API, held.By = []string{leader}, true, "Fetch", lagging+time.Second
		names, cutOff, slowDisk = append(names, leader), append(cutOff, []scenarios.Fault{cut}), append(slowDisk, []scenarios.Fault{slow})
		alone = append(alone, []scenarios.Fault{held, do(begin+lagging, fault.PowerLoss, session+margin, leader)})
	}
	who := strings.Join(names, ", or else ")
	all := []*outage{newOutage("slow disk", fmt.Sprintf("Each operation on the disk of %s takes %s longer.", who, figure.Duration(slowDiskBy)), slowDisk...)}
	if l.nodes.Brokers == 1 {
		return all
	}
	return slices.Concat([]*outage{
		newOutage("cut-off leader", fmt.Sprintf("Clients still reach %s, and for %s no other node does.", who, figure.Duration(l.absence())), cutOff...),
	}, all, []*outage{
		newOutage("leader dies after followers lag",
			fmt.Sprintf("For %s no follower can fetch from %s. That leader then loses power.", figure.Duration(lagging), who), alone...),
	})
}

func (l layout) beyondOneFailure() (all []*outage) {
	if l.nodes.Brokers > 1 {
		pair, absence := l.closestPair(), l.absence()
		restarting, dying := fault.BrokerName(pair[0]), fault.BrokerName(pair[1])
		o := newOutage("death during a restart", fmt.Sprintf("While a rolling restart has %s down, %s loses power for %s.", restarting, dying, figure.Duration(absence)),
			[]scenarios.Fault{do(begin, fault.Stop, 2*briefly, restarting), do(begin+margin, fault.PowerLoss, absence, dying)})
		all = append(all, o)
	}
	all = append(all, newOutage("power loss everywhere", fmt.Sprintf("Every broker and controller loses power for %s.", figure.Duration(briefly)),
		[]scenarios.Fault{do(begin, fault.PowerLoss, briefly, "brokers", "controllers")}))
	for _, o := range all {
		o.beyondOneFailure = true
	}
	return all
}
