// Package checkers judges a history: it finds the anomalies in what clients saw, says which of them Kafka itself
// permits, and gives the verdict.
package checkers

import (
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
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
		result.Verdict, result.Reasons = Unknown, []string{fmt.Sprintf("The history cannot be judged: %s.", run.Flaw)}
		return result
	}
	undecided := unexercised(run)
	findings := detectAll(run)
	for _, kind := range Kinds() {
		undecided = append(undecided, findings[kind].Undecided...)
		for _, f := range findings[kind].List {
			result.Anomalies = append(result.Anomalies, newAnomaly(run, kind, f))
		}
	}
	result.Verdict, result.Reasons = judge(h.Header, result.Anomalies, undecided)
	return result
}

func detectAll(run *facts.Run) map[Kind]detect.Findings {
	rules := permit.New(run)
	notLinearizable, stale := detect.Order(run, rules)
	zombies, lostCommits := detect.Commits(run, rules, &notLinearizable, &stale)
	skips, wentBack := detect.Polls(run, rules)
	unseen, redelivered := detect.Work(run, rules)
	duplicates := detect.Duplicates(run, rules)
	detect.Pipelines(run, rules, &unseen, &duplicates)
	return map[Kind]detect.Findings{
		LostWrite:           detect.LostWrites(run, rules),
		Duplicate:           duplicates,
		InconsistentOffsets: detect.InconsistentOffsets(run, rules),
		Phantom:             detect.Phantoms(run, rules),
		AbortedRead:         detect.AbortedReads(run, rules),
		NonmonotonicSend:    detect.NonmonotonicSends(run, rules),
		PollSkip:            skips,
		NonmonotonicPoll:    wentBack,
		NotLinearizable:     notLinearizable,
		Unseen:              unseen,
		DoubleOwnership:     detect.DoubleOwnerships(run, rules),
		ZombieCommit:        zombies,
		LostCommit:          lostCommits,
		TornTransaction:     detect.TornTransactions(run, rules),
		Stuck:               detect.Stalls(run, rules),
		Invariant:           detect.Invariants(run),
		Redelivery:          redelivered,
		StaleRead:           stale,
	}
}

// unexercised says how a run fell short of what it was meant to test.
func unexercised(run *facts.Run) []string {
	var reasons []string
	if len(run.Partitions) == 0 && len(run.Sends) == 0 && len(run.Groups) == 0 {
		reasons = append(reasons, "The history holds no operation to check.")
	}
	for _, e := range run.Faults {
		if e.Fault.Phase == history.NeverFired {
			reasons = append(reasons, fmt.Sprintf("A %s fault never fired: %s.", e.Fault.Verb, e.Fault.Text))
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
		case !a.Kind.IsNote() && !slices.Contains(header.Expect, name) && !slices.Contains(header.Allow, name):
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
