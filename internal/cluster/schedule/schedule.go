// Package schedule decides when a scenario's faults fire and are undone. It is node code: every method must be called
// in a turn of the host that it was given, and every callback comes in one.
package schedule

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/cluster/trigger"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
)

// retryPeriod is how often a fault that means nobody is tried again.
const retryPeriod = 20 * time.Millisecond

// Timing holds the keys of a scenario's fault that say when it fires, and for how long.
type Timing struct {
	At, Every time.Duration
	On        string
	Nth       int
	After     time.Duration
	For       time.Duration
}

// Inject injects the fault that has an index among the timings, and calls done once: at once, or in a later turn.
// After cluster.ErrNobody the fault is tried again. Any other error is the injector's to report.
type Inject func(index int, done func(undo func(), err error))

// Schedule fires faults, and undoes them, between time 0 and the end of the workload.
type Schedule struct {
	host   host.Host
	faults []*scheduled
	namer  trigger.Namer
	// inject is nil before Start and after Stop.
	inject Inject
}

type scheduled struct {
	Timing
	index      int
	eventsSeen int
	// waiting is set while the fault is due, but means nobody or is still being injected.
	waiting bool
	fired   bool
}

// New returns a schedule that has yet to start.
func New(h host.Host, timings []Timing) *Schedule {
	s := &Schedule{host: h}
	for i, timing := range timings {
		s.faults = append(s.faults, &scheduled{Timing: timing, index: i})
	}
	return s
}

// Start makes this moment time 0.
func (s *Schedule) Start(inject Inject) {
	s.inject = inject
	for _, f := range s.faults {
		if f.On == "" {
			s.fireAfter(cmp.Or(f.At, f.Every), f)
		}
	}
}

// Stop returns the indexes of the faults that never fired. It leaves those in force for the caller to heal.
func (s *Schedule) Stop() (neverFired []int) {
	s.inject = nil
	for _, f := range s.faults {
		if !f.fired {
			neverFired = append(neverFired, f.index)
		}
	}
	return neverFired
}

// Observe must be shown every event, those before time 0 too.
func (s *Schedule) Observe(e event.Event) {
	names := s.namer.NamesOf(e)
	if s.inject == nil {
		return
	}
	for _, f := range s.faults {
		if slices.Contains(names, f.On) {
			if f.eventsSeen++; f.eventsSeen == cmp.Or(f.Nth, 1) {
				s.fireAfter(f.After, f)
			}
		}
	}
}

// after runs fn unless the workload has ended by then.
func (s *Schedule) after(d time.Duration, fn func()) {
	s.host.After(d, func() {
		if s.inject != nil {
			fn()
		}
	})
}

func (s *Schedule) fireAfter(d time.Duration, f *scheduled) {
	s.after(d, func() {
		if f.Every > 0 {
			s.fireAfter(f.Every, f)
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
	f.waiting = true
	s.inject(f.index, func(undo func(), err error) {
		f.waiting = errors.Is(err, cluster.ErrNobody)
		switch {
		case f.waiting:
			s.after(retryPeriod, func() { s.try(f) })
		case err == nil:
			f.fired = true
			if f.For > 0 {
				s.after(f.For, undo)
			}
		}
	})
}
