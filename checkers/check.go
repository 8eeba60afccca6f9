// Package checkers judges a history: it finds the anomalies in what clients saw, says which of them Kafka itself
// permits, and gives the verdict.
//
// Kafka does not promise a perfect log. Under acks=1 it may lose an acknowledged write, and under acks=all it may not,
// so the same sight is a lesson in one run and a bug in another. A judgement therefore has three steps, each a package
// under internal:
//
//	detect  what clients saw that a perfect log would never show    record a was acknowledged, and is gone
//	permit  whether what happened lets Kafka do that                acks=1, and a new leader began without it
//	chain   how it came about, and what would have prevented it     the cut, the election, and acks=all
//
// A fourth package, outcome, measures what all that meant for the messages.
//
// A run passes if it meets its objectives, and each anomaly is permitted and of a kind that its scenario expects or
// allows. Where a check cannot decide, the verdict is unknown and never pass.
package checkers

import (
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/internal/outcome"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/chain"
	"github.com/brokerlab/brokerlab/checkers/internal/detect"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// Check judges a history, whose entries must be such as history.Read accepts. The same history always gives the
// same result.
func Check(h *history.History) Result {
	run := facts.Index(h)
	result := Result{
		Version:   Version,
		Scenario:  h.Header.Scenario,
		Target:    h.Header.Target,
		Seed:      h.Header.Seed,
		Records:   countRecords(run),
		Anomalies: []Anomaly{},
		Notice:    settings.Join(h.Header.Notice),
	}
	if run.Flaw != "" {
		// Anomalies found in such a history could be the recorder's and not the cluster's.
		result.Undecided = []string{fmt.Sprintf("The history cannot be judged: %s.", run.Flaw)}
		result.Verdict, result.Reasons, result.Records.Unchecked = Unknown, result.Undecided, result.Records.Acked
		result.Headline = "What happened to the messages is not known"
		return result
	}
	if run.Service == nil && len(run.Partitions) == 0 && len(run.Sends) == 0 && !slices.ContainsFunc(run.Groups, (*facts.Group).Appears) {
		result.Undecided = []string{"The history holds no operation to check."}
	}
	rules := permit.New(run)
	detector := detect.New(run, rules)
	ofKind := map[Kind]detect.Findings{}
	for _, kind := range kinds {
		found := kind.find(detector)
		ofKind[kind.kind] = found
		result.Undecided = append(result.Undecided, found.Undecided...)
		result.Records.Unchecked += found.Unchecked
		for _, f := range found.List {
			result.Anomalies = append(result.Anomalies, newAnomaly(kind, f, chain.Tell(run, rules, f.Plot, f.Extents[0], f.Grant)))
		}
		commonestFirst(result.Anomalies[len(result.Anomalies)-len(found.List):])
	}
	result.Undecided = Distinct(result.Undecided) // One doubt can keep several kinds from being judged.
	markAftermath(result.Anomalies)
	result.Report = outcome.Measure(run, outcome.Anomalies{
		Lost: ofKind[LostWrite].ByTopic(), Repeated: ofKind[Duplicate].ByTopic(), Redelivered: ofKind[Redelivery].ByGroup,
	})
	result.UnavailableSeconds, result.Service = result.Outcome.WriteOutageSeconds, measureService(run, result)
	result.Verdict, result.Reasons = judge(h.Header, result, append(unfired(run), result.Undecided...))
	result.Headline = headline(h.Header, result)
	return result
}

// Distinct keeps the first of each value, in place.
func Distinct[T comparable](values []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(values, func(value T) bool {
		again := seen[value]
		seen[value] = true
		return again
	})
}

// unfired says how a run fell short of what it was meant to test.
func unfired(run *facts.Run) (reasons []string) {
	for _, f := range run.Account.Faults {
		if !f.Fired() {
			reasons = append(reasons, fmt.Sprintf("A %s fault never fired: %s.", f.Verb, f.Text))
		}
	}
	return reasons
}

// judge gives the verdict. A missed objective, or an anomaly that must not be there, fails a run whatever is undecided.
// An anomaly that is missing fails it only if nothing is, since a fault that never fired may be why.
func judge(header history.Header, r Result, undecided []string) (Verdict, []string) {
	var wrong, missing []string
	for _, a := range r.Failures(header) {
		if a.Cause != "" {
			wrong = append(wrong, fmt.Sprintf("%s appeared, caused by %s.", a.Kind, a.Cause))
		} else if a.PermittedBy == "" {
			wrong = append(wrong, fmt.Sprintf("Nothing in this run permits %s.", a.Kind))
		} else {
			wrong = append(wrong, fmt.Sprintf("%s appeared, permitted by %s, but the scenario neither expects nor allows it.", a.Kind, a.PermittedBy))
		}
	}
	for _, o := range r.Missed() {
		wrong = append(wrong, o.String())
	}
	for _, name := range header.Expect {
		if !slices.ContainsFunc(r.Anomalies, func(a Anomaly) bool { return string(a.Kind) == name }) {
			missing = append(missing, fmt.Sprintf("The scenario expects %s, which did not appear.", name))
		}
	}
	reasons := slices.Concat(wrong, undecided, missing)
	switch {
	case len(reasons) == 0:
		return Pass, nil
	case len(wrong) == 0 && len(undecided) > 0:
		return Unknown, reasons
	}
	return Fail, reasons
}
