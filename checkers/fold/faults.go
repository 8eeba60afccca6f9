package fold

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// Fault is one firing of a fault, from all of its phases. Its Phase is Injected or NeverFired.
type Fault struct {
	*history.FaultRecord
	// Entry is the first that told of it.
	Entry *history.Line
	// From and Until bound the time for which it acted. Until is Never for one that was left in force.
	From, Until time.Duration
	Undone      bool
}

// Fired reports whether it was injected.
func (f *Fault) Fired() bool { return f.Phase == history.Injected }

// Overlaps reports whether it acted at some time between two.
func (f *Fault) Overlaps(from, to time.Duration) bool {
	return f.Fired() && f.From <= to && from <= f.Until
}

// Brokers lists the ids of those among its nodes.
func (f *Fault) Brokers() (ids []int32) {
	for _, node := range f.Nodes {
		if id, ok := fault.BrokerID(node); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

// faultKey has the verb too, for a history from another program that does not number its faults.
type faultKey struct {
	id   int
	verb string
}

func (a *Account) addFault(e *history.Line) {
	key := faultKey{e.Fault.ID, e.Fault.Verb}
	if e.Fault.Phase == history.Undone {
		if f := a.inForce[key]; f != nil {
			f.Until, f.Undone = min(f.Until, e.Time), true
		}
		return
	}
	f := &Fault{FaultRecord: e.Fault, Entry: e, From: e.Time, Until: Never}
	if f.Traits().Composite { // Its steps say when it acted on each node.
		whole := *e.Fault
		whole.Nodes, f.FaultRecord = nil, &whole
	}
	if a.Faults = append(a.Faults, f); f.Traits().Momentary {
		f.Until = f.From
	}
	if !f.Fired() {
		return
	}
	a.inForce[key], a.fired[f.Verb] = f, append(a.fired[f.Verb], f)
	for _, name := range f.Nodes {
		if f.Traits().Crashes {
			a.Node(name).Crashes.add(e)
			a.crash(name, e)
		}
		switch f.Verb {
		case fault.PowerLoss:
			a.Node(name).PowerLosses.add(e)
		case fault.Wipe:
			a.Node(name).Wipes.add(e)
		case fault.ClockJump:
			a.Node(name).ClockJumps.add(e)
		}
	}
}

// Fired lists the faults of a verb that were injected.
func (a *Account) Fired(verb string) []*Fault { return a.fired[verb] }

// FaultOn is the last fault of a verb that was acting on a node at a time, or nil.
func (a *Account) FaultOn(node, verb string, at time.Duration) *Fault {
	for _, f := range slices.Backward(a.fired[verb]) {
		if f.Overlaps(at, at) && slices.Contains(f.Nodes, node) {
			return f
		}
	}
	return nil
}
