package fold

import (
	"math"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// Never is the end of what has not ended.
const Never time.Duration = math.MaxInt64

// PollLag is how long after a change a poll is taken to have shown it, where no leader epoch gives the order.
const PollLag = 2 * time.Second

// Account is what happened in one history. It points into the history, which must not change.
type Account struct {
	// Polled says that the events come from asking the cluster, and Lag is how late they can be.
	Polled bool
	Lag    time.Duration
	// Events leaves out repeats. Controllers is those of them that made a new one active, and Changes those that changed a partition.
	Events, Controllers []*history.Line
	Changes             Changes
	// Faults are in order of their injection.
	Faults []*Fault

	partitions table[event.TopicPartition, Partition]
	nodes      table[string, Node]
	groups     table[string, Group]
	state      *State
	groupOf    map[string]string
	inForce    map[faultKey]*Fault
	fired      map[string][]*Fault
	owned      map[string]map[ownerKey]*Ownership
}

// table makes each row when it is first asked for.
type table[Key comparable, Row any] map[Key]*Row

func (t table[Key, Row]) at(key Key) *Row {
	if t[key] == nil {
		t[key] = new(Row)
	}
	return t[key]
}

// Times are moments in order.
type Times []time.Duration

// First is the first that lies in [from, to], or else Never.
func (t Times) First(from, to time.Duration) time.Duration {
	if i, _ := slices.BinarySearch(t, from); i < len(t) && t[i] <= to {
		return t[i]
	}
	return Never
}

// Any reports whether one lies in [from, to].
func (t Times) Any(from, to time.Duration) bool { return t.First(from, to) != Never }

// Node holds when things happened to a broker or a client.
type Node struct {
	// Crashes are the faults that ended it at once, and PowerLosses and Wipes those of them that can lose data.
	Crashes, PowerLosses, Wipes, ClockJumps Times
	// Exits are the times that it ended by itself, and Halts those of them with an error. Starts are when it served.
	Exits, Halts, Starts                Times
	Registrations, UncleanRegistrations Times
	// IsReplica says that it was given a partition at some time.
	IsReplica bool
}

// EndAfter is when the node's process next ended, at a time or later.
func (n *Node) EndAfter(t time.Duration) time.Duration {
	return min(n.Crashes.First(t, Never), n.Exits.First(t, Never))
}

// Of folds a history.
func Of(h *history.History) *Account {
	a := Begin(h.Header)
	for i := range h.Lines {
		a.Add(&h.Lines[i])
	}
	a.Close()
	return a
}

// Begin, then Add for each entry and then Close, is Of for a caller that goes through the entries anyway.
func Begin(header history.Header) *Account {
	a := &Account{
		partitions: table[event.TopicPartition, Partition]{}, nodes: table[string, Node]{}, groups: table[string, Group]{}, state: NewState(),
		groupOf: map[string]string{}, inForce: map[faultKey]*Fault{}, fired: map[string][]*Fault{}, owned: map[string]map[ownerKey]*Ownership{},
	}
	if a.Polled = header.Polled; a.Polled {
		a.Lag = PollLag
	}
	for _, c := range header.Clients {
		a.groupOf[c.Name] = c.Group
	}
	return a
}

// Add takes the next entry. Ownerships are up to date after it, and leaderships only after Close.
func (a *Account) Add(e *history.Line) {
	switch e.Type {
	case history.Fault:
		a.addFault(e)
	case history.Assign:
		a.assign(e)
	case history.Revoke:
		a.revoke(e)
	case history.Event:
		if u := a.state.Apply(new(e.Unpack())); !u.Repeated {
			if a.Events = append(a.Events, e); !u.Superseded {
				a.addEvent(e, u)
			}
		}
	}
}

func (a *Account) addEvent(entry *history.Line, u Update) {
	switch e := entry.Event.(type) {
	case event.ControllerElected:
		a.Controllers = append(a.Controllers, entry)
	case event.PartitionChanged:
		p, change := a.Partition(e.TopicPartition), Change{PartitionChanged: e, At: entry.Time, Entry: entry, Before: u.Before}
		for _, id := range e.Replicas {
			a.Broker(id).IsReplica = true
		}
		if u.Before != nil {
			change.LateJoin = a.state.LateJoin(e.TopicPartition, e.Leader)
			change.Fenced = slices.DeleteFunc(slices.Concat(e.Replicas, u.Before.Replicas), func(id int32) bool { return !a.state.IsFenced(id) })
		}
		p.Changes, a.Changes = append(p.Changes, change), append(a.Changes, change)
	case event.GroupRebalancing:
		a.Group(e.Group).Rebalances.add(entry)
	case event.GroupRebalanced:
		if e.Members == 0 {
			a.Group(e.Group).Emptied.add(entry)
		} else {
			a.Group(e.Group).Settled.add(entry)
		}
	case event.BrokerRegistered:
		if a.Broker(e.Broker).Registrations.add(entry); e.Unclean {
			a.Broker(e.Broker).UncleanRegistrations.add(entry)
		}
	case event.NodeReady:
		a.Broker(e.Node).Starts.add(entry)
	case event.NodeExited:
		if a.Node(entry.Client).Exits.add(entry); e.Error != "" {
			a.Node(entry.Client).Halts.add(entry)
		}
	}
}

func (t *Times) add(e *history.Line) { *t = append(*t, e.Time) }

// Close completes the account.
func (a *Account) Close() {
	a.findLeaderships()
	if !a.Polled {
		return
	}
	// No poll shows a registration, so a broker that served again after a crash or a halt is taken to have registered then.
	for _, n := range a.nodes {
		for _, end := range slices.Concat(n.Crashes, n.Halts) {
			if start := n.Starts.First(end, Never); start != Never {
				n.UncleanRegistrations = append(n.UncleanRegistrations, start)
			}
		}
		slices.Sort(n.UncleanRegistrations)
	}
}

// Partition is empty for one of which nothing is known, as are Group, Node and Broker.
func (a *Account) Partition(tp event.TopicPartition) *Partition { return a.partitions.at(tp) }

// Group is what happened to a consumer group.
func (a *Account) Group(name string) *Group { return a.groups.at(name) }

// Node is what happened to the node of a name.
func (a *Account) Node(name string) *Node { return a.nodes.at(name) }

// Broker is what happened to the broker of an id.
func (a *Account) Broker(id int32) *Node { return a.Node(fault.BrokerName(id)) }

// CountBrokers counts those for which something holds.
func (a *Account) CountBrokers(holds func(*Node) bool) (count int) {
	for name, n := range a.nodes {
		if _, isBroker := fault.BrokerID(name); isBroker && holds(n) {
			count++
		}
	}
	return count
}
