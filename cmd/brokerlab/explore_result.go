package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/internal/scratch"
	"github.com/brokerlab/brokerlab/scenarios"
)

const exploreResultVersion = 1

// exploreResult is an exploration and the files that were written of it.
type exploreResult struct {
	Version int `json:"version"`
	scenarios.Exploration
	Findings []savedFinding `json:"findings"`
	Troubles []savedTrouble `json:"troubles"`
}

// savedFinding has the Anomaly and Scenario of its file.
type savedFinding struct {
	scenarios.Finding
	File        string `json:"file"`
	Faults      int    `json:"faults"`
	DrawnFaults int    `json:"drawn_faults"`
	ShrinkRuns  int    `json:"shrink_runs"`
	// PassesWithoutBugs is nil unless the finding was drawn with bugs, and shrunk.
	PassesWithoutBugs *bool `json:"passes_without_bugs,omitempty"`
}

type savedTrouble struct {
	scenarios.Trouble
	File string `json:"file"`
}

// saveExploration writes every scenario as it was drawn before it shrinks any, so that no signal can lose one.
func saveExploration(ctx context.Context, stderr io.Writer, found scenarios.Exploration, flags exploreFlags) (exploreResult, error) {
	result := exploreResult{exploreResultVersion, found, []savedFinding{}, []savedTrouble{}}
	var errs []error
	for _, t := range found.Troubles {
		file := filepath.Join(flags.out, fmt.Sprintf("undecided-%d.yaml", t.Seed))
		result.Troubles, errs = append(result.Troubles, savedTrouble{t, file}), append(errs, writeScenario(file, t.Scenario))
	}
	for _, f := range found.Findings {
		file, faults := filepath.Join(flags.out, findingName(f)+".yaml"), len(f.Scenario.Faults)
		result.Findings = append(result.Findings, savedFinding{Finding: f, File: file, Faults: faults, DrawnFaults: faults})
		errs = append(errs, writeScenario(file, f.Scenario))
	}
	for i, f := range result.Findings {
		if !flags.noShrink && ctx.Err() == nil {
			fmt.Fprintf(stderr, "Shrinking the %s of seed %d.\n", f.Anomaly.Kind, f.Seed)
			errs = append(errs, result.Findings[i].shrink(ctx))
		}
	}
	return result, errors.Join(errs...)
}

// findingName is the same on every shard, and differs between findings.
func findingName(f scenarios.Finding) string {
	parts := append(slices.Clone(f.Scenario.Cluster.Bugs), string(f.Anomaly.Kind))
	if f.Anomaly.PermittedBy != "" {
		parts = append(parts, fmt.Sprintf("%.80s", notInFolderNames.ReplaceAllString(f.Anomaly.PermittedBy, "-")))
	}
	return fmt.Sprintf("%s-%d", strings.Join(parts, "-"), f.Seed)
}

func (f *savedFinding) shrink(ctx context.Context) error {
	shrunk, err := scenarios.Shrink(ctx, &f.Scenario, f.Anomaly)
	if err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return fmt.Errorf("%s: %w", f.File, err)
	}
	if len(f.Scenario.Cluster.Bugs) > 0 {
		f.PassesWithoutBugs = &shrunk.PassesWithoutBugs
	}
	f.Scenario, f.Anomaly, f.Faults, f.ShrinkRuns = shrunk.Scenario, shrunk.Anomaly, len(shrunk.Scenario.Faults), shrunk.Runs
	return writeScenario(f.File, f.Scenario)
}

func writeScenario(file string, s scenarios.Scenario) error {
	s.Name = "" // so that it takes the file's
	data, err := scenarios.Marshal(&s)
	if err != nil {
		return err
	}
	return scratch.Replace(filepath.Dir(file), scratch.File{Name: filepath.Base(file), Write: func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}})
}

func (r exploreResult) summary() string {
	var w strings.Builder
	verdict := checkers.Pass
	if len(r.Findings) > 0 {
		verdict = checkers.Fail
	} else if r.TroubledSeeds > 0 || r.Interrupted {
		verdict = checkers.Unknown
	}
	fmt.Fprintf(&w, "%s  %d seeds in %.1f s", strings.ToUpper(string(verdict)), r.Seeds, r.WallSeconds)
	if r.Seeds > 0 {
		fmt.Fprintf(&w, ", %.0f seeds a minute", float64(r.Seeds)*60/r.WallSeconds)
	}
	if r.Interrupted {
		w.WriteString(", interrupted")
	}
	fmt.Fprintf(&w, "\nFindings: %d. Runs that could not be judged: %d.\n", len(r.Findings), r.TroubledSeeds)
	summarizeNotice(&w, r.Notice)
	w.WriteString("\n")
	r.summarizeCoverage(&w)
	for _, t := range r.Troubles {
		fmt.Fprintf(&w, "\nSeed %d could not be judged: %s\nReplay: %s\n", t.Seed, t.Reason, replayCommand(t.File))
	}
	for _, f := range r.Findings {
		f.summarize(&w)
	}
	return w.String()
}

func (r exploreResult) summarizeCoverage(w *strings.Builder) {
	var verbs, missed []string
	for _, verb := range slices.Sorted(maps.Keys(r.Verbs)) {
		verbs = append(verbs, fmt.Sprintf("%s %d", verb, r.Verbs[verb]))
	}
	for _, path := range slices.Sorted(maps.Keys(r.Paths)) {
		if r.Paths[path] == 0 {
			missed = append(missed, path)
		}
	}
	fmt.Fprintf(w, "Faults fired: %s\nRare paths: %d of %d reached\n", strings.Join(verbs, ", "), len(r.Paths)-len(missed), len(r.Paths))
	if len(missed) > 0 {
		fmt.Fprintf(w, "Never reached: %s\n", strings.Join(missed, ", "))
	}
}

func (f savedFinding) summarize(w *strings.Builder) {
	fmt.Fprintf(w, "\n== %s at seed %d, found after %d seeds and %.1f s. Seeds that fail in this way: %d\n",
		f.Anomaly.Kind, f.Seed, f.AfterSeeds, f.AfterSeconds, f.FailingSeeds)
	if f.ShrinkRuns > 0 {
		fmt.Fprintf(w, "Shrunk from %d faults to %d, in %d runs.\n", f.DrawnFaults, f.Faults, f.ShrinkRuns)
	}
	switch {
	case f.PassesWithoutBugs == nil:
	case *f.PassesWithoutBugs:
		w.WriteString("It passes with the bug switched off.\n")
	case len(f.Scenario.Cluster.Bugs) == 0:
		w.WriteString("The bug is not the cause: it fails in the same way with the bug switched off.\n")
	default:
		w.WriteString("It does not pass with the bug switched off.\n")
	}
	summarizeAnomalies(w, []checkers.Anomaly{f.Anomaly})
	fmt.Fprintf(w, "\nReplay: %s\n", replayCommand(f.File))
}

var plainShellWord = regexp.MustCompile(`^[\pL\pN_./-]+$`)

func replayCommand(file string) string {
	if !plainShellWord.MatchString(file) {
		file = "'" + strings.ReplaceAll(file, "'", `'\''`) + "'"
	}
	return "brokerlab run " + file
}
