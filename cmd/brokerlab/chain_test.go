package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAChainTellsHowAnAnomalyCameAbout(t *testing.T) {
	for scenario, story := range map[string][]string{
		"acks-one": {
			"5.000 s  fault: isolate broker-1", "broker 1 acknowledged offsets", "alone (acks=1)", "cut off since 5.000 s",
			"led orders/0 from offset", "broker 1 truncated offsets", "cure  acks=all would have refused",
		},
		"deposed-leader": {"led orders/0 from offset", "although the controller had deposed it", "broker 1 truncated offsets"},
		"unclean-election": {
			"under acks=all", "from outside the ISR", "without the record", "truncated offsets", "cure  unclean.leader.election.enable=false",
		},
		"retry-duplicates": {"shop-1 sent record", "drop-response", "after 2 attempts", "cure  enable.idempotence=true"},
		"zombie-consumer": {
			"billing-1 processed record", "billing-1 was paused", "group billing removed billing-1", "billing-2 was given",
			"processed it again", "cure  session.timeout.ms",
		},
		"early-commit": {
			"billing-1 read record", "accepted a commit", "billing-1 was killed", "which the group had committed",
			"no member of group billing had processed", "cure  enable.auto.commit=false",
		},
	} {
		t.Run(scenario, func(t *testing.T) {
			dir := t.TempDir()
			ran, _ := exits(t, exitPass, "run", scenario, "--out", dir)
			checked, _ := exits(t, exitPass, "check", filepath.Join(dir, "history.jsonl"))
			for _, summary := range []string{ran, checked} {
				_, rest, _ := strings.Cut(summary, "\nAnomalies:")
				for _, step := range story {
					var found bool
					if _, rest, found = strings.Cut(rest, step); !found {
						t.Fatalf("%q is not in its place in:\n%s", step, summary)
					}
				}
			}
			wantText(t, string(readOutput(t, dir, "report.html")), `<ol class="chain">`, `<li class="cure">`)
		})
	}
}
