package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/suggest"
	"github.com/brokerlab/brokerlab/scenarios/internal/director"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
	"github.com/brokerlab/brokerlab/scenarios/internal/trace"
	"github.com/brokerlab/brokerlab/sim"
)

// The targets that a scenario can run on.
const (
	// Sim is the simulator.
	Sim = "sim"
	// Local is brokerlab processes on loopback.
	Local = "local"
	// Kafka is Apache Kafka processes on loopback.
	Kafka = "kafka"
	// External is a cluster that the user runs.
	External = "external"
)

// Options says how to run a scenario.
type Options struct {
	// Seed, unless it is 0, takes the place of the scenario's.
	Seed uint64
	// Target is Sim by default.
	Target string
	// Trace, unless it is nil, has the run printed as it goes. Only Sim can do that.
	Trace *Trace
	// Binary is the brokerlab program that Local runs. By default it is the running program.
	Binary string
	// KafkaHome is the release folder, or the folder of jars, that Kafka runs from.
	KafkaHome string
	// LogDir is where Local and Kafka keep each node's log, as NAME.log. If it is empty, no log is kept.
	LogDir string
	// External is the cluster of the target of that name.
	External ExternalCluster
}

// ExternalCluster is a cluster that the user runs, and the user's ways to act on it.
type ExternalCluster struct {
	Bootstrap []string
	// TopicPrefix, "brokerlab-" by default, begins the name of every topic and group that a run creates. A random
	// part follows it.
	TopicPrefix string
	// Commands holds the user's command for each VERB and undo-VERB.
	Commands map[string]string
	// Notes, unless it is nil, is told what the run does otherwise than the scenario says, and what it leaves behind.
	Notes io.Writer
}

// Trace says where to print every request, answer, event and fault of a simulated run, and which to leave out.
type Trace = trace.Options

// Outcome is a run and its judgement.
type Outcome struct {
	Result  checkers.Result
	History *history.History
	// Reached names the rare paths of the broker that the run took, in alphabetical order.
	Reached []string
	// Events is how many steps the simulator took: turns, arrivals of packets, and stretches of background jobs.
	Events uint64
}

// CheckTarget refuses a target that Run would.
func CheckTarget(name string) error {
	names := append([]string{Sim}, slices.Sorted(maps.Keys(realTargets))...)
	if slices.Contains(names, name) {
		return nil
	}
	return fmt.Errorf("unknown target %.60q%s", name, suggest.Hint(name, names))
}

// CanInject says why Run would refuse a valid scenario: it names the faults, triggers and options that the target
// cannot honour. It starts nothing.
func CanInject(s *Scenario, options Options) error {
	target, isReal := realTargets[options.Target]
	switch {
	case !isReal:
		return CheckTarget(cmp.Or(options.Target, Sim))
	case options.Trace != nil:
		return fmt.Errorf("target %s cannot print a trace; only %s can", options.Target, Sim)
	}
	return target.check(s, options)
}

// Run plays a scenario and checks its history. A verdict of fail is no error: an error means that the scenario is
// invalid, could not start, or was cancelled. Run does not change s, and any number of runs may go on at once.
func Run(ctx context.Context, s *Scenario, options Options) (Outcome, error) {
	began := time.Now()
	if err := Validate(s); err != nil {
		return Outcome{}, err
	}
	if err := CanInject(s, options); err != nil {
		return Outcome{}, err
	}
	seeded := *s
	seeded.Seed = cmp.Or(options.Seed, s.Seed)
	if target, isReal := realTargets[options.Target]; isReal {
		h, err := target.play(ctx, seeded, options)
		if err != nil {
			return Outcome{}, err
		}
		h.Header.Notice = target.notice(seeded)
		result := checkers.Check(h)
		result.WallSeconds = time.Since(began).Seconds()
		return Outcome{Result: result, History: h}, nil
	}
	world, h, err := simulateTraced(ctx, seeded, options.Trace)
	if err != nil {
		return Outcome{}, err
	}
	h.Header.Notice = spec.Notice(seeded)
	traceHash, simulated := world.TraceHash(), world.Now()
	result := checkers.Check(h)
	result.TraceHash, result.SimulatedSeconds, result.WallSeconds = traceHash, simulated.Seconds(), time.Since(began).Seconds()
	return Outcome{Result: result, History: h, Reached: world.Reached(), Events: world.Steps()}, nil
}

func simOptions(s Scenario) sim.Options {
	options := sim.Options{
		Seed: s.Seed, Latency: s.Network.Latency, BitsPerSecond: int64(s.Network.Bandwidth), WritebackAfter: s.Disk.Writeback,
	}
	if s.Network.Jitter != nil {
		options.Jitter = max(*s.Network.Jitter, time.Nanosecond) // which to the simulator means none
	}
	return options
}

func simulateTraced(ctx context.Context, s Scenario, wanted *Trace) (world *sim.World, h *history.History, err error) {
	options, stage := simOptions(s), director.World{Target: Sim, Simulated: true}
	if wanted != nil {
		tracer, refused := trace.New(*wanted)
		if refused != nil {
			return nil, nil, refused
		}
		defer func() { err = cmp.Or(err, tracer.Close()) }()
		options.OnFrame = func(f sim.Frame) { tracer.Frame(world.Now(), f) }
		stage.Observe, stage.Began = tracer.Entry, tracer.Began
	}
	world = sim.NewWorld(options)
	stage.Machine, stage.Network, stage.Clock = world.Machine, world.Network(), world.Now
	h, err = simulate(ctx, world, stage, s)
	return world, h, err
}

func simulate(ctx context.Context, world *sim.World, stage director.World, s Scenario) (h *history.History, err error) {
	defer world.Close()
	director.Start(s, stage, func(played *history.History, failure error) { h, err = played, failure })
	for ended := func() bool { return h != nil || err != nil || ctx.Err() != nil }; !ended(); {
		world.RunUntil(ended, time.Hour)
	}
	return h, cmp.Or(err, ctx.Err())
}
