package scenarios_test

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/scenarios"
)

func load(t *testing.T, path string) *scenarios.Scenario {
	t.Helper()
	s, err := scenarios.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// Each file keeps a case that once failed a run of a sound broker, and says in "# reaches:" lines how to know it: by an
// anomaly and its permit, a rare path of the broker, or one of the situations below. Timing decides which seeds reach
// it, so the test takes the first of several that does. Every seed that it tries must pass.
func TestWhatCampaignsFoundStaysFixed(t *testing.T) {
	const seedsToTry = 30
	paths, _ := filepath.Glob("testdata/found/*.yaml")
	if len(paths) == 0 {
		t.Fatal("no scenarios")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			s, missed := load(t, path), map[string]int{}
			marks := marksIn(t, path)
			for seed := range uint64(seedsToTry) {
				r := play(t, s, max(s.Seed, 1)+seed)
				if r.Result.Verdict == checkers.Fail || len(r.Result.Undecided) > 0 {
					t.Fatalf("seed %d: %q", r.Result.Seed, r.Result.Reasons)
				}
				lacking := slices.DeleteFunc(slices.Clone(marks), r.reaches)
				if len(lacking) == 0 {
					return
				}
				missed[lacking[0]]++
			}
			t.Fatalf("no seed reached the case, for want of %v", missed)
		})
	}
}

func marksIn(t *testing.T, path string) (marks []string) {
	text, err := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if mark, found := strings.CutPrefix(line, "# reaches:"); found {
			marks = append(marks, strings.TrimSpace(mark))
		}
	}
	if len(marks) == 0 {
		t.Fatal(cmp.Or(err, errors.New("the file does not say what it reaches")))
	}
	return marks
}

func (r run) reaches(mark string) bool {
	if holds := situations[mark]; holds != nil {
		return holds(r, fold.Of(r.History))
	}
	return slices.Contains(r.Reached, mark) ||
		slices.ContainsFunc(r.Result.Anomalies, func(a checkers.Anomaly) bool { return string(a.Kind)+" by "+a.PermittedBy == mark })
}

// situations are the cases whose point is that they show no anomaly.
var situations = map[string]func(run, *fold.Account) bool{
	"a poll that passes a record of the final log": func(r run, _ *fold.Account) bool {
		final := r.entries(func(e history.Entry) bool { return e.Type == history.FinalRead })[0]
		return len(r.entries(func(poll history.Entry) bool {
			return poll.Op == history.OpPoll && slices.ContainsFunc(final.Records, func(kept history.Record) bool {
				return poll.Offset <= kept.Offset && kept.Offset < poll.Records[0].Offset
			})
		})) > 0
	},
	"an assignment from a new coordinator, in the same epoch": func(r run, _ *fold.Account) bool {
		return len(r.entries(func(assign history.Entry) bool {
			if assign.Type != history.Assign {
				return false
			}
			beats := r.entries(func(e history.Entry) bool {
				return e.Op == history.OpHeartbeat && e.Type != history.Invoke && e.Client == assign.Client && e.Time <= assign.Time
			})
			n := len(beats)
			return n >= 2 && beats[n-2].Type == history.OK && beats[n-2].Generation == assign.Generation && beats[n-2].Node != beats[n-1].Node
		})) > 0
	},
	"a sentinel that was lost and written again": func(r run, _ *fold.Account) bool {
		acks := r.entries(func(e history.Entry) bool { return e.Client == "lab" && e.Op == history.OpSend && e.Type == history.OK })
		return len(acks) == 2 && acks[1].Offset <= acks[0].Offset
	},
	"a sentinel that was lost below the end of the log": func(r run, _ *fold.Account) bool {
		acks := r.entries(func(e history.Entry) bool {
			return e.Client == "lab" && e.Op == history.OpSend && e.Type == history.OK && e.Topic == "orders" && e.Partition == 0
		})
		return len(acks) == 2 && acks[1].Offset > acks[0].Offset
	},
	"a lost record below the last leader's end, where the final log shows nothing": func(r run, a *fold.Account) bool {
		final := r.entries(func(e history.Entry) bool { return e.Type == history.FinalRead })[0]
		leaders := a.Partition(final.TopicPartition()).Leaderships
		return len(r.entries(func(ack history.Entry) bool {
			return ack.Client == "till-1" && ack.Op == history.OpSend && ack.Type == history.OK && ack.Offset < leaders[len(leaders)-1].DivergedAt &&
				!slices.ContainsFunc(final.Records, func(kept history.Record) bool { return kept.Offset == ack.Offset })
		})) > 0
	},
	"a value that was compacted for a write that was lost": func(r run, _ *fold.Account) bool {
		return slices.ContainsFunc(r.Result.Anomalies, func(a checkers.Anomaly) bool {
			return strings.Contains(a.Explanation, "compaction can have removed it")
		})
	},
	"offsets of a member that had left, refused in its transaction": func(r run, _ *fold.Account) bool {
		left := r.entries(func(e history.Entry) bool { return e.Op == history.OpLeave && e.Type == history.OK })
		return len(left) > 0 && len(r.entries(func(e history.Entry) bool {
			return e.Op == history.OpCommit && e.Type == history.Fail && e.Transaction > 0 && e.Client == left[0].Client && e.Time > left[0].Time
		})) > 0
	},
	"a sentinel that a later leader confirmed":         func(r run, a *fold.Account) bool { return r.misdatedSentinel(a).Attempts > 1 },
	"a sentinel that a leader wrote in an older epoch": func(r run, a *fold.Account) bool { return r.misdatedSentinel(a).Attempts == 1 },
	"an election that no active controller announced": func(_ run, a *fold.Account) bool {
		active := ""
		return slices.ContainsFunc(a.Events, func(entry *history.Line) bool {
			if _, elected := entry.Event.(event.ControllerElected); elected {
				active = entry.Client
			}
			change, _ := entry.Event.(event.PartitionChanged)
			return change.Election.IsLossy() && entry.Client != active
		})
	},
}

// misdatedSentinel is an acknowledgement to the lab of an offset that was written before the epoch which it names, or
// else the zero entry.
func (r run) misdatedSentinel(a *fold.Account) history.Entry {
	for _, ack := range r.entries(func(e history.Entry) bool { return e.Client == "lab" && e.Op == history.OpSend && e.Type == history.OK }) {
		for _, entry := range a.Events {
			if e, leads := entry.Event.(event.BecameLeader); leads && e.TopicPartition == ack.TopicPartition() && e.Epoch == ack.Epoch && e.EndOffset > ack.Offset {
				return ack
			}
		}
	}
	return history.Entry{}
}

// Each file is as explore --bug wrote it. Its seed belongs to one build, so the seeds after it may stand in.
func TestEachShrunkBugFailsWithItsSwitchAndPassesWithout(t *testing.T) {
	const seedsToTry = 50
	for _, name := range bugs.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := load(t, "testdata/bugs/"+name+".yaml")
			for seed := s.Seed; seed < s.Seed+seedsToTry; seed++ {
				if slices.ContainsFunc(play(t, s, seed).Result.Anomalies, func(a checkers.Anomaly) bool { return a.PermittedBy == "" }) {
					s.Cluster.Bugs = nil
					play(t, s, seed).wantVerdict(checkers.Pass)
					return
				}
			}
			t.Fatalf("%d seeds did not show the bug", seedsToTry)
		})
	}
}
