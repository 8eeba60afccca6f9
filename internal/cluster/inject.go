package cluster

import (
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
)

// firing is one injection of a fault.
type firing struct {
	fault Fault
	plan  plan
	// nodes are those that the fault's Who resolved to.
	nodes  []*node
	record history.FaultRecord
	undos  []func()
	since  time.Duration
	// tallies count the connections that a fault on links has met, and requests what one on single requests has.
	tallies  []func() int
	requests int
	// holdsDown is set if the fault keeps its nodes from running.
	holdsDown bool
	// awaitsRequest is set while a fault on single requests has yet to meet one, or an administrator's
	// request has yet to be taken.
	awaitsRequest bool
}

func (f *firing) onUndo(fn func()) { f.undos = append(f.undos, fn) }

// Inject resolves a fault's selectors, injects it and records it. The error is a *FaultError if the fault is
// malformed, and wraps ErrNobody if it has to wait. Calling undo again, or for a permanent fault, does nothing.
//
// A fault on single requests is recorded when it meets its first, and as never fired if it is undone before then.
func (c *Cluster) Inject(fault Fault) (undo func(), err error) {
	injected, err := c.Fire(fault)
	return func() { c.Undo(injected.ID) }, err
}

// Fire is Inject for a caller that undoes faults by their ids.
func (c *Cluster) Fire(fault Fault) (Standing, error) {
	f := &firing{fault: fault}
	if err := c.prepare(f); err != nil {
		return Standing{}, err
	}
	if err := c.inject(f); err != nil {
		f.revert()
		return Standing{}, err
	}
	c.enlist(f)
	if fault.Verb == verbStart && c.env.EndsSpentFaults {
		for _, spent := range filter(c.active, func(other *firing) bool { return other.holdsDown && len(other.upon()) == 0 }) {
			c.undo(spent)
		}
	}
	return c.standing(f), nil
}

// Adopt gives an id and a record to a fault that the caller has brought about. With no undo it is permanent.
func (c *Cluster) Adopt(record history.FaultRecord, undo func()) Standing {
	f := &firing{record: record, plan: plan{verb: Verb{Permanent: undo == nil}}}
	if undo != nil {
		f.onUndo(undo)
	}
	c.enlist(f)
	return c.standing(f)
}

// Undo ends the fault that has an id, and reports whether it was in force.
func (c *Cluster) Undo(id int) bool {
	found := filter(c.active, func(f *firing) bool { return f.record.ID == id })
	for _, f := range found {
		c.CheckAgreement()
		c.undo(f)
	}
	return len(found) > 0
}

func (c *Cluster) enlist(f *firing) {
	c.lastFault++
	f.record.ID, f.since = c.lastFault, c.env.Clock()
	if !f.plan.verb.Permanent || f.awaitsRequest {
		c.active = append(c.active, f)
	}
	if !f.awaitsRequest {
		c.recordFault(f.record, history.Injected, c.env.Clock())
	}
}

func (c *Cluster) prepare(f *firing) (err error) {
	// A node that a later fault may add is no mistake here: it means nobody for now.
	started := slices.Concat(f.fault.Who, f.fault.From, slices.Concat(f.fault.Sides...))
	for _, id := range f.fault.To {
		started = append(started, nodeName(brokerGroup, int(id)))
	}
	scope := Scope{Spec: c.spec, Started: filter(started, c.couldAdd), NoNetwork: c.env.Network == nil && c.spec.Borrowed == nil}
	if f.plan, err = scope.plan(f.fault); err != nil {
		return err
	}
	starting := f.fault.Verb == verbStart
	if starting {
		if err := c.addMissing(f.plan.who); err != nil {
			return err
		}
	}
	if f.nodes, err = c.resolve(f.plan.who, f.fault.Who, starting); err != nil {
		return err
	}
	f.record = history.FaultRecord{Verb: f.fault.Verb, Nodes: namesOf(f.nodes), Text: f.describe()}
	return nil
}

func (c *Cluster) couldAdd(name string) bool {
	group, number, ok := splitName(name)
	_, limit := Scope{Spec: c.spec}.groupSize(group)
	return ok && number <= limit
}

// describe says the fault with the names of its nodes, and what it called them if that was something else.
func (f *firing) describe() string {
	resolved := f.fault
	resolved.Who = namesOf(f.nodes)
	if len(f.plan.who) == 0 || slices.Equal(resolved.Who, f.fault.Who) {
		return f.fault.String()
	}
	resolved.Who = []string{strings.Join(resolved.Who, ", ") + " as " + strings.Join(f.fault.Who, ", ")}
	return resolved.String()
}

func (f *firing) revert() {
	for _, undo := range f.undos {
		undo()
	}
}

func (c *Cluster) undo(f *firing) {
	i := slices.Index(c.active, f)
	if i < 0 {
		return
	}
	c.active = slices.Delete(c.active, i, i+1)
	f.revert()
	phase := history.Undone
	if f.awaitsRequest {
		phase, f.awaitsRequest = history.NeverFired, false
	}
	c.recordFault(f.record, phase, c.env.Clock())
}

// HealAll undoes every fault that can be undone, and restarts the servers that have halted.
func (c *Cluster) HealAll() {
	if len(c.active) > 0 {
		c.CheckAgreement()
	}
	for _, f := range slices.Clone(c.active) {
		c.undo(f)
	}
	for _, n := range c.nodes {
		if !n.isClient() {
			n.boot()
		}
	}
}

// NeverFired records a fault whose time, event or node never came.
func (c *Cluster) NeverFired(fault Fault) {
	c.lastFault++
	record := history.FaultRecord{ID: c.lastFault, Verb: fault.Verb, Text: fault.String()}
	c.recordFault(record, history.NeverFired, c.env.Clock())
}

func (c *Cluster) recordFault(record history.FaultRecord, phase history.Phase, at time.Duration) {
	record.Phase = phase
	c.env.Record(history.Entry{Time: at, Type: history.Fault, Fault: &record})
}
