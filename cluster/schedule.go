package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// retryPeriod is how often a fault that means nobody is tried again.
const retryPeriod = 20 * time.Millisecond

// Schedule fires a scenario's faults, between time 0 and the end of its workload.
type Schedule struct {
	cluster *Cluster
	faults  []*scheduled
	trouble func(index int, err error)
	stopped bool
}

type scheduled struct {
	fault.Plan
	index int
	// eventsSeen counts from the fault's At, when listening is set. unwatch ends a watch on the wire.
	eventsSeen int
	listening  bool
	unwatch    func()
	forerunner *firing
	// waiting is set while the fault is due, but means nobody or is still being injected.
	waiting bool
	// firings are those that were put in force, and cancel gives up on the latest, if that is still being injected.
	firings []*firing
	cancel  func(error)
	// obstacle is why its last try failed. accounted means that the history has it as never fired.
	obstacle  error
	accounted bool
}

// Schedule makes this moment time 0. Trouble hears when a fault begins to wait, with ErrNobody, and when one fails.
func (c *Cluster) Schedule(faults []fault.Fault, trouble func(index int, err error)) (*Schedule, error) {
	s, scope := &Schedule{cluster: c, trouble: trouble}, c.scope
	scope.Started = namesOf(c.nodes)
	scope = scope.WithStarted(faults)
	for i, f := range faults {
		plan, err := scope.Parse(f)
		if err == nil {
			err = c.can.Check(plan)
		}
		if err != nil {
			return nil, fmt.Errorf("faults.%d: %w", i, err)
		}
		s.faults = append(s.faults, &scheduled{Plan: plan, index: i, unwatch: func() {}})
	}
	for _, f := range s.faults {
		switch {
		case f.Fault.On == "":
			s.fireAfter(cmp.Or(f.Fault.At, f.Fault.Every), f)
		case f.Fault.At == 0:
			s.listen(f)
		default:
			s.after(f.Fault.At, func() { s.listen(f) })
		}
	}
	c.schedules = append(c.schedules, s)
	return s, nil
}

// arm has a fault by hand wait for its event. Until then it is listed as in force, and undoing it calls it off.
func (c *Cluster) arm(plan fault.Plan) *firing {
	c.lastFault++
	armed := &firing{Plan: plan, record: history.RecordOf(plan), since: c.target.Clock(), armed: true, awaitsRequest: true}
	armed.Fault.For, armed.record.ID, armed.record.Text = 0, c.lastFault, armed.record.Text+", on "+plan.Fault.On
	f := &scheduled{Plan: plan, unwatch: func() {}, forerunner: armed, accounted: true}
	s := &Schedule{cluster: c, faults: []*scheduled{f}, trouble: func(_ int, err error) {
		if !errors.Is(err, ErrNobody) {
			armed.record.Text += ": " + err.Error()
			c.undo(armed)
		}
	}}
	c.active, c.schedules = append(c.active, armed), append(c.schedules, s)
	armed.onUndo(s.halt)
	s.listen(f)
	return armed
}

func (s *Schedule) listen(f *scheduled) {
	if f.listening = true; f.Fault.AwaitsWire() {
		f.unwatch = s.cluster.watchWire(f.Plan, func() { s.count(f) })
	}
}

func (s *Schedule) count(f *scheduled) {
	if f.eventsSeen++; f.eventsSeen == cmp.Or(f.Fault.Nth, 1) {
		f.unwatch()
		s.fireAfter(f.Fault.After, f)
	}
}

// halt has no more faults fire, and gives up on those that are still being injected.
func (s *Schedule) halt() {
	s.stopped, s.cluster.schedules = true, without(s.cluster.schedules, []*Schedule{s})
	for _, f := range s.faults {
		if f.unwatch(); f.cancel != nil && f.waiting {
			f.cancel(ErrEnded)
		}
	}
}

// Stop records the faults that never fired. It leaves those in force for the caller to heal.
func (s *Schedule) Stop() {
	if s.stopped {
		return
	}
	s.halt()
	for _, f := range s.faults {
		if len(f.firings) == 0 && !f.accounted {
			s.cluster.neverFired(&firing{record: history.RecordOf(f.Plan)})
		}
		if f.Verb.Composite && len(f.firings) > 0 && !f.hasFinished() {
			rest := history.RecordOf(f.Plan)
			rest.Text = fmt.Sprintf("the rest of %s, since %s", rest.Text, f.firings[0].unfinished)
			s.cluster.neverFired(&firing{record: rest})
		}
		for _, fired := range f.firings {
			if f.Verb.Composite { // It is to take no further step.
				s.cluster.undo(fired)
			}
		}
	}
}

func (f *scheduled) hasFinished() bool {
	return slices.ContainsFunc(f.firings, func(fired *firing) bool { return fired.unfinished == "" })
}

// UndoAll ends the schedule's faults, and leaves alone those that were made by hand.
func (s *Schedule) UndoAll() {
	for _, f := range s.faults {
		for _, fired := range f.firings {
			s.cluster.Undo(fired.record.ID)
		}
	}
}

// Obstacle says why a fault has had no effect. It is empty if it has had one.
func (s *Schedule) Obstacle(index int) string {
	switch f := s.faults[index]; {
	case len(f.firings) > 0 && !f.hasFinished():
		return f.firings[0].unfinished
	case slices.ContainsFunc(f.firings, func(fired *firing) bool { return fired.tookEffect }):
		return ""
	case len(f.firings) > 0:
		return "it met no such request"
	case f.obstacle != nil:
		return f.obstacle.Error()
	case f.Fault.On != "":
		return fmt.Sprintf("event number %d of the kind %s did not come in time", cmp.Or(f.Fault.Nth, 1), f.Fault.On)
	default:
		return fmt.Sprintf("it was due at %v, after the end", cmp.Or(f.Fault.At, f.Fault.Every))
	}
}

func (s *Schedule) observe(entry *history.Entry, u fold.Update) {
	for _, f := range s.faults {
		if f.listening && awaits(f.Fault, entry, u) {
			s.count(f)
		}
	}
}

// after runs fn unless the workload has ended by then.
func (s *Schedule) after(d time.Duration, fn func()) {
	s.cluster.director.After(d, func() {
		if !s.stopped {
			fn()
		}
	})
}

func (s *Schedule) fireAfter(d time.Duration, f *scheduled) {
	s.after(d, func() {
		if f.Fault.Every > 0 {
			s.fireAfter(f.Fault.Every, f)
		}
		// A turn later, so that what is undone at this same moment goes first.
		s.after(0, func() {
			if !f.waiting {
				s.try(f)
			}
		})
	})
}

func (s *Schedule) try(f *scheduled) {
	fired, waited := &firing{Plan: f.Plan, scheduled: true, forerunner: f.forerunner}, f.waiting
	f.waiting = true
	f.cancel = s.cluster.fire(fired, func(err error) {
		f.waiting, f.obstacle = errors.Is(err, ErrNobody), err
		switch {
		case err == nil:
			f.firings = append(f.firings, fired)
		case s.stopped: // Its request may take effect all the same, so the history needs what was asked.
			f.accounted = true
			s.cluster.neverFired(fired)
		case f.waiting:
			if s.after(retryPeriod, func() { s.try(f) }); !waited {
				s.trouble(f.index, err)
			}
		default:
			s.trouble(f.index, err)
		}
	})
}
