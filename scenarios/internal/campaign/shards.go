package campaign

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/internal/figure"
)

// MaxShards is the most parts into which a campaign may be split.
const MaxShards = math.MaxUint16

// maxMissingNamed keeps the error of a merge that lacks thousands of shards short.
const maxMissingNamed = 10

// Shard is the report of one part of a campaign, as it was read from a folder.
type Shard struct {
	Dir string
	Report
	// CalmOnly means that a service did not pass without faults. That run, as seed 0, is then all of the report.
	CalmOnly bool
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Terms.Shard, s.Terms.Shards) }

// CheckShards says why reports, of which there must be one at least, are not the shards of one campaign, each once.
func CheckShards(shards []Shard) error {
	var errs []error
	for _, s := range shards {
		if s.Terms.Shards == 0 {
			errs = append(errs, fmt.Errorf("%s is not a shard: it holds a search that had no --shard, or a merge", s.Dir))
		} else if err := s.check(); err != nil {
			errs = append(errs, fmt.Errorf("the record in %s is damaged: %w", s.Dir, err))
		}
	}
	if len(errs) > 0 {
		return errors.Join(errs...)
	}
	for _, s := range shards[1:] {
		if differences := shards[0].Terms.differences(s.Terms); len(differences) > 0 {
			errs = append(errs, fmt.Errorf("%s and %s are shards of different searches: they differ in %s", shards[0].Dir, s.Dir, strings.Join(differences, ", and in ")))
		}
	}
	if len(errs) > 0 {
		return errors.Join(errs...)
	}
	return checkEachOnce(shards)
}

// check refuses what no search could have reported.
func (s Shard) check() error {
	objectives := slices.Clone(s.Objectives)
	for _, f := range s.Findings {
		if f.Objective != nil {
			objectives = append(objectives, *f.Objective)
		}
	}
	for _, o := range objectives {
		if !slices.ContainsFunc(checkers.Gauges(), func(g checkers.Gauge) bool { return g.Name == o.Name }) {
			return fmt.Errorf("there is no objective %.60q", o.Name)
		}
	}
	if _, err := strconv.ParseUint(s.TraceHash, 16, 64); err != nil && s.TraceHash != "" {
		return fmt.Errorf("%.60q is no trace hash", s.TraceHash)
	}
	switch t := s.Terms; {
	case t.Shard > t.Shards || t.Shards > MaxShards:
		return fmt.Errorf("there is no shard %s", s)
	case s.Seeds < 0 || s.TroubledSeeds < len(s.Troubles):
		return errors.New("its counts of runs do not fit together")
	case s.CalmOnly:
		return nil
	case t.Seeds > 0 && uint64(s.Seeds) > t.seedsAmong(t.Seeds), s.isShort() && s.whyShort() == "":
		return fmt.Errorf("it tells of %d runs, and shard %s has %d seeds", s.Seeds, s, t.seedsAmong(t.Seeds))
	}
	return nil
}

func checkEachOnce(shards []Shard) error {
	count := shards[0].Terms.Shards
	var errs []error
	var dirs, missing []string
	taken := map[uint64]Shard{}
	for _, s := range shards {
		switch earlier, isTaken := taken[s.Terms.Shard%count]; {
		case !isTaken:
			taken[s.Terms.Shard%count] = s
		case earlier.Terms.Shard == s.Terms.Shard:
			errs = append(errs, fmt.Errorf("shard %s is repeated, in %s and %s", s, earlier.Dir, s.Dir))
		default:
			errs = append(errs, fmt.Errorf("shard %s in %s is repeated as %s in %s, which has the same seeds; count all shards from 0, or all from 1", earlier, earlier.Dir, s, s.Dir))
		}
		dirs = append(dirs, s.Dir)
	}
	for i := range count {
		if _, isTaken := taken[i]; isTaken {
			continue
		}
		if missing = append(missing, fmt.Sprintf("%d/%d", i, count)); i == 0 {
			missing[0] += fmt.Sprintf(" (or %d/%[1]d)", count)
		}
	}
	if len(missing) > maxMissingNamed {
		missing = append(missing[:maxMissingNamed], fmt.Sprintf("and %d more", len(missing)-maxMissingNamed))
	}
	if len(missing) > 0 {
		errs = append(errs, fmt.Errorf("missing shard %s: the folders are %s", strings.Join(missing, ", "), strings.Join(dirs, ", ")))
	}
	return errors.Join(errs...)
}

// isShort reports whether the shard left some of its seeds unrun, as one with no limit of seeds always does.
func (s Shard) isShort() bool {
	return s.Terms.Seeds == 0 || uint64(s.Seeds) < s.Terms.seedsAmong(s.Terms.Seeds)
}

func (s Shard) whyShort() string {
	switch {
	case s.Interrupted:
		return "was interrupted"
	case s.Terms.StopAtFirst && len(s.Findings) > 0:
		return "stopped at its first finding"
	case s.Terms.ForSeconds > 0:
		return "reached its time limit"
	}
	return ""
}

// Shortfall is a sentence about a shard that did not run all of its seeds, and is empty for one that did.
func (s Shard) Shortfall() string {
	switch {
	case s.CalmOnly:
		return fmt.Sprintf("Shard %s in %s did not pass without faults, and so ran none of its seeds.", s, s.Dir)
	case s.isShort() || s.Interrupted:
		return fmt.Sprintf("Shard %s in %s %s after %s.", s, s.Dir, s.whyShort(), figure.Counted(s.Seeds, "seed"))
	}
	return ""
}
