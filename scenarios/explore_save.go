package scenarios

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/scratch"
)

// ExploreVersion is the version of the JSON of a SavedExploration.
const ExploreVersion = 1

// SavedExploration is an exploration and the files that were written of it.
type SavedExploration struct {
	Version int `json:"version"`
	Exploration
	Findings []SavedFinding `json:"findings"`
	Troubles []SavedTrouble `json:"troubles"`
}

// SavedFinding has the Anomaly and Scenario of its file.
type SavedFinding struct {
	Finding
	File        string `json:"file"`
	Faults      int    `json:"faults"`
	DrawnFaults int    `json:"drawn_faults"`
	ShrinkRuns  int    `json:"shrink_runs"`
	// PassesWithoutBugs is nil unless the finding was drawn with bugs, and shrunk.
	PassesWithoutBugs *bool `json:"passes_without_bugs,omitempty"`
	// Cure is nil unless some settings should cure the finding.
	Cure *TriedCure `json:"cure,omitempty"`
}

// SavedTrouble has the Scenario of its file.
type SavedTrouble struct {
	Trouble
	File string `json:"file"`
}

// SaveOptions says what to write of an exploration.
type SaveOptions struct {
	Dir string
	// Build is the version of the program, which the shards of a search must share.
	Build string
	// NoShrink leaves the findings as they were drawn.
	NoShrink bool
	// Progress, if not nil, is called on the caller's goroutine as the shrinking of a finding begins, with no runs, and
	// again as it goes on.
	Progress func(soFar SavedFinding)
}

// SaveExploration writes every scenario as it was drawn before it shrinks any, so that no signal can lose one.
// It writes ExploreRecord last. With an error, the result still holds all that was found.
func SaveExploration(ctx context.Context, found Exploration, options SaveOptions) (SavedExploration, error) {
	found.Terms.Build, found.Terms.NoShrink = options.Build, options.NoShrink
	result := newSavedExploration(found, options.Dir)
	errs := []error{result.writeScenarios()}
	if options.Progress == nil {
		options.Progress = func(SavedFinding) {}
	}
	for i := range result.Findings {
		f := &result.Findings[i]
		if ctx.Err() == nil && !options.NoShrink {
			errs = append(errs, f.shrink(ctx, options.Progress))
		}
		var err error
		if f.Cure, err = tryCure(ctx, f.Finding); ctx.Err() == nil {
			errs = append(errs, err)
		}
	}
	return result, errors.Join(append(errs, result.writeRecord(options.Dir))...)
}

// newSavedExploration names a file in dir for each scenario.
func newSavedExploration(found Exploration, dir string) SavedExploration {
	result := SavedExploration{ExploreVersion, found, []SavedFinding{}, []SavedTrouble{}}
	for _, t := range found.Troubles {
		result.Troubles = append(result.Troubles, SavedTrouble{t, filepath.Join(dir, t.Name()+".yaml")})
	}
	for _, f := range found.Findings {
		file, faults := filepath.Join(dir, findingName(f)+".yaml"), len(f.Scenario.Faults)
		result.Findings = append(result.Findings, SavedFinding{Finding: f, File: file, Faults: faults, DrawnFaults: faults})
	}
	return result
}

func (r SavedExploration) writeScenarios() (err error) {
	for _, t := range r.Troubles {
		err = errors.Join(err, writeScenario(t.File, t.Scenario))
	}
	for _, f := range r.Findings {
		err = errors.Join(err, writeScenario(f.File, f.Scenario))
	}
	return err
}

func (r SavedExploration) writeRecord(dir string) error {
	return scratch.Replace(dir, scratch.JSON(ExploreRecord, r))
}

// findingName is the same on every shard, and differs between findings.
func findingName(f Finding) string {
	parts := append(slices.Clone(f.Scenario.Cluster.Bugs), string(f.Anomaly.Kind))
	if f.Anomaly.Cause != "" {
		parts = append(parts, f.Anomaly.Cause)
	}
	if f.Anomaly.PermittedBy != "" {
		parts = append(parts, fmt.Sprintf("%.80s", notInFileNames.ReplaceAllString(f.Anomaly.PermittedBy, "-")))
	}
	return fmt.Sprintf("%s-%d", strings.Join(parts, "-"), f.Seed)
}

func (f *SavedFinding) shrink(ctx context.Context, progress func(SavedFinding)) error {
	progress(*f)
	shrunk, err := shrinkWithProgress(ctx, &f.Scenario, f.Anomaly, func(soFar Shrunk) { progress(f.shrunkTo(soFar)) })
	if err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return fmt.Errorf("%s: %w", f.File, err)
	}
	*f = f.shrunkTo(shrunk)
	return writeScenario(f.File, f.Scenario)
}

func (f SavedFinding) shrunkTo(shrunk Shrunk) SavedFinding {
	if len(f.Scenario.Cluster.Bugs) > 0 {
		f.PassesWithoutBugs = &shrunk.PassesWithoutBugs
	}
	f.Scenario, f.Failure, f.Faults, f.ShrinkRuns = shrunk.Scenario, shrunk.Failure, len(shrunk.Scenario.Faults), shrunk.Runs
	return f
}

func writeScenario(file string, s Scenario) error {
	return scratch.Replace(filepath.Dir(file), File(filepath.Base(file), s))
}

// File is a scenario as a file, whose name it takes.
func File(name string, s Scenario) scratch.File {
	return scratch.File{Name: name, Write: func(w io.Writer) error {
		s.Name = ""
		data, err := Marshal(&s)
		if err == nil {
			_, err = w.Write(data)
		}
		return err
	}}
}

var notInFileNames = regexp.MustCompile(`[^\pL\pN_-]+`)

// FolderName is a scenario's name, made fit to begin the name of a folder.
func FolderName(s *Scenario) string {
	return fmt.Sprintf("%.50s", notInFileNames.ReplaceAllString(s.Name, "_"))
}
