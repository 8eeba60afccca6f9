package shrink

import (
	"context"
	"reflect"
	"runtime"
	"slices"
	"sync"

	"github.com/brokerlab/brokerlab/scenarios/internal/campaign"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// attempt is a scenario's run, unless that ended in an error.
type attempt struct {
	scenario spec.Scenario
	run      campaign.Run
	ok       bool
}

// onEveryCore returns the shrinker as a stage leaves it.
//
// What a stage tries next depends on how its last try went, so it has no work to share out. Instead it is rehearsed
// from its beginning, on the runs that are known and on guesses at the rest. The first scenarios that had to be guessed
// at are then played at once. A rehearsal without a guess is what one core would have done.
func (k shrinker) onEveryCore(ctx context.Context, play campaign.Runner, stage func(*shrinker), progress func(Shrunk)) shrinker {
	cores := runtime.GOMAXPROCS(0)
	var known []attempt
	for {
		// Edits that are kept come in streaks, and so do those that are not. Most cores bet that the streak goes on.
		sure, wanted := k.rehearse(stage, known, false, cores-cores/3)
		if len(wanted) == 0 || ctx.Err() != nil {
			return sure
		}
		if sure.runs > 0 {
			progress(sure.result())
		}
		_, others := k.rehearse(stage, known, true, cores)
		for _, other := range others {
			if len(wanted) < cores && indexOf(wanted, other.scenario) < 0 {
				wanted = append(wanted, other)
			}
		}
		var workers sync.WaitGroup
		for i := range wanted {
			workers.Go(func() { wanted[i] = k.attempt(ctx, play, wanted[i].scenario) })
		}
		workers.Wait()
		known = append(known, wanted...)
	}
}

func (k *shrinker) attempt(ctx context.Context, play campaign.Runner, s spec.Scenario) attempt {
	run, err := play.Try(ctx, s)
	if !k.shows(run.Result) {
		run.History = nil // nothing will read it
	}
	return attempt{s, run, err == nil}
}

// rehearse returns the shrinker as it stood before the first guess, and the first scenarios that it guessed at. It
// guesses that edits go as the last one did, or else the other way.
func (k shrinker) rehearse(stage func(*shrinker), known []attempt, otherWay bool, guesses int) (sure shrinker, wanted []attempt) {
	k.look = func(s spec.Scenario, ifKept campaign.Run) attempt {
		if i := indexOf(known, s); i >= 0 {
			return known[i]
		}
		if len(wanted) == 0 {
			sure = k
		}
		if wanted = append(wanted, attempt{scenario: s}); len(wanted) == guesses {
			k.stepsLeft = 0
		}
		return attempt{run: ifKept, ok: sure.kept != otherWay}
	}
	if stage(&k); len(wanted) == 0 {
		sure = k
	}
	return sure, wanted
}

func indexOf(attempts []attempt, s spec.Scenario) int {
	return slices.IndexFunc(attempts, func(a attempt) bool { return reflect.DeepEqual(a.scenario, s) })
}
