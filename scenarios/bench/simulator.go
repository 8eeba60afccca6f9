package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/scenarios"
)

const simulatorMethod = "The built-in scenario steady runs in this process, from boot to verdict, on one core. " +
	"The peer is franz-go on kfake under testing/synctest, with the same brokers, partitions, records and linger, " +
	"also on one core, where it is fastest. It replicates nothing, and checks only that each record arrives once and in order. " +
	"Both get the garbage collector's setting that explore and sweep use. " +
	"The two take turns, and neither's time includes starting a process. An event is a node's turn, a packet's arrival or a " +
	"stretch of a background job. Explore runs the same seeds in each round, on every core. " +
	"The checkers take turns on ten short histories of steady, whose mean counts, and on one that is ten times as long, " +
	"each time after a garbage collection. Their memory is all that they allocate."

const (
	simulatorName = "brokerlab"
	kfakeName     = "franz-go on kfake"
	// runsPerRound gives more samples to the measurements that take under a second.
	runsPerRound = 3
)

func simulatorSuite(ctx context.Context, s *session) (Suite, []Target, error) {
	suite := Suite{Method: simulatorMethod}
	var targets []Target
	for _, measure := range []func(context.Context, *session) ([]Case, []Target, error){measureSteady, measureExplore, measureCheckers} {
		cases, judged, err := measure(ctx, s)
		if err != nil {
			return suite, targets, err
		}
		suite.Cases, targets = append(suite.Cases, cases...), append(targets, judged...)
	}
	return suite, targets, nil
}

// simulation is one run of the load. Its JSON is what the peer prints.
type simulation struct {
	Records          int     `json:"records"`
	SimulatedSeconds float64 `json:"simulated_seconds"`
	WallSeconds      float64 `json:"wall_seconds"`
	events           uint64
}

func measureSteady(ctx context.Context, s *session) ([]Case, []Target, error) {
	s.progress("steady")
	steady, err := scenarios.BuiltIn("steady")
	if err != nil {
		return nil, nil, err
	}
	topic, producer := steady.Topics[0], steady.Producers[0]
	records := int(steady.Duration.Seconds() * producer.Rate)
	contenders := []string{simulatorName}
	if s.Kfake != "" {
		contenders = append(contenders, kfakeName)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer scenarios.FavourSpeed()()
	seed := uint64(0)
	runs, err := alternate(ctx, s.Rounds*runsPerRound, contenders, func(name string) (run simulation, err error) {
		if name == kfakeName {
			run, err = simulateOnKfake(ctx, s.Kfake, steady)
		} else {
			seed++
			run, err = simulate(ctx, steady, seed)
		}
		if err == nil && run.Records != records {
			err = fmt.Errorf("%s delivered %d records, not %d", name, run.Records, records)
		}
		return run, err
	})
	if err != nil {
		return nil, nil, err
	}
	measured := Case{Name: "steady", Settings: []Setting{
		{"duration", steady.Duration.String()}, {"brokers", fmt.Sprint(steady.Cluster.Brokers)},
		{"partitions", fmt.Sprint(topic.Partitions)}, {"records a second", fmt.Sprint(producer.Rate)},
		{"record bytes", fmt.Sprint(producer.Size)}, {"keys", fmt.Sprint(producer.Keys)}, {"cores", "1"},
	}}
	for i, name := range contenders {
		speed := figureOf("speed", "simulated s/s", runs[i], func(r simulation) float64 { return r.SimulatedSeconds / r.WallSeconds })
		measured.Entries = append(measured.Entries, Entry{Contender: name, Figures: []Figure{speed}})
	}
	ours := &measured.Entries[0]
	ours.Figures = append(ours.Figures, figureOf("events", "events/s", runs[0], func(r simulation) float64 { return float64(r.events) / r.WallSeconds }))
	if s.Kfake == "" {
		return []Case{measured}, nil, nil
	}
	return []Case{measured}, []Target{atLeast("Simulator on steady, checks included", "at least 4 times as fast as "+kfakeName,
		ratio(ours.Figures[0], measured.Entries[1].Figures[0]), 4)}, nil
}

func simulate(ctx context.Context, scenario *scenarios.Scenario, seed uint64) (simulation, error) {
	runtime.GC()
	outcome, err := runToPass(ctx, scenario, seed)
	result := outcome.Result
	return simulation{result.Records.Consumed, result.SimulatedSeconds, result.WallSeconds, outcome.Events}, err
}

func runToPass(ctx context.Context, scenario *scenarios.Scenario, seed uint64) (scenarios.Outcome, error) {
	outcome, err := scenarios.Run(ctx, scenario, scenarios.Options{Seed: seed})
	if err == nil && outcome.Result.Verdict != checkers.Pass {
		err = fmt.Errorf("%s with seed %d did not pass: %v", scenario.Name, seed, outcome.Result.Reasons)
	}
	return outcome, err
}

func simulateOnKfake(ctx context.Context, binary string, scenario *scenarios.Scenario) (simulation, error) {
	producer := scenario.Producers[0]
	command := exec.CommandContext(ctx, binary,
		fmt.Sprint("-duration=", scenario.Duration), fmt.Sprint("-brokers=", scenario.Cluster.Brokers),
		fmt.Sprint("-partitions=", scenario.Topics[0].Partitions), fmt.Sprint("-rate=", producer.Rate),
		fmt.Sprint("-size=", producer.Size), fmt.Sprint("-keys=", producer.Keys), fmt.Sprint("-test.timeout=", time.Minute))
	gcPercent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(gcPercent)
	command.Env = append(os.Environ(), "GOMAXPROCS=1", fmt.Sprint("GOGC=", gcPercent[0].Value.Uint64()))
	output, err := command.CombinedOutput()
	var run simulation
	if err == nil {
		err = json.NewDecoder(bytes.NewReader(output)).Decode(&run)
	}
	if err != nil {
		return run, fmt.Errorf("the kfake peer %s failed: %w; it printed %.500q", binary, err, output)
	}
	return run, nil
}

func measureExplore(ctx context.Context, s *session) ([]Case, []Target, error) {
	s.progress("explore")
	options := scenarios.ExploreOptions{From: 1, Seeds: 300}
	if s.Quick {
		options.Seeds = 30
	}
	defer scenarios.FavourSpeed()()
	var rates []float64
	for range s.Rounds {
		found, err := scenarios.Explore(ctx, options)
		switch {
		case err != nil:
			return nil, nil, err
		case found.Interrupted:
			return nil, nil, context.Cause(ctx)
		case len(found.Findings) > 0:
			return nil, nil, fmt.Errorf("explore found %s with seed %d", found.Findings[0].Anomaly.Kind, found.Findings[0].Seed)
		case found.TroubledSeeds > 0:
			return nil, nil, fmt.Errorf("explore could not judge seed %d: %s", found.Troubles[0].Seed, found.Troubles[0].Reason)
		}
		rates = append(rates, float64(found.Seeds)*60/found.WallSeconds)
	}
	return []Case{{
		Name:     "explore",
		Settings: []Setting{{"seeds", fmt.Sprint("1 to ", options.Seeds)}, {"cores", fmt.Sprint(runtime.GOMAXPROCS(0))}},
		Entries:  []Entry{{Contender: simulatorName, Figures: []Figure{figure("seeds", "seeds/min", rates...)}}},
	}}, nil, nil
}
