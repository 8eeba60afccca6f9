package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/internal/figure"
	"github.com/brokerlab/brokerlab/scenarios"
)

// testText words a test whose files are in a folder. Command is what follows a file to replay it.
type testText struct {
	dir     string
	command []string
}

func (t testText) result(r scenarios.TestResult) string {
	var w strings.Builder
	unit := "input"
	if r.Service.Reads == "" {
		unit = "acknowledged record"
	}
	fmt.Fprintf(&w, "%s  %s, held to %s: %s and %s in %.1f s", strings.ToUpper(string(r.Verdict)), r.Service.Name, r.Service.Guarantee,
		figure.Counted(r.Seeds, "run"), figure.Counted(r.Inputs, unit), r.WallSeconds)
	if r.Interrupted {
		w.WriteString(", interrupted")
	}
	fmt.Fprintf(&w, "\nFaults fired: %s\n", cmp.Or(firedVerbs(r.Exploration), "none"))
	if r.Crashes > 0 {
		fmt.Fprintf(&w, "The service ended by itself %s, and was restarted.\n", figure.Counted(r.Crashes, "time"))
	}
	if len(r.Unreachable) > 0 {
		fmt.Fprintf(&w, "A guest can reach only the brokers, so its tries at these failed: %s\n", printable(strings.Join(r.Unreachable, ", ")))
	}
	summarizeNotice(&w, r.Notice)
	for _, trouble := range r.Troubles {
		fmt.Fprintf(&w, "\nSeed %d could not be judged: %s\nReplay: %s\n", trouble.Seed, trouble.Reason, t.replay(trouble.Name()))
	}
	for _, f := range r.Findings {
		w.WriteString("\n" + t.finding(f))
	}
	return w.String()
}

func (t testText) finding(f scenarios.TestFinding) string {
	var w strings.Builder
	fmt.Fprintf(&w, "== %s at seed %d, found after %.1f s\n%s\n", f.Anomaly.Kind, f.Seed, f.AfterSeconds, f.Run.Result.Headline)
	if f.DrawnFaults == 0 {
		w.WriteString("It takes no fault at all.\n")
	} else if f.Faults < f.DrawnFaults {
		fmt.Fprintf(&w, "Shrunk from %d faults to %d.\n", f.DrawnFaults, f.Faults)
	}
	if f.Played > 0 {
		fmt.Fprintf(&w, "Played %d more times, it showed in %d.\n", f.Played, f.Showed)
	}
	summarizeFaults(&w, f.Run.History)
	summarizeCrashes(&w, f.Run.Result)
	summarizeAnomalies(&w, slices.DeleteFunc(slices.Clone(f.Run.Result.Anomalies), func(a checkers.Anomaly) bool { return !a.Fails(f.Run.History.Header) }))
	summarizeObjectives(&w, "Objectives", f.Run.Result.Objectives)
	fmt.Fprintf(&w, "\nReplay: %s\n", t.replay(f.Name))
	return w.String()
}

func (t testText) replay(name string) string {
	return replayCommand(filepath.Join(t.dir, name+".yaml"), t.command...)
}
