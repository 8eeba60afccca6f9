package permit_test

import (
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// wantNoExcuse is a property of every story that fails, and so of every kind and of each permit's near misses: no fault
// saves it that came after its end, or that acted on nodes, topics and groups which have no part in it.
func wantNoExcuse(t *testing.T, s *story, kind checkers.Kind, result checkers.Result) {
	t.Helper()
	want := unpermitted(result, kind)
	if want == 0 {
		return
	}
	seed := fnv.New64()
	seed.Write([]byte(t.Name()))
	random, end := rand.New(rand.NewPCG(seed.Sum64(), 0)), s.last().Time
	everyone := []string{"broker-1", "broker-2", "broker-3", "controller-1"}
	for _, c := range s.Header.Clients {
		everyone = append(everyone, c.Name)
	}
	for round := range 6 {
		h, later := story{Header: s.Header, Entries: slices.Clone(s.Entries)}, round%2 == 0
		for i, verb := range fault.Verbs() {
			f := history.FaultRecord{ID: 1000 + i, Phase: history.Injected, Verb: verb.Name, Nodes: []string{"broker-9", "bystander"}, Topic: "other"}
			at := time.Duration(random.Int64N(int64(end)))
			if later {
				f.Nodes, f.Topic, at = everyone, "orders", end+1+time.Duration(random.Int64N(int64(time.Hour)))>>random.IntN(40)
			}
			switch f.Before = 1000; {
			case verb.Object == fault.OnElection && later:
				f.Election = fault.UncleanElection
			case verb.Object == fault.OnElection: // It concerns every partition.
				continue
			case verb.Object == fault.OnGroups && later:
				f.Groups = []string{"billing"}
			case verb.Object == fault.OnGroups:
				f.Groups = []string{"others"}
			case slices.Contains(verb.Needs, "by"):
				f.By = 30 * 24 * time.Hour
			}
			h.Entries = append(h.Entries, history.Entry{Time: at, Type: history.Fault, Fault: &f})
		}
		if later { // Another client goes on, so that the faults are not simply past the history's end.
			h.Entries = append(h.Entries, history.Entry{Time: end + 2*time.Hour, Type: history.OK, Op: history.OpSeek, Client: "bystander", Topic: "other"})
		}
		// Without a partition's events, nothing shows that a broker has no part in it. That raises doubt, which is no pass.
		got := checkers.Check(h.history())
		if unpermitted(got, kind) < want && (later || !inDoubt(got)) {
			t.Fatalf("faults that were later (%t) or else unrelated excused the %s: %v", later, kind, got.Reasons)
		}
	}
}

func unpermitted(result checkers.Result, kind checkers.Kind) (count int) {
	for _, a := range result.Anomalies {
		if a.Kind == kind && a.PermittedBy == "" {
			count += a.Count
		}
	}
	return count
}
