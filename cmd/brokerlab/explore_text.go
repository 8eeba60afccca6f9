package main

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/scenarios"
)

func exploreText(r scenarios.SavedExploration) string {
	var w strings.Builder
	fmt.Fprintf(&w, "%s  %d seeds in %.1f s", strings.ToUpper(string(r.Verdict())), r.Seeds, r.WallSeconds)
	if r.Seeds > 0 {
		fmt.Fprintf(&w, ", %.0f seeds a minute", float64(r.Seeds)*60/r.WallSeconds)
	}
	if r.Interrupted {
		w.WriteString(", interrupted")
	}
	fmt.Fprintf(&w, "\nFindings: %d. Runs that could not be judged: %d.\n", len(r.Findings), r.TroubledSeeds)
	summarizeNotice(&w, r.Notice)
	summarizeObjectives(&w, "Objectives, in the worst run for each", r.Objectives)
	w.WriteString("\n")
	summarizeCoverage(&w, r.Exploration)
	for _, t := range r.Troubles {
		fmt.Fprintf(&w, "\nSeed %d could not be judged: %s\nReplay: %s\n", t.Seed, t.Reason, replayCommand(t.File))
	}
	for _, f := range r.Findings {
		summarizeFinding(&w, f)
	}
	return w.String()
}

func firedVerbs(r scenarios.Exploration) string {
	var verbs []string
	for _, verb := range slices.Sorted(maps.Keys(r.Verbs)) {
		verbs = append(verbs, fmt.Sprintf("%s %d", verb, r.Verbs[verb]))
	}
	return strings.Join(verbs, ", ")
}

func summarizeCoverage(w *strings.Builder, r scenarios.Exploration) {
	var missed []string
	for _, path := range slices.Sorted(maps.Keys(r.Paths)) {
		if r.Paths[path] == 0 {
			missed = append(missed, path)
		}
	}
	fmt.Fprintf(w, "Faults fired: %s\nRare paths: %d of %d reached\n", firedVerbs(r), len(r.Paths)-len(missed), len(r.Paths))
	fmt.Fprintf(w, "Runs in which some fault never fired: %d. Runs with almost nothing acknowledged: %d.\n", r.UnfiredSeeds, r.IdleSeeds)
	if len(missed) > 0 {
		fmt.Fprintf(w, "Never reached: %s\n", strings.Join(missed, ", "))
	}
}

func summarizeFinding(w *strings.Builder, f scenarios.SavedFinding) {
	at := "at"
	if f.Objective != nil {
		at = "at its worst at"
	}
	fmt.Fprintf(w, "\n== %s %s seed %d, found after %d seeds and %.1f s. Seeds that fail in this way: %d\n",
		f.Anomaly.Kind, at, f.Seed, f.AfterSeeds, f.AfterSeconds, f.FailingSeeds)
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
	if f.Objective == nil {
		summarizeAnomalies(w, []checkers.Anomaly{f.Anomaly})
	} else {
		w.WriteString("\n")
		summarizeChain(w, f.Anomaly)
	}
	if f.Cure != nil {
		fmt.Fprintf(w, "\n%s\n", f.Cure)
	}
	fmt.Fprintf(w, "\nReplay: %s\n", replayCommand(f.File))
}

var plainShellWord = regexp.MustCompile(`^[\pL\pN_./-]+$`)

func replayCommand(file string, more ...string) string {
	words := []string{"brokerlab run"}
	for _, word := range append([]string{file}, more...) {
		if !plainShellWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}
