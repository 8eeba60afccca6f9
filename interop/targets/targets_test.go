package targets

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/interop/harness"
)

// servingMarks is what a node of each target with processes logs once it serves.
var servingMarks = map[string]string{"local": " serves on ", "kafka": "Kafka Server started"}

func targetFlags(target string) []string {
	if target == "kafka" {
		return []string{"--target", target, "--kafka-home", harness.Jars()}
	}
	return []string{"--target", target}
}

func (r *run) keptLogs(target string, brokers int) {
	r.t.Helper()
	mark, hasLogs := servingMarks[target]
	for id := 1; hasLogs && id <= brokers; id++ {
		if log := r.log(fmt.Sprint("broker-", id)); !strings.Contains(log, mark) {
			r.t.Errorf("the log of broker-%d lacks %q:\n%s", id, mark, log)
		}
	}
}

// The runs of one target follow one another, so that only one cluster of Java programs runs at a time.
func TestTheSameScenariosEndAlikeOnEveryTarget(t *testing.T) {
	t.Parallel()
	for _, target := range []string{"sim", "local", "kafka"} {
		t.Run(target, func(t *testing.T) {
			t.Parallel()
			t.Run("a crash loses nothing", func(t *testing.T) {
				r := startRun(t, nil, "crash", targetFlags(target)...)
				if kinds := r.passes(target); len(kinds) > 0 {
					t.Errorf("found %v", kinds)
				}
				if lastEpoch(r.history(), 0) == 0 {
					t.Error("the leader never changed, so the kill did nothing")
				}
				r.keptLogs(target, 3)
			})
			t.Run("a lost answer makes a duplicate", func(t *testing.T) {
				r := startRun(t, nil, "lost-answer", targetFlags(target)...)
				if kinds := r.passes(target); !slices.Equal(kinds, []checkers.Kind{checkers.Duplicate}) {
					t.Errorf("found %v", kinds)
				}
				r.keptLogs(target, 1)
			})
			if mark, hasProcesses := servingMarks[target]; hasProcesses {
				t.Run("Ctrl-C leaves only the logs", func(t *testing.T) {
					r := startRun(t, nil, "lost-answer", append(targetFlags(target), "--set", "duration=10m")...)
					r.interruptOnce("a process that serves", func() bool {
						return strings.Contains(r.log("broker-1"), mark) && len(processesIn(t, r.temp)) == 1
					})
					r.keptLogs(target, 1)
				})
			}
		})
	}
}
