package scenarios

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/brokerlab/brokerlab/scenarios/internal/campaign"
)

// MaxShards is the most parts into which a search may be split.
const MaxShards = campaign.MaxShards

// Shards is the folders of every shard of one search.
type Shards struct{ records []record }

// ReadShards reads the folders that the shards of an exploration, or of a test, wrote. It changes nothing in them. An error
// names each folder that is unfit, and each shard that is missing, repeated or of another search.
func ReadShards(dirs []string) (Shards, error) {
	if len(dirs) == 0 {
		return Shards{}, errors.New("give the folder of each shard")
	}
	s, errs := Shards{make([]record, len(dirs))}, make([]error, len(dirs))
	for i, dir := range dirs {
		s.records[i].Dir = dir
		errs[i] = inFolder(dir, s.records[i].read)
	}
	if err := errors.Join(errs...); err != nil {
		return Shards{}, err
	}
	for _, r := range s.records {
		if (r.tested != nil) != s.AreOfTest() {
			return Shards{}, fmt.Errorf("%s and %s are shards of different searches: one is of explore, and one of test", dirs[0], r.Dir)
		}
	}
	if err := campaign.CheckShards(s.reports()); err != nil {
		return Shards{}, err
	}
	slices.SortFunc(s.records, func(a, b record) int { return int(a.Terms.Shard) - int(b.Terms.Shard) })
	return s, nil
}

// AreOfTest says whether MergeTest joins them, or MergeExploration.
func (s Shards) AreOfTest() bool { return s.records[0].tested != nil }

// Shortfalls has a sentence for each shard that did not run all of its seeds.
func (s Shards) Shortfalls() (sentences []string) {
	for _, r := range s.records {
		if sentence := r.Shortfall(); sentence != "" {
			sentences = append(sentences, sentence)
		}
	}
	return sentences
}

// CheckOut refuses a shard's own folder as that of the merge, whose record would replace the shard's.
func (s Shards) CheckOut(dir string) error {
	// Paths that are joined to it are cleaned, and so lead here even through a folder that does not exist.
	out, err := os.Stat(filepath.Clean(dir))
	for _, r := range s.records {
		if in, _ := os.Stat(r.Dir); err == nil && os.SameFile(in, out) {
			return fmt.Errorf("%s holds shard %s, which the merge would replace; give it another folder", dir, r)
		}
	}
	return nil
}

func (s Shards) reports() (shards []campaign.Shard) {
	for _, r := range s.records {
		shards = append(shards, r.Shard)
	}
	return shards
}

// MergeExploration joins the shards, and writes in dir what SaveExploration would have. With an error, the result still
// holds all that was found.
func (s Shards) MergeExploration(dir string) (SavedExploration, error) {
	found, origins := campaign.Merge(s.reports())
	result := newSavedExploration(found, dir)
	for i, origin := range origins {
		f := s.records[origin.Shard].explored.Findings[origin.Finding]
		f.Finding, f.File = found.Findings[i], filepath.Join(dir, filepath.Base(f.File))
		result.Findings[i] = f
	}
	return result, errors.Join(result.writeScenarios(), result.writeRecord(dir))
}

// MergeTest joins the shards into what Test would have returned. It has readRun read each run that the result holds,
// from the folder that TestResult.RunFolder names.
func (s Shards) MergeTest(readRun func(fs.FS) (Outcome, error)) (TestResult, error) {
	found, origins := campaign.Merge(s.reports())
	result := *s.records[0].tested
	result.Exploration, result.Verdict, result.Findings = found, found.Verdict(), []TestFinding{}
	for _, r := range s.records {
		result.Parallel = max(result.Parallel, r.tested.Parallel)
		if r.CalmOnly {
			result.CalmVerdict = r.tested.CalmVerdict
		}
	}
	for i, origin := range origins {
		r := s.records[origin.Shard]
		f := r.tested.Findings[origin.Finding]
		run, err := r.run(r.tested.RunFolder(origin.Finding), readRun)
		if err != nil {
			return TestResult{}, err
		}
		f.Finding = found.Findings[i]
		f.Run = campaign.Run{Result: run.Result, History: run.History}
		if !slices.ContainsFunc(f.Run.Failures(), func(shown campaign.Failure) bool { return campaign.KeyOf(shown.Anomaly) == campaign.KeyOf(f.Anomaly) }) {
			return TestResult{}, fmt.Errorf("%s: the run of %s does not show that finding, so another run has replaced it; run that shard again", r.Dir, f.Name)
		}
		result.Findings = append(result.Findings, f)
	}
	var err error
	if len(origins) == 0 {
		result.Calm, err = s.records[0].run(".", readRun)
	}
	return result, err
}

func (r record) run(name string, readRun func(fs.FS) (Outcome, error)) (run Outcome, err error) {
	err = inFolder(r.Dir, func(folder fs.FS) error {
		if folder, err = fs.Sub(folder, name); err == nil {
			run, err = readRun(folder)
		}
		return err
	})
	return run, err
}
