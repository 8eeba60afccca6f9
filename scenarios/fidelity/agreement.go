package fidelity

import (
	"cmp"
	"math"
	"slices"

	"github.com/brokerlab/brokerlab/scenarios"
)

// Agreement says whether each real run of a scenario is one that the simulator could have given.
type Agreement string

// The degrees of agreement. Incomplete means that some target has no judged run.
const (
	Same           Agreement = "same"
	OutagesDiffer  Agreement = "outages differ"
	KindsDiffer    Agreement = "kinds differ"
	VerdictsDiffer Agreement = "verdicts differ"
	Incomplete     Agreement = "incomplete"
)

// RealOutageSeconds is the write outage below which a run is taken to have had none. A busy machine can pause for that long.
const RealOutageSeconds = 1

// Fit is how well the simulator's seeds fit the reference's runs. A wide range of seeds agrees with anything, so it gives shares.
type Fit struct {
	// KindsShare is the share of the seeds that have a run's verdict and exactly its kinds, for the run that has the least.
	KindsShare float64 `json:"kinds_share"`
	// The rest is of the seeds whose victims had a run's roles, and is zero if there are none. OutageShare is the share
	// whose write outage is close to the run's, again for the run that has the least.
	OutageShare float64 `json:"outage_share"`
	// MedianSeconds is the median, over the runs, of those seeds' median write outage.
	MedianSeconds float64 `json:"median_seconds"`
	LeastSeconds  float64 `json:"least_seconds"`
	MostSeconds   float64 `json:"most_seconds"`
}

func isClose(simulated, actual float64) bool {
	return math.Abs(simulated-actual) <= max(0.15*actual, 1)
}

func (r Run) showsTheSameAs(other Run) bool {
	return r.Verdict == other.Verdict && slices.Equal(r.Kinds, other.Kinds)
}

// hasTheRolesOf matters to an outage: a broker that was also the active controller is fenced a whole session later.
func (r Run) hasTheRolesOf(other Run) bool { return slices.Equal(r.Roles, other.Roles) }

// judge holds every other target's runs against the simulator's or, without the simulator, against those of brokerlab's processes.
func (c *Comparison) judge(reference string) {
	c.Agreement, c.Fit, c.UnavailableClose = Incomplete, nil, nil
	if slices.ContainsFunc(c.Targets, func(s Summary) bool { return len(s.Verdicts) == 0 }) {
		return
	}
	model := cmp.Or(c.on(scenarios.Sim), c.on(scenarios.Local))
	var actual []Run
	for _, s := range c.Targets {
		if s.Target != model.Target {
			actual = append(actual, s.judgedRuns()...)
		}
	}
	seeds := model.judgedRuns()
	isSimulated := model.Target == scenarios.Sim
	switch {
	case slices.ContainsFunc(actual, func(r Run) bool { return !slices.Contains(model.Verdicts, r.Verdict) }):
		c.Agreement = VerdictsDiffer
	case slices.ContainsFunc(actual, func(r Run) bool { return !slices.ContainsFunc(seeds, r.showsTheSameAs) }):
		c.Agreement = KindsDiffer
	case isSimulated && slices.ContainsFunc(actual, func(r Run) bool { return !r.hasOutageWithin(seeds) }):
		c.Agreement = OutagesDiffer
	default:
		c.Agreement = Same
	}
	if isSimulated {
		c.fit(seeds, *c.on(reference))
	}
}

func (r Run) hasOutageWithin(seeds []Run) bool {
	least, most := outageRange(seeds)
	own := r.UnavailableSeconds
	return least <= own && own <= most || max(least, own) < RealOutageSeconds
}

func outageRange(runs []Run) (least, most float64) {
	least = math.Inf(1)
	for _, r := range runs {
		least, most = min(least, r.UnavailableSeconds), max(most, r.UnavailableSeconds)
	}
	return least, most
}

func (c *Comparison) fit(seeds []Run, reference Summary) {
	share := func(runs []Run, holds func(Run) bool) float64 {
		return float64(len(those(runs, holds))) / float64(len(runs))
	}
	runs := reference.judgedRuns()
	c.Fit = &Fit{KindsShare: 1}
	for _, r := range runs {
		c.Fit.KindsShare = min(c.Fit.KindsShare, share(seeds, r.showsTheSameAs))
	}
	if slices.ContainsFunc(runs, func(r Run) bool { return !slices.ContainsFunc(seeds, r.hasTheRolesOf) }) {
		return
	}
	c.Fit.OutageShare = 1
	for _, r := range runs {
		isNear := func(seed Run) bool { return isClose(seed.UnavailableSeconds, r.UnavailableSeconds) }
		c.Fit.OutageShare = min(c.Fit.OutageShare, share(those(seeds, r.hasTheRolesOf), isNear))
	}
	c.Fit.LeastSeconds, c.Fit.MostSeconds = outageRange(those(seeds, func(seed Run) bool { return slices.ContainsFunc(runs, seed.hasTheRolesOf) }))
	c.Fit.MedianSeconds = median(runs, func(r Run) float64 { return median(those(seeds, r.hasTheRolesOf), writeOutage) })
	c.UnavailableClose = new(isClose(c.Fit.MedianSeconds, reference.Median.UnavailableSeconds))
}
