package campaign

import (
	"cmp"
	"maps"
	"slices"

	"github.com/brokerlab/brokerlab/checkers"
)

// Origin is where a merged finding came from: shards[Shard].Findings[Finding].
type Origin struct{ Shard, Finding int }

// Merge joins shards that have passed CheckShards, and gives the origin of each finding. If every shard ran all of its
// seeds in the simulator, the report is that of the whole campaign, apart from wall times. Otherwise it holds just the
// runs that they made.
func Merge(shards []Shard) (Report, []Origin) {
	all := Report{Terms: shards[0].Terms, Notice: shards[0].Notice, Objectives: []checkers.Objective{}, Findings: []Finding{}, Troubles: []Trouble{}}
	all.Terms.Shard, all.Terms.Shards = 0, 0
	var found []Origin
	for i, s := range shards {
		all.WallSeconds, all.Interrupted = max(all.WallSeconds, s.WallSeconds), all.Interrupted || s.Interrupted
		if s.CalmOnly && s.Terms.GuestTrace != "" && all.Seeds > 0 {
			continue // Each shard of a guest has made the very same run.
		}
		all.addRuns(s.Report)
		for j := range s.Findings {
			found = append(found, Origin{i, j})
		}
	}
	slices.SortStableFunc(all.Troubles, func(a, b Trouble) int { return cmp.Compare(a.Seed, b.Seed) })
	all.Troubles = all.Troubles[:min(len(all.Troubles), maxTroubles)]

	// Findings that share their first seed are from one shard, which has them in the order of that run.
	at := func(o Origin) Finding { return shards[o.Shard].Findings[o.Finding] }
	slices.SortStableFunc(found, func(a, b Origin) int { return cmp.Compare(at(a).FirstSeed, at(b).FirstSeed) })
	origins := map[Key]Origin{}
	for _, origin := range found {
		f := at(origin)
		f.AfterSeeds += runsOfOthers(shards, origin.Shard, f.Seed)
		if all.addFinding(f) {
			origins[KeyOf(f.Anomaly)] = origin
		}
	}
	inOrder := make([]Origin, len(all.Findings))
	for i, f := range all.Findings {
		inOrder[i] = origins[KeyOf(f.Anomaly)]
	}
	return all, inOrder
}

// addRuns adds all that another report counts, apart from its findings.
func (r *Report) addRuns(other Report) {
	r.Seeds += other.Seeds
	r.TroubledSeeds += other.TroubledSeeds
	r.UnfiredSeeds += other.UnfiredSeeds
	r.IdleSeeds += other.IdleSeeds
	r.Inputs += other.Inputs
	r.Crashes += other.Crashes
	r.Troubles = append(r.Troubles, other.Troubles...)
	r.Verbs, r.Paths, r.Permitted = addCounts(r.Verbs, other.Verbs), addCounts(r.Paths, other.Paths), addCounts(r.Permitted, other.Permitted)
	r.addFigures(other.Outcome, other.Objectives)
	r.addTraceHash(other.TraceHash)
}

func addCounts(sums, more map[string]int) map[string]int {
	if sums == nil {
		return maps.Clone(more)
	}
	for name, count := range more {
		sums[name] += count
	}
	return sums
}

// runsOfOthers is how many seeds below a seed the shards other than its own ran.
func runsOfOthers(shards []Shard, own int, seed uint64) (runs int) {
	for i, s := range shards {
		if i != own && !s.CalmOnly && seed > s.Terms.From {
			runs += int(min(uint64(s.Seeds), s.Terms.seedsAmong(seed-s.Terms.From)))
		}
	}
	return runs
}
