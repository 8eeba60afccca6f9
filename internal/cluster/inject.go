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
	f := &firing{fault: fault}
	undo = func() {
		if slices.Contains(c.active, f) {
			c.CheckAgreement()
			c.undo(f)
		}
	}
	if err := c.prepare(f); err != nil {
		return undo, err
	}
	if err := c.inject(f); err != nil {
		f.revert()
		return undo, err
	}
	c.lastFault++
	f.record.ID = c.lastFault
	if !f.plan.verb.Permanent || f.awaitsRequest {
		c.active = append(c.active, f)
	}
	if !f.awaitsRequest {
		c.recordFault(f.record, history.Injected, c.env.Clock())
	}
	return undo, nil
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
