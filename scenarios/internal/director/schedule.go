package director

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
	"github.com/brokerlab/brokerlab/scenarios/internal/trigger"
)

// schedule fires a scenario's faults, and undoes them, between time 0 and the end of the workload.
type schedule struct {
	host   host.Host
	faults []*scheduled
	namer  trigger.Namer
	// cluster is nil before start and after stop.
	cluster *cluster.Cluster
}

type scheduled struct {
	spec.Fault
	eventsSeen int
	// waiting is set while the fault is due, but means nobody.
	waiting bool
	fired   bool
}

func newSchedule(h host.Host, faults []spec.Fault) *schedule {
	s := &schedule{host: h}
	for _, f := range faults {
		s.faults = append(s.faults, &scheduled{Fault: f})
	}
	return s
}

func (s *schedule) start(c *cluster.Cluster) {
	s.cluster = c
	for _, f := range s.faults {
		if f.On == "" {
			s.fireAfter(cmp.Or(f.At, f.Every), f)
		}
	}
}

// stop records the faults that never fired. It leaves those in force for the cluster to heal.
func (s *schedule) stop() {
	c := s.cluster
	s.cluster = nil
	for _, f := range s.faults {
		if !f.fired {
			c.NeverFired(spec.Action(f.Fault))
		}
	}
}

// observe must be shown every event, those before time 0 too.
func (s *schedule) observe(e event.Event) {
	names := s.namer.NamesOf(e)
	if s.cluster == nil {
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
func (s *schedule) after(d time.Duration, fn func()) {
	s.host.After(d, func() {
		if s.cluster != nil {
			fn()
		}
	})
}

func (s *schedule) fireAfter(d time.Duration, f *scheduled) {
	s.after(d, func() {
		if f.Every > 0 {
			s.fireAfter(f.Every, f)
		}
		// A turn later, so that what is undone at this same moment goes first.
		s.after(0, func() {
			if !f.waiting {
				s.inject(f)
			}
		})
	})
}

func (s *schedule) inject(f *scheduled) {
	undo, err := s.cluster.Inject(spec.Action(f.Fault))
	f.waiting = errors.Is(err, cluster.ErrNobody)
	switch {
	case f.waiting:
		s.after(checkPeriod, func() { s.inject(f) })
	case err != nil:
		s.host.Exit(err)
	default:
		f.fired = true
		if f.For > 0 {
			s.after(f.For, undo)
		}
	}
}
