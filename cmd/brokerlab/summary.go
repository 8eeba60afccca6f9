package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/brokerlab/brokerlab/internal/figure"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/reports"
)

// maxFaultLines keeps a fault that repeats from pushing the verdict off the screen.
const maxFaultLines = 12

const maxInputsShown = 6

// printResult prints what a command found, as JSON or as text.
func printResult[Result any](command *cobra.Command, asJSON bool, result Result, text func(Result) string) error {
	if asJSON {
		encoder := json.NewEncoder(command.OutOrStdout())
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	_, err := io.WriteString(command.OutOrStdout(), printable(text(result)))
	return err
}

// exitFor gives a command the exit status of a verdict.
func exitFor(verdict checkers.Verdict) error {
	switch verdict {
	case checkers.Pass:
		return nil
	case checkers.Fail:
		return &exitError{status: exitFail}
	}
	return &exitError{status: exitUndecided}
}

// announce prints the result of one run, and returns its exit status.
func announce(command *cobra.Command, h *history.History, result checkers.Result, asJSON bool) error {
	return cmp.Or(printResult(command, asJSON, result, func(r checkers.Result) string { return summary(h, r) }), exitFor(result.Verdict))
}

// publish ends a command that has written, or failed to write, its files in dir. It prints the result either way.
func publish[Result any](command *cobra.Command, dir string, unwritten error, asJSON bool, result Result, text func(Result) string) error {
	if err := errors.Join(unwritten, printResult(command, asJSON, result, text)); err != nil {
		return err
	}
	pointToReport(command, dir)
	return nil
}

// checkOut comes before the work, which a folder that cannot be written should not cost the user.
func checkOut(dir string) error {
	if err := reports.CheckFolder(dir); err != nil {
		return badInput(fmt.Errorf("--out: %w", err))
	}
	return nil
}

func pointToReport(command *cobra.Command, dir string) {
	command.PrintErrf("\nReport: %s\n", filepath.Join(dir, reports.PageFile))
}

func summarizeOutcome(w *strings.Builder, r checkers.Result) {
	if r.Service != nil {
		w.WriteString("\nThese figures are of the lab's own clients, and not of the service:")
	}
	w.WriteString("\n" + reports.OutcomeText(r))
	summarizeObjectives(w, "Objectives", r.Objectives)
	fmt.Fprintf(w, "\nRecords: %d sent, %d acknowledged, %d failed, %d unknown, %d consumed\n",
		r.Records.Sent, r.Records.Acked, r.Records.Failed, r.Records.Unknown, r.Records.Consumed)
	fmt.Fprintf(w, "Acknowledged records that could not be checked: %d\n", r.Records.Unchecked)
}

func summary(h *history.History, r checkers.Result) string {
	var w strings.Builder
	fmt.Fprintf(&w, "%s\n%s  %s, seed %d", r.Headline, strings.ToUpper(string(r.Verdict)), cmp.Or(r.Scenario, "history"), r.Seed)
	if r.SimulatedSeconds > 0 {
		fmt.Fprintf(&w, ", %.1f simulated seconds in %.2f s", r.SimulatedSeconds, r.WallSeconds)
	}
	w.WriteString("\n")
	for _, reason := range r.Reasons {
		fmt.Fprintf(&w, "  %s\n", reason)
	}
	summarizeNotice(&w, r.Notice)
	if r.Service == nil || r.Records.Sent > 0 {
		summarizeOutcome(&w, r)
	}
	summarizeFaults(&w, h)
	summarizeCrashes(&w, r)
	summarizeOutages(&w, r)
	if len(r.Anomalies) > 0 {
		summarizeAnomalies(&w, r.Anomalies)
	} else if len(r.Outages) == 0 && r.Outcome.FailedSends == 0 {
		w.WriteString("\nNo anomalies.\n")
	}
	return w.String()
}

func summarizeNotice(w *strings.Builder, notice settings.Notice) {
	for _, warning := range notice.Warnings() {
		fmt.Fprintf(w, "Warning: %s\n", warning)
	}
}

func summarizeFaults(w *strings.Builder, h *history.History) {
	var lines []string
	for _, entry := range h.Lines {
		switch fault := entry.Fault; {
		case fault == nil:
		case fault.Phase == history.Injected:
			lines = append(lines, fmt.Sprintf("%8.2f s  %s\n", entry.Time.Seconds(), fault.Text))
		case fault.Phase == history.Undone:
			lines = append(lines, fmt.Sprintf("%8.2f s  undo %s %s\n", entry.Time.Seconds(), fault.Verb, strings.Join(fault.Nodes, ", ")))
		}
	}
	if len(lines) == 0 {
		return
	}
	if len(lines) > maxFaultLines {
		lines = append(lines[:maxFaultLines], fmt.Sprintf("  and %d more\n", len(lines)-maxFaultLines))
	}
	w.WriteString("\nFaults:\n" + strings.Join(lines, ""))
}

func summarizeCrashes(w *strings.Builder, r checkers.Result) {
	if r.Service == nil || len(r.Service.Crashes) == 0 {
		return
	}
	w.WriteString("\nCrashes of its own, each followed by a restart:\n")
	for _, crash := range r.Service.Crashes[:min(len(r.Service.Crashes), maxFaultLines)] {
		fmt.Fprintf(w, "%8.2f s  %s\n", *crash.Seconds, crash.Text)
	}
}

func summarizeObjectives(w *strings.Builder, title string, objectives []checkers.Objective) {
	if len(objectives) > 0 {
		fmt.Fprintf(w, "\n%s:\n", title)
	}
	for _, o := range objectives {
		fate, write := "MISSED", o.Gauge().Write
		if o.Met {
			fate = "met"
		}
		fmt.Fprintf(w, "  %-6s  %s: %s, with a limit of %s\n", fate, o.Title(), write(o.Measured), write(o.Limit))
	}
}

// summarizeOutages leaves all but the longest to the report.
func summarizeOutages(w *strings.Builder, r checkers.Result) {
	if len(r.Outages) > 0 {
		w.WriteString("\nLongest outages:\n")
	}
	for _, o := range r.LongestOutages(func(checkers.Outage) bool { return true }) {
		fmt.Fprintf(w, "  %s.\n", o)
		for _, part := range o.Parts {
			fmt.Fprintf(w, "    %10s  %s: %s\n", figure.Seconds(part.Seconds), part.Cause, part.Text)
		}
		if cure := o.Cure(); cure.Text != "" {
			fmt.Fprintf(w, "    %10s  %s\n", "cure", cure.Text)
		}
	}
}

func summarizeAnomalies(w *strings.Builder, anomalies []checkers.Anomaly) {
	w.WriteString("\nAnomalies:\n")
	for _, a := range anomalies {
		if slices.ContainsFunc(anomalies, a.Follows) {
			continue
		}
		standing := "which Kafka does not permit"
		if a.PermittedBy != "" {
			standing = "permitted by " + a.PermittedBy
		}
		if a.Cause != "" {
			standing = fmt.Sprintf("caused by %s, in the %s", a.Cause, a.Blame)
		}
		fmt.Fprintf(w, "  %s (%d), %s\n", a.Kind, a.Count, standing)
		summarizeChain(w, a)
		if shown := a.Inputs[:min(len(a.Inputs), maxInputsShown)]; len(shown) < len(a.Inputs) {
			fmt.Fprintf(w, "    Inputs: %s, and %d more in result.json\n", strings.Join(shown, ", "), len(a.Inputs)-len(shown))
		} else if len(shown) > 0 {
			fmt.Fprintf(w, "    Inputs: %s\n", strings.Join(shown, ", "))
		}
		var sights []string
		for _, other := range anomalies {
			if other.Follows(a) {
				sights = append(sights, fmt.Sprintf("%s (%d)", other.Kind, other.Count))
			}
		}
		if len(sights) > 0 {
			fmt.Fprintf(w, "    Clients also saw this loss as %s.\n", strings.Join(sights, ", "))
		}
	}
}

func summarizeChain(w *strings.Builder, a checkers.Anomaly) {
	fmt.Fprintf(w, "    %s\n", a.Explanation)
	for _, step := range a.Chain {
		fmt.Fprintf(w, "    %10s  %s\n", cmp.Or(step.Time(), "cure"), step.Text)
	}
}

// printable keeps text that came from a file from acting on the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
