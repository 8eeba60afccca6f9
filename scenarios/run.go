package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/suggest"
	"github.com/brokerlab/brokerlab/scenarios/internal/director"
	"github.com/brokerlab/brokerlab/sim"
)

// Sim is the target that runs a scenario in the simulator.
const Sim = "sim"

// Options says how to run a scenario.
type Options struct {
	// Seed, unless it is 0, takes the place of the scenario's.
	Seed uint64
	// Target is Sim by default.
	Target string
}

// Outcome is a run and its judgement.
type Outcome struct {
	Result  checkers.Result
	History *history.History
	// Reached names the rare paths of the broker that the run took, in alphabetical order.
	Reached []string
}

// CheckTarget refuses a target that Run would.
func CheckTarget(name string) error {
	switch name {
	case Sim:
		return nil
	case "local", "kafka", "external":
		return fmt.Errorf("target %q is not supported by this version; use %s", name, Sim)
	}
	return fmt.Errorf("unknown target %.60q%s", name, suggest.Hint(name, []string{Sim}))
}

// Run plays a scenario and checks its history. A verdict of fail is no error: an error means that the scenario is
// invalid, could not start, or was cancelled. Run does not change s, and any number of runs may go on at once.
func Run(ctx context.Context, s *Scenario, options Options) (Outcome, error) {
	began := time.Now()
	if err := CheckTarget(cmp.Or(options.Target, Sim)); err != nil {
		return Outcome{}, err
	}
	if err := Validate(s); err != nil {
		return Outcome{}, err
	}
	seeded := *s
	seeded.Seed = cmp.Or(options.Seed, s.Seed)
	world := sim.NewWorld(simOptions(seeded))
	h, err := simulate(ctx, world, seeded)
	if err != nil {
		return Outcome{}, err
	}
	traceHash, simulated := world.TraceHash(), world.Now()
	result := checkers.Check(h)
	result.TraceHash, result.SimulatedSeconds, result.WallSeconds = traceHash, simulated.Seconds(), time.Since(began).Seconds()
	return Outcome{Result: result, History: h, Reached: world.Reached()}, nil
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

func simulate(ctx context.Context, world *sim.World, s Scenario) (h *history.History, err error) {
	defer world.Close()
	director.Start(s, director.World{
		Target: Sim, Machine: world.Machine, Network: world.Network(), Clock: world.Now, Simulated: true,
	}, func(played *history.History, failure error) { h, err = played, failure })
	for ended := func() bool { return h != nil || err != nil || ctx.Err() != nil }; !ended(); {
		world.RunUntil(ended, time.Hour)
	}
	return h, cmp.Or(err, ctx.Err())
}
