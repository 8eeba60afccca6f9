package scenarios

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/brokerlab/brokerlab/cluster"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster/simulated"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/scenarios/internal/director"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
	"github.com/brokerlab/brokerlab/scenarios/internal/trace"
	"github.com/brokerlab/brokerlab/sim"
)

// ErrTraceFilter is the cause of Run's error if a Trace ends before it begins, or names a node that the run lacks.
var ErrTraceFilter = trace.ErrFilter

func simOptions(s Scenario) sim.Options {
	all := simLink(s.Network.WithinZones())
	options := sim.Options{Seed: s.Seed, Latency: all.Latency, Jitter: all.Jitter, BitsPerSecond: all.BitsPerSecond, WritebackAfter: s.Disk.Writeback}
	_, _, options.RequestTime = s.Cluster.Costs()
	if s.Network.BetweenZones != (Link{}) {
		nodes := spec.ClusterSpec(s)
		options.Link = func(from, to string) (own sim.Link) {
			if cluster.Crosses(nodes.ZoneOf(from), nodes.ZoneOf(to)) {
				own = simLink(s.Network.BetweenZones)
			}
			return own
		}
	}
	return options
}

func simLink(l Link) sim.Link {
	link := sim.Link{Latency: l.Latency, BitsPerSecond: int64(l.Bandwidth)}
	if l.Jitter != nil {
		link.Jitter = max(*l.Jitter, time.Nanosecond) // which to the simulator means none
	}
	return link
}

func simulate(ctx context.Context, s Scenario, wanted Options) (outcome Outcome, err error) {
	var world *sim.World
	s.Cluster = s.Cluster.WithKafkasCosts(s.Seed)
	options, hooks := simOptions(s), director.Hooks{}
	if wanted.Trace != nil {
		tracer, refused := trace.New(*wanted.Trace)
		if refused != nil {
			return outcome, refused
		}
		defer func() { err = cmp.Or(err, tracer.Close()) }()
		options.OnFrame = func(f sim.Frame) { tracer.Frame(world.Now(), f) }
		hooks = director.Hooks{Observe: tracer.Entry, Began: tracer.Began}
	}
	var endService func() error
	if hooks.Service, endService, err = wanted.Program.prepare(ctx); err != nil {
		return outcome, err
	}
	defer func() { err = errors.Join(err, endService()) }()
	world = sim.NewWorld(options)
	outcome.History, err = playSimulation(ctx, s, world, hooks)
	outcome.Result = checkers.Result{TraceHash: world.TraceHash(), SimulatedSeconds: world.Now().Seconds()}
	outcome.Reached, outcome.Events = world.Reached(), world.Steps()
	return outcome, err
}

func playSimulation(ctx context.Context, s Scenario, world *sim.World, hooks director.Hooks) (h *history.History, err error) {
	play := director.Start(s, simulated.New(world, spec.ClusterSpec(spec.WithDefaults(s)).Security), hooks, func(played *history.History, failure error) { h, err = played, failure })
	defer play.Release()
	defer world.Close()
	maxSteps := uint64(cmp.Or(s.MaxSteps, math.MaxInt))
	for ended := func() bool { return h != nil || err != nil || ctx.Err() != nil || world.Steps() >= maxSteps }; !ended(); {
		world.RunUntil(ended, time.Hour)
	}
	if err = cmp.Or(err, ctx.Err()); h == nil && err == nil {
		h = play.CutOff(event.StepsExhausted{Steps: s.MaxSteps})
	}
	return h, err
}
