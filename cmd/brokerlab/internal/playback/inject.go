package playback

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/cluster/loopback"
	"github.com/brokerlab/brokerlab/scenarios"
)

// fault is one of the scenario's, and what has come of it.
type fault struct {
	request loopback.Request
	// ids are those of its injections.
	ids []int
	// obstacle is why it has not fired, if it has not.
	obstacle string
	// waits is set while it is due and means nobody.
	waits bool
}

// newFault leaves For to the cluster, so that its list of faults shows when each will end.
func newFault(f scenarios.Fault, duration time.Duration) *fault {
	obstacle := fmt.Sprintf("it was due at %v, and the duration is %v", cmp.Or(f.At, f.Every), duration)
	if f.On != "" {
		obstacle = fmt.Sprintf("event number %d of the kind %s did not come in time", cmp.Or(f.Nth, 1), f.On)
	}
	return &fault{obstacle: obstacle, request: loopback.Request{
		Verb: f.Verb, Who: f.Who, From: f.From, Sides: f.Sides, OneWay: f.OneWay, By: f.By, For: f.For,
		API: f.API, Count: f.Count, To: f.To, NoWait: true,
	}}
}

func (f *fault) fired(tookEffect map[int]bool) bool {
	return slices.ContainsFunc(f.ids, func(id int) bool { return tookEffect[id] })
}

// injector brings about the faults that the schedule finds due.
type injector struct {
	*Player
	// ctx ends with the scenario.
	ctx context.Context
	// errands are the injections that wait for the cluster's answers, and so must not hold up the others.
	errands sync.WaitGroup
}

func (j *injector) inject(index int, done func(undo func(), err error)) {
	f := j.faults[index]
	finish := func(injected loopback.Injected, err error) {
		j.note(index, injected, err)
		done(nil, err) // The schedule was given no For, so it undoes nothing.
	}
	if err := j.callers.checkPresent(f.request); err != nil {
		finish(loopback.Injected{}, err)
		return
	}
	if !f.request.IsErrand() {
		finish(j.cluster.Inject(j.ctx, f.request))
		return
	}
	if !f.waits {
		f.obstacle = "the cluster did not carry it out in time"
	}
	j.errands.Go(func() {
		injected, err := j.cluster.Inject(j.ctx, f.request)
		j.machine.Post(func() { finish(injected, err) })
	})
}

func (j *injector) note(index int, injected loopback.Injected, err error) {
	f := j.faults[index]
	waited := f.waits
	f.waits = errors.Is(err, cluster.ErrNobody)
	switch {
	case err == nil:
		f.ids, f.obstacle = append(f.ids, injected.ID), "it met no such request"
	case j.ctx.Err() != nil:
	case f.waits:
		if f.obstacle = err.Error(); !waited {
			j.say("faults.%d waits: %s: %v", index, f.request, err)
		}
	default:
		f.obstacle = err.Error()
		j.announce("faults.%d failed: %v", index, err)
	}
}

// undoAll leaves alone the faults that were made by hand.
func (j *injector) undoAll() {
	var ids []int
	j.turn(func() {
		for _, f := range j.faults {
			ids = append(ids, f.ids...)
		}
	})
	for _, standing := range j.cluster.Faults() {
		if slices.Contains(ids, standing.ID) {
			_ = j.cluster.Undo(standing.ID) // It fails only if the fault, or the cluster, has just ended.
		}
	}
}
