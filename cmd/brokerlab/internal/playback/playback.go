// Package playback plays a scenario's faults on a live cluster, while programs from outside are its clients.
package playback

import (
	"context"
	"fmt"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/cluster/loopback"
	"github.com/brokerlab/brokerlab/internal/cluster/schedule"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/live"
	"github.com/brokerlab/brokerlab/scenarios"
)

// recoveryTimeout bounds the wait for the nodes to serve again, which a fault made by hand can put off for ever.
const recoveryTimeout = time.Minute

// Player plays one scenario once: New, then Prepare, then Play, then Close.
type Player struct {
	scenario *scenarios.Scenario
	log      func(text string)
	// machine gives the schedule its turns. It cannot have the director's, since Inject waits for one of those.
	machine *live.Machine
	cluster *loopback.Cluster
	callers *callers

	// The rest belongs to the machine's turns.
	schedule *schedule.Schedule
	faults   []*fault
	// tookEffect holds the ids of the injections that have done something. One on single requests may meet none.
	tookEffect map[int]bool
}

// Outcome counts a scenario's faults, and those that fired at least once.
type Outcome struct{ Fired, Faults int }

// New takes a scenario from scenarios.LoadLive.
func New(s *scenarios.Scenario, log func(text string)) *Player {
	p := &Player{scenario: s, log: log, machine: live.NewMachine("player", live.Options{}), tookEffect: map[int]bool{}}
	var timings []schedule.Timing
	for _, f := range s.Faults {
		timings = append(timings, schedule.Timing{At: f.At, Every: f.Every, On: f.On, Nth: f.Nth, After: f.After})
		p.faults = append(p.faults, newFault(f, s.Duration))
	}
	p.machine.Start(host.Process{
		Boot:   func(h host.Host) { p.schedule = schedule.New(h, timings) },
		Exited: func(err error) { panic(err) }, // Only a panic in a turn ends it.
	})
	return p
}

// Close frees the player, once Play has returned or if it was never called.
func (p *Player) Close() { p.machine.Close() }

// Record must be given all that the cluster records, from its start.
func (p *Player) Record(entry history.Entry) {
	p.machine.Post(func() {
		switch {
		case entry.Type == history.Event:
			p.schedule.Observe(entry.Event)
		case entry.Type == history.Fault && entry.Fault.Phase == history.Injected:
			p.tookEffect[entry.Fault.ID] = true
		}
	})
}

// Play waits for time 0, plays the faults for the scenario's duration, and undoes them. Time 0 comes after a delay,
// or if that is nil, with the first request from outside to produce or fetch. If ctx ends first, it returns the cause.
func (p *Player) Play(ctx context.Context, delay *time.Duration) (Outcome, error) {
	defer p.callers.stopWatching()
	if err := p.awaitTimeZero(ctx, delay); err != nil {
		return Outcome{}, err
	}
	playing, end := context.WithTimeout(ctx, p.scenario.Duration)
	defer end()
	injector := &injector{Player: p, ctx: playing}
	p.turn(func() { p.schedule.Start(injector.inject) })
	<-playing.Done()
	p.turn(func() { p.schedule.Stop() })
	injector.errands.Wait()
	if ctx.Err() != nil {
		p.announce("cut short")
		return Outcome{}, context.Cause(ctx)
	}
	p.announce("%v is over: undoing its faults", p.scenario.Duration)
	injector.undoAll()
	outcome := p.account()
	p.awaitRecovery(ctx)
	return outcome, context.Cause(ctx)
}

func (p *Player) awaitTimeZero(ctx context.Context, delay *time.Duration) error {
	var traffic <-chan string
	var due <-chan time.Time
	if delay == nil {
		traffic = p.callers.firstTraffic
		p.say("waiting for a client to produce or fetch, which is time 0")
	} else {
		due = time.After(*delay)
		p.say("time 0 is in %v", *delay)
	}
	select {
	case what := <-traffic:
		p.announce("time 0, at %s; playing for %v", what, p.scenario.Duration)
	case <-due:
		p.announce("time 0; playing for %v", p.scenario.Duration)
	case <-ctx.Done():
		p.say("cut short before time 0: no fault was played")
		return context.Cause(ctx)
	}
	return nil
}

// account says which faults never fired, and why.
func (p *Player) account() (outcome Outcome) {
	p.turn(func() {
		outcome.Faults = len(p.faults)
		for i, f := range p.faults {
			if f.fired(p.tookEffect) {
				outcome.Fired++
			} else {
				p.announce("faults.%d never fired: %s: %s", i, f.request, f.obstacle)
			}
		}
	})
	return outcome
}

func (p *Player) awaitRecovery(ctx context.Context) {
	limited, cancel := context.WithTimeout(ctx, recoveryTimeout)
	defer cancel()
	if err := p.cluster.WaitForReady(limited); err == nil {
		p.announce("every node serves, and will until the cluster is stopped")
	} else if ctx.Err() == nil {
		p.announce("the cluster has not recovered: %v", err)
	}
}

// turn runs fn as a turn of the machine, and waits for it.
func (p *Player) turn(fn func()) {
	done := make(chan struct{})
	p.machine.Post(func() {
		fn()
		close(done)
	})
	<-done
}

// say logs a line, and returns it.
func (p *Player) say(format string, args ...any) string {
	text := fmt.Sprintf("scenario %s: %s", p.scenario.Name, fmt.Sprintf(format, args...))
	p.log(text)
	return text
}

// announce logs a line, and puts it in the timeline.
func (p *Player) announce(format string, args ...any) {
	p.cluster.Timeline().AddFault(p.say(format, args...))
}
