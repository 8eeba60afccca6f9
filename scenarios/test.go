package scenarios

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/cluster/loopback"
	"github.com/brokerlab/brokerlab/scenarios/internal/campaign"
	"github.com/brokerlab/brokerlab/scenarios/internal/draw"
	"github.com/brokerlab/brokerlab/scenarios/internal/shrink"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// TestVersion is the version of the format of test.json.
const TestVersion = 1

// MaxParallel is the most runs of a service that may go on at once.
const MaxParallel = 256

// TestOptions says what to test, and for how long. With neither Seeds nor For, it goes on until it finds something.
type TestOptions struct {
	// Base, if not nil, gives the cluster, the topics and any clients of the lab's. Its faults are left out.
	Base *Scenario
	// Service takes from that of Base whatever it leaves at zero.
	Service Service
	Program Program
	// Secure sets cluster.secure.
	Secure bool
	// From, Seeds, Shard, Shards and For are as for Explore, except that seed 0 is the run without faults.
	From, Seeds, Shard, Shards uint64
	For                        time.Duration
	// Parallel is how many runs go on at once. By default it fits the processor time that the service takes. A guest runs
	// on every core.
	Parallel int
	// KeepGoing goes on after the first finding. NoShrink only confirms each.
	KeepGoing, NoShrink bool
	// Build is the version of brokerlab, and Words what gives `brokerlab run` the Program. The shards of a search must share them.
	Build string
	Words []string
	// Progress, if not nil, is told in a sentence what begins or was found.
	Progress func(string)
}

// TestResult is test.json.
type TestResult struct {
	Version int              `json:"version"`
	Verdict checkers.Verdict `json:"verdict"`
	Service Service          `json:"service"`
	// Parallel is how many runs went on at once.
	Parallel int `json:"parallel"`
	Exploration
	Findings []TestFinding `json:"findings"`
	// Calm is the run without faults, which comes first.
	Calm Outcome `json:"-"`
	// CalmVerdict is that run's. Unless it is Pass, that run is all of the search, as seed 0.
	CalmVerdict checkers.Verdict `json:"calm_verdict"`
	// Unreachable lists the addresses, other than the brokers', that a guest tried in that run.
	Unreachable []string `json:"unreachable,omitempty"`
}

// RunFolder is where the run of a finding is written, within the folder of the test. With no finding, the calm run
// takes the place of the first.
func (r TestResult) RunFolder(finding int) string {
	if finding == 0 {
		return "."
	}
	return r.Findings[finding].Name
}

// TestFinding has the Scenario, the Anomaly and the Run that are left after shrinking.
type TestFinding struct {
	Finding
	// Name is fit for a file, and differs between findings.
	Name        string `json:"name"`
	Faults      int    `json:"faults"`
	DrawnFaults int    `json:"drawn_faults"`
	// Showed is how many of Played further plays of its scenario showed it. Both are 0 for a guest, which replays exactly.
	Showed int `json:"showed"`
	Played int `json:"played"`
}

// ServiceScenario is the scenario, without faults, in which Test plays a service. What Base leaves out is chosen so that
// runs are short and the cluster can spare any one broker.
func (o TestOptions) ServiceScenario() (*Scenario, error) {
	s := *cmp.Or(o.Base, &Scenario{Seed: 1, Duration: 7 * time.Second, Cluster: Cluster{Controllers: 1, Config: Config{
		"min.insync.replicas": "2", "default.replication.factor": "3", "num.partitions": "4",
	}}})
	own := o.Service
	s.Cluster.Secure = s.Cluster.Secure || o.Secure
	if len(s.Services) > 0 {
		had := s.Services[0]
		own = Service{
			Name: cmp.Or(had.Name, own.Name), Count: cmp.Or(own.Count, had.Count), Reads: cmp.Or(own.Reads, had.Reads), Value: cmp.Or(own.Value, had.Value),
			Rate: cmp.Or(own.Rate, had.Rate), Writes: cmp.Or(own.Writes, had.Writes), Group: cmp.Or(own.Group, had.Group), Guarantee: cmp.Or(own.Guarantee, had.Guarantee),
		}
	}
	s.Services, s.Faults, s.Expect, s.Description = []Service{own}, nil, nil, ""
	s.Name, s.Budget, s.Cluster.Config = cmp.Or(s.Name, own.Name), cmp.Or(s.Budget, Budget{Brokers: 1}), loopback.WithQuickTimeouts(s.Cluster.Config)
	for _, topic := range []string{own.Reads, own.Writes} {
		if topic != "" && !slices.ContainsFunc(s.Topics, func(t Topic) bool { return t.Name == topic }) {
			s.Topics = append(slices.Clip(s.Topics), Topic{Name: topic, Partitions: 4})
		}
	}
	if own.Reads == "" && own.Writes == "" {
		return nil, errors.New("say which topic the service reads, or which it writes, as in: --reads orders --writes invoices")
	}
	if o.Program.Guest != nil && o.Parallel != 0 {
		return nil, errors.New("guests run on every core, so leave out --parallel; GOMAXPROCS sets how many cores that is")
	}
	if o.Parallel < 0 || o.Parallel > MaxParallel {
		return nil, fmt.Errorf("from 1 to %d runs can go on at once, not %d", MaxParallel, o.Parallel)
	}
	if err := cmp.Or(o.search().Validate(), Validate(&s)); err != nil {
		return nil, err
	}
	return &s, CanInject(&s, Options{Program: o.Program})
}

func (o TestOptions) search() ExploreOptions {
	return ExploreOptions{From: max(o.From, 1), Seeds: o.Seeds, Shard: o.Shard, Shards: o.Shards, For: o.For, StopAtFirst: !o.KeepGoing}
}

// terms takes the ServiceScenario, which has all that the options say of the service.
func (o TestOptions) terms(base *Scenario) (campaign.Terms, error) {
	search := o.search()
	search.Base = base
	terms, err := search.terms()
	terms.Build, terms.Program, terms.NoShrink = o.Build, fmt.Sprintf("%.3x", sha256.Sum256(fmt.Appendf(nil, "%q", o.Words))), o.NoShrink
	return terms, err
}

func (o TestOptions) tell(format string, args ...any) {
	if o.Progress != nil {
		o.Progress(fmt.Sprintf(format, args...))
	}
}

// Test searches for faults under which a service loses, repeats or stalls work, and shrinks and confirms what it finds.
// An error means that the options are invalid, or that the service does not work even without faults: see ErrService.
// If ctx ends during the search, the result is marked Interrupted.
func Test(ctx context.Context, o TestOptions) (result TestResult, err error) {
	base, err := o.ServiceScenario()
	if err != nil {
		return result, err
	}
	terms, err := o.terms(base)
	if err != nil {
		return result, err
	}
	calm, began, usedBefore := *base, time.Now(), processorTime()
	calm.Seed, calm.Duration = 0, time.Second
	o.tell("Running %s without faults.", spec.WithDefaults(calm).Services[0].Name)
	play := player(o.Program)
	first, err := play(ctx, calm)
	if err != nil {
		return result, err
	}
	took := time.Since(began)
	result = TestResult{Version: TestVersion, Findings: []TestFinding{}, Calm: Outcome{Result: first.Result, History: first.History}, CalmVerdict: first.Result.Verdict}
	if service := first.Result.Service; service != nil {
		result.Unreachable = service.Unreachable
	}
	habits, told, inRealTime := draw.HabitsIn(first.History), 0, 0
	if habits.Simulated = o.Program.Guest != nil; habits.Simulated {
		base.MaxSteps = cmp.Or(base.MaxSteps, campaign.MaxSteps(first.Steps))
		terms.GuestTrace = first.Result.TraceHash
	} else {
		inRealTime = cmp.Or(o.Parallel, parallelFor(processorTime()-usedBefore, took-calm.Duration+spec.WithDefaults(*base).Duration))
	}
	result.Parallel = cmp.Or(inRealTime, runtime.GOMAXPROCS(0))
	base.Services[0].Group = first.History.Header.Service.Group
	result.Service = spec.WithDefaults(*base).Services[0]

	plan := campaign.Plan{
		Seeds: o.search().seeds, Play: play, Parallel: inRealTime, StopAtFirst: terms.StopAtFirst,
		Draw: func(seed uint64) Scenario { return draw.ServiceFaults(*base, seed, habits) },
		Progress: func(soFar Exploration) {
			for _, f := range soFar.Findings[told:] {
				o.tell("Seed %d fails with %s.", f.Seed, f.Anomaly.Kind)
			}
			told = len(soFar.Findings)
		},
	}
	if first.Result.Verdict == checkers.Pass {
		o.tell("Searching, with %d runs at once.", result.Parallel)
	} else { // What fails without a fault fails with any, so that run is all of the search.
		plan.Seeds, plan.Draw = slices.Values([]uint64{0}), func(uint64) Scenario { return calm }
		plan.Play = func(context.Context, Scenario) (campaign.Run, error) { return first, nil }
	}
	result.Exploration = campaign.Search(ctx, plan)
	result.Verdict, result.Terms, result.Paths, result.Notice = result.Exploration.Verdict(), terms, nil, spec.Notice(*base)
	maps.DeleteFunc(result.Verbs, func(_ string, fired int) bool { return fired == 0 })
	for _, f := range result.Exploration.Findings {
		f.AfterSeconds += took.Seconds()
		drawn := len(f.Scenario.Faults)
		found := TestFinding{Finding: f}
		if !habits.Simulated {
			o.confirm(ctx, &found, result.Parallel)
		} else if err := o.shrinkGuest(ctx, &found); err != nil {
			return result, err
		}
		found.Name, found.Faults, found.DrawnFaults = findingName(found.Finding), len(found.Scenario.Faults), drawn
		result.Findings = append(result.Findings, found)
	}
	result.WallSeconds = time.Since(began).Seconds()
	return result, nil
}

func (o TestOptions) confirm(ctx context.Context, f *TestFinding, parallel int) {
	o.tell("Playing the %s of seed %d again.", f.Anomaly.Kind, f.Seed)
	confirmed := shrink.InRealTime(ctx, player(o.Program), parallel, f.Finding, o.NoShrink)
	f.Scenario, f.Failure, f.Run, f.Showed, f.Played = confirmed.Scenario, confirmed.Failure, confirmed.Run, confirmed.Showed, confirmed.Played
}

// shrinkGuest plays the finding even if ctx has ended, since the search kept no history of it.
func (o TestOptions) shrinkGuest(ctx context.Context, f *TestFinding) (err error) {
	play := player(o.Program)
	if f.Run, err = play(context.WithoutCancel(ctx), f.Scenario); err != nil || o.NoShrink || len(f.Scenario.Faults) == 0 {
		return err
	}
	o.tell("Shrinking the %s of seed %d.", f.Anomaly.Kind, f.Seed)
	shrunk := shrink.Shrink(ctx, play, f.Scenario, f.Run, f.Failure, func(Shrunk) {})
	f.Scenario, f.Failure = shrunk.Scenario, shrunk.Failure
	// The shrinker's own run was judged with every other kind allowed, so its result is not that of the file.
	f.Run, err = play(context.WithoutCancel(ctx), f.Scenario)
	return err
}

// parallelFor is how many runs of a length leave the processors some room, given what the calm run used. One with faults
// is longer and has restarts, and so takes about twice that.
func parallelFor(used, length time.Duration) int {
	const (
		load       = 0.8
		maxPerCore = 6
	)
	cores := runtime.GOMAXPROCS(0)
	return min(max(2, int(load*float64(cores)*length.Seconds()/(2*used).Seconds())), maxPerCore*cores, MaxParallel)
}

// processorTime is what this process and those of its children that have ended have used.
func processorTime() (used time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // It fails only on a bad argument.
		used += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return used
}
