package shrink

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"

	"github.com/brokerlab/brokerlab/scenarios/internal/campaign"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

const (
	// confirmations is how often a finding in real time is played again.
	// One that none of those show is played again as it was drawn, up to maxConfirmations times at once.
	confirmations    = 4
	maxConfirmations = 12
	// trials is how often a smaller scenario is played. It must show the failure each time, or else shrinking would trade
	// a sure failure for a lucky one.
	trials = 2
	// liveRounds bounds the rounds of edits.
	liveRounds = 3
)

// Confirmed is a failure in real time, made small.
type Confirmed struct {
	Shrunk
	// Run is one that showed it. Showed is how many of Played plays of the scenario did.
	Run            campaign.Run
	Showed, Played int
}

// InRealTime is Shrink for runs that take seconds, mostly wait, and do not replay. So it makes few rounds, each of
// which tries every edit at once, and it only takes faults and time away. With keep, it only confirms.
func InRealTime(ctx context.Context, play campaign.Runner, parallel int, found campaign.Finding, keep bool) Confirmed {
	k := live{shrinker: shrinker{key: campaign.KeyOf(found.Anomaly), best: failing{scenario: found.Scenario, run: found.Run}}, play: play, slots: make(chan struct{}, parallel)}
	drawn := k.best
	for round := 0; !keep && round < liveRounds && ctx.Err() == nil && k.dropMore(ctx); round++ {
	}
	showed := k.replay(ctx, k.best.scenario, confirmations)
	played := confirmations
	if len(showed) == 0 {
		if len(k.best.scenario.Faults) < len(drawn.scenario.Faults) {
			played = 0
		}
		more := min(max(parallel, confirmations), maxConfirmations)
		k.best, played = drawn, played+more
		showed = k.replay(ctx, k.best.scenario, more)
	}
	if len(showed) > 0 {
		k.best.run = showed[0]
	}
	failure, _ := k.find(k.best.run.Result)
	confirmed := Confirmed{Shrunk: Shrunk{Scenario: k.best.scenario, Failure: failure, Runs: k.runs}, Run: k.best.run, Showed: len(showed)}
	if ctx.Err() == nil {
		confirmed.Played = played
	}
	return confirmed
}

type live struct {
	shrinker
	play campaign.Runner
	// slots holds a token for each run that goes on, and mu guards the count of runs.
	slots chan struct{}
	mu    sync.Mutex
}

// replay returns those of some plays that showed the failure.
func (k *live) replay(ctx context.Context, s spec.Scenario, times int) (showed []campaign.Run) {
	var playing sync.WaitGroup
	for range times {
		playing.Go(func() {
			k.slots <- struct{}{}
			run, err := k.play.Try(ctx, s)
			<-k.slots
			k.mu.Lock()
			defer k.mu.Unlock()
			if k.runs++; err == nil && k.shows(run.Result) {
				showed = append(showed, run)
			}
		})
	}
	playing.Wait()
	return showed
}

// dropMore tries some smaller scenarios, and keeps the smallest that shows the failure. It reports whether that can get smaller still.
func (k *live) dropMore(ctx context.Context) bool {
	candidates := k.candidates()
	showed := make([][]campaign.Run, len(candidates))
	var playing sync.WaitGroup
	for i, s := range candidates {
		playing.Go(func() { showed[i] = k.replay(ctx, s, trials) })
	}
	playing.Wait()
	i := slices.IndexFunc(showed, func(runs []campaign.Run) bool { return len(runs) == trials })
	if i >= 0 {
		k.best = failing{scenario: candidates[i], run: showed[i][0]}
	}
	return i >= 0 && len(k.best.scenario.Faults) > 1
}

// candidates are smallest first. They have the faults that fired: of a few, all but one, and of more, either half.
func (k *live) candidates() (smaller []spec.Scenario) {
	base := clone(k.best.scenario)
	k.deleteUndue(&base)
	count := len(base.Faults)
	var cuts [][2]int
	if count > fewFaults-1 {
		cuts = [][2]int{{0, count / 2}, {count / 2, count}}
	}
	for i := 0; i < count && count <= fewFaults && count > 1; i++ {
		cuts = append(cuts, [2]int{i, i + 1})
	}
	if count < len(k.best.scenario.Faults) {
		cuts = append(cuts, [2]int{})
	}
	for _, cut := range cuts {
		s := clone(base)
		withoutFaults(cut[0], cut[1])(&s)
		if k.endSooner(&s); spec.Validate(&s) == nil {
			smaller = append(smaller, s)
		}
	}
	return smaller
}

// endSooner ends a scenario a second or two after its faults had acted in the best run.
func (k *live) endSooner(s *spec.Scenario) {
	var end time.Duration
	for _, f := range s.Faults {
		at, _ := k.due(f, s)
		if end = max(end, at+f.For); f.Every > 0 || f.For == 0 && f.Count == 0 && !fault.VerbOf(f.Verb).Permanent {
			return
		}
	}
	s.Duration = min(spec.WithDefaults(*s).Duration, end.Truncate(time.Second)+2*time.Second)
}
