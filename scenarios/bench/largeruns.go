package bench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

const largeRunsMethod = "Each figure is of one whole process of brokerlab run or brokerlab check, which must pass: " +
	"its user and system time, and the most memory that it had resident. A run includes its checks, and writing its history and report. " +
	"The scenario production takes turns with the baseline program, if there is one, and ten-thousand-partitions with itself at a tenth " +
	"of the partitions. The scenario five-hours runs once. The history that is checked comes from a shorter run of it."

// largeSizes is how far the suite goes. The lists are values of run's --set.
type largeSizes struct {
	production, fiveHours, history, manyPartitions []string
	partitions                                     int
}

var (
	// 94 minutes of five-hours leave a history of about 400 MB.
	fullRuns  = largeSizes{history: []string{"duration=94m"}, partitions: 10_000}
	quickRuns = largeSizes{
		production: []string{"duration=2s", "faults=[]"}, fiveHours: []string{"duration=2m"}, history: []string{"duration=2m"},
		manyPartitions: []string{"duration=5s"}, partitions: 500,
	}
)

// fiveHoursDiskBytes is room for the longest run's history, of about 1.3 GB, and its report.
const fiveHoursDiskBytes = 2e9

func largeRunsSuite(ctx context.Context, s *session) (suite Suite, targets []Target, err error) {
	suite.Method = largeRunsMethod
	sizes := quickRuns
	if !s.Quick {
		sizes = fullRuns
		if err := requireRoom(s.dir, fiveHoursDiskBytes); err != nil {
			return suite, nil, err
		}
	}
	defer os.RemoveAll(s.runDir())
	for _, measure := range []func(context.Context, *session, largeSizes) ([]Case, []Target, error){
		measureProduction, measurePartitionGrowth, measureCheck, measureFiveHours,
	} {
		cases, judged, err := measure(ctx, s, sizes)
		if err != nil {
			return suite, targets, err
		}
		suite.Cases, targets = append(suite.Cases, cases...), append(targets, judged...)
	}
	return suite, targets, nil
}

func measureProduction(ctx context.Context, s *session, sizes largeSizes) ([]Case, []Target, error) {
	runs := []scenarioRun{{s.Binary, "production", sizes.production}}
	if s.Baseline != "" {
		runs = append(runs, scenarioRun{s.Baseline, "production", sizes.production})
	}
	rounds, err := alternate(ctx, s.Rounds, runs, func(r scenarioRun) (commandCost, error) { return s.measureRun(ctx, r) })
	if err != nil {
		return nil, nil, err
	}
	ours := costFiguresOf(rounds[0])
	measured := Case{Name: "production", Settings: runs[0].settings(), Entries: []Entry{ours.entry(simulatorName)}}
	if s.Baseline == "" {
		return []Case{measured}, nil, nil
	}
	baseline := costFiguresOf(rounds[1])
	measured.Settings = append(measured.Settings, Setting{"baseline", filepath.Base(s.Baseline)})
	measured.Entries = append(measured.Entries, baseline.entry("baseline"))
	return []Case{measured}, []Target{
		atMost("A whole run of production: CPU", "at most a third of the baseline's", ratio(ours.cpu, baseline.cpu), 1.0/3),
		atMost("A whole run of production: peak memory", "at most a quarter of the baseline's", ratio(ours.memory, baseline.memory), 0.25),
	}, nil
}

func measurePartitionGrowth(ctx context.Context, s *session, sizes largeSizes) (cases []Case, targets []Target, err error) {
	counts := []int{sizes.partitions / 10, sizes.partitions}
	var runs []scenarioRun
	for _, count := range counts {
		sets := append([]string{fmt.Sprint("topics.partitions=", count)}, sizes.manyPartitions...)
		runs = append(runs, scenarioRun{s.Binary, "ten-thousand-partitions", sets})
	}
	rounds, err := alternate(ctx, s.Rounds, runs, func(r scenarioRun) (commandCost, error) { return s.measureRun(ctx, r) })
	if err != nil {
		return nil, nil, err
	}
	for i, count := range counts {
		cases = append(cases, Case{
			Name: "a run with " + counted(count, "partition"), Settings: runs[i].settings(), Entries: []Entry{costFiguresOf(rounds[i]).entry(simulatorName)},
		})
	}
	measure := fmt.Sprintf("A whole run with %d partitions against %d: CPU", counts[1], counts[0])
	return cases, []Target{atMost(measure, "at most 12 times", ratio(costFiguresOf(rounds[1]).cpu, costFiguresOf(rounds[0]).cpu), 12)}, nil
}

func measureCheck(ctx context.Context, s *session, sizes largeSizes) ([]Case, []Target, error) {
	source := scenarioRun{s.Binary, "five-hours", sizes.history}
	if _, err := s.measureRun(ctx, source); err != nil {
		return nil, nil, err
	}
	history := filepath.Join(s.runDir(), "history.jsonl")
	file, err := os.Stat(history)
	if err != nil {
		return nil, nil, err
	}
	name := fmt.Sprintf("check of a history of %.0f MB", float64(file.Size())/1e6)
	s.progress("%s", name)
	var rounds []commandCost
	for range s.Rounds {
		cost, err := measureCommand(ctx, s.Binary, "check", history)
		if err != nil {
			return nil, nil, err
		}
		rounds = append(rounds, cost)
	}
	share := figureOf("", "", rounds, func(c commandCost) float64 { return float64(c.PeakRSS) / float64(file.Size()) })
	return []Case{{Name: name, Settings: source.settings(), Entries: []Entry{costFiguresOf(rounds).entry(simulatorName)}}},
		[]Target{under("A "+name+": peak memory", "less than the file's size", share, 1)}, nil
}

func measureFiveHours(ctx context.Context, s *session, sizes largeSizes) ([]Case, []Target, error) {
	run := scenarioRun{s.Binary, "five-hours", sizes.fiveHours}
	cost, err := s.measureRun(ctx, run)
	if err != nil {
		return nil, nil, err
	}
	perRecord := figure("peak memory per record", "B/record", float64(cost.PeakRSS)/float64(cost.records))
	measure := fmt.Sprintf("A whole run of five-hours, %d records: peak memory", cost.records)
	return []Case{{Name: "five-hours", Settings: run.settings(), Entries: []Entry{costFiguresOf([]commandCost{cost}).entry(simulatorName, perRecord)}}},
		[]Target{under(measure, "under 2 GB", figure("", "GB", float64(cost.PeakRSS)/1e9), 2)}, nil
}
