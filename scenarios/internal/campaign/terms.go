package campaign

import (
	"cmp"
	"fmt"
	"strings"
)

// Terms says what a campaign was asked to do. Its shards have the same terms, apart from Shard.
type Terms struct {
	// Build is the version of the program that ran it.
	Build string `json:"build"`
	// Scenario is a digest of the one that was given, after any changes to it.
	Scenario      string   `json:"scenario_digest,omitempty"`
	Bugs          []string `json:"bugs,omitempty"`
	Verbs         []string `json:"verbs,omitempty"`
	BudgetBrokers int      `json:"budget_brokers,omitempty"`
	BudgetZones   int      `json:"budget_zones,omitempty"`
	// Program is a digest of the words that name a user's service on a command line, which can hold secrets. GuestTrace is the trace hash of a guest's run
	// without faults, which tells apart two programs that have one name.
	Program    string `json:"program_digest,omitempty"`
	GuestTrace string `json:"guest_trace_hash,omitempty"`
	// Seeds and ForSeconds are 0 where there was no limit.
	From        uint64  `json:"from"`
	Seeds       uint64  `json:"seeds,omitempty"`
	ForSeconds  float64 `json:"for_seconds,omitempty"`
	StopAtFirst bool    `json:"stop_at_first"`
	NoShrink    bool    `json:"no_shrink"`
	// Shards is 0 for a whole campaign. Otherwise this is the part whose seeds equal Shard, modulo Shards.
	Shard  uint64 `json:"shard,omitempty"`
	Shards uint64 `json:"shards,omitempty"`
}

// differences says in what two reports are not shards of one campaign.
func (t Terms) differences(other Terms) (all []string) {
	theirs := other.words()
	for i, term := range t.words() {
		if ours, theirs := term.value, theirs[i].value; ours != theirs {
			all = append(all, fmt.Sprintf("%s (%s and %s)", term.name, cmp.Or(ours, "none"), cmp.Or(theirs, "none")))
		}
	}
	return all
}

type term struct{ name, value string }

func (t Terms) words() []term {
	return []term{
		{"the version of brokerlab", t.Build},
		{"the digest of the scenario and its changes", t.Scenario},
		{"--bug", strings.Join(t.Bugs, ",")},
		{"--verbs", strings.Join(t.Verbs, ",")},
		{"--budget", fmt.Sprintf("brokers=%d zones=%d", t.BudgetBrokers, t.BudgetZones)},
		{"the digest of the service's command", t.Program},
		{"the trace of the guest's run without faults", t.GuestTrace},
		{"--from", fmt.Sprint(t.From)},
		{"--seeds", fmt.Sprint(t.Seeds)},
		{"--for", fmt.Sprint(t.ForSeconds, "s")},
		{"stopping at the first finding", fmt.Sprint(t.StopAtFirst)},
		{"--no-shrink", fmt.Sprint(t.NoShrink)},
		{"the number of shards", fmt.Sprint(t.Shards)},
	}
}

// seedsAmong is how many of the campaign's first n seeds are this shard's.
func (t Terms) seedsAmong(n uint64) uint64 {
	skipped := (t.Shard%t.Shards + t.Shards - t.From%t.Shards) % t.Shards
	if n <= skipped {
		return 0
	}
	return (n-skipped-1)/t.Shards + 1
}
