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
// A run passes if each anomaly is permitted, and of a kind that its scenario expects or allows. Where a check cannot
// decide, the verdict is unknown and never pass.
package checkers

import (
	"fmt"
	"slices"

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
		Version:            Version,
		Scenario:           h.Header.Scenario,
		Target:             h.Header.Target,
		Seed:               h.Header.Seed,
		Records:            countRecords(run),
		UnavailableSeconds: longestGap(run).Seconds(),
		Anomalies:          []Anomaly{},
		Notice:             settings.Join(h.Header.Notice),
	}
	if run.Flaw != "" {
		// Anomalies found in such a history could be the recorder's and not the cluster's.
		result.Undecided = []string{fmt.Sprintf("The history cannot be judged: %s.", run.Flaw)}
		result.Verdict, result.Reasons, result.Records.Unchecked = Unknown, result.Undecided, result.Records.Acked
		return result
	}
	if len(run.Partitions) == 0 && len(run.Sends) == 0 && !slices.ContainsFunc(run.Groups, (*facts.Group).Appears) {
		result.Undecided = []string{"The history holds no operation to check."}
	}
	rules := permit.New(run)
	detector := detect.New(run, rules)
	for _, kind := range kinds {
		found := kind.find(detector)
		result.Undecided = append(result.Undecided, found.Undecided...)
		result.Records.Unchecked += found.Unchecked
		for _, f := range found.List {
			result.Anomalies = append(result.Anomalies, newAnomaly(kind, f, chain.Tell(run, rules, f.Plot, f.Extents[0], f.Grant)))
		}
	}
	result.Undecided = distinct(result.Undecided)
	result.Verdict, result.Reasons = judge(h.Header, result.Anomalies, append(unfired(run), result.Undecided...))
	return result
}

// distinct keeps the first of each sentence, since one doubt can keep several kinds from being judged.
func distinct(sentences []string) []string {
	said := map[string]bool{}
	return slices.DeleteFunc(sentences, func(s string) bool {
		again := said[s]
		said[s] = true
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

// judge gives the verdict. An anomaly that must not be there fails a run whatever is undecided. One that is
// missing fails it only if nothing is, since a fault that never fired may be why.
func judge(header history.Header, anomalies []Anomaly, undecided []string) (Verdict, []string) {
	var wrong, missing []string
	for _, a := range anomalies {
		name := string(a.Kind)
		switch {
		case a.PermittedBy == "":
			wrong = append(wrong, fmt.Sprintf("Nothing in this run permits %s.", name))
		case a.Fails(header):
			wrong = append(wrong, fmt.Sprintf("%s appeared, permitted by %s, but the scenario neither expects nor allows it.", name, a.PermittedBy))
		}
	}
	for _, name := range header.Expect {
		if !slices.ContainsFunc(anomalies, func(a Anomaly) bool { return string(a.Kind) == name }) {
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
