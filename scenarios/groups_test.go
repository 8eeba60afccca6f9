package scenarios_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/scenarios"
)

const grouped = `
duration: 30s
cluster: {brokers: 3, config: {min.insync.replicas: 2, offsets.topic.num.partitions: 3}}
topics: [{name: orders, partitions: 6}]
producers: [{name: shop, rate: 10, keys: 100}]
consumers: [{name: billing, count: 2, group: accounts, config: {heartbeat.interval.ms: 1000}}]
`

func passes(t *testing.T, name string, sets ...string) run {
	t.Helper()
	return play(t, builtIn(t, name, sets...), 0).wantVerdict(checkers.Pass)
}

// during lists the entries of a type that the workload's clients made between two times, in seconds.
func (r run) during(from, to float64, entryType history.Type, op history.Op) []history.Entry {
	return r.entries(func(e history.Entry) bool {
		return e.Type == entryType && e.Op == op && e.Time.Seconds() >= from && e.Time.Seconds() < to && strings.Contains(e.Client, "-")
	})
}

func (r run) wantClients(what string, entries []history.Entry, want ...string) {
	r.Helper()
	clients := map[string]bool{}
	for _, e := range entries {
		clients[e.Client] = true
	}
	if got := slices.Sorted(maps.Keys(clients)); !slices.Equal(got, want) {
		r.Errorf("%s: %q, want %q", what, got, want)
	}
}

func (r run) anomaly(kind checkers.Kind) checkers.Anomaly {
	if i := slices.IndexFunc(r.Result.Anomalies, func(a checkers.Anomaly) bool { return a.Kind == kind }); i >= 0 {
		return r.Result.Anomalies[i]
	}
	return checkers.Anomaly{}
}

func TestAGroupRepeatsRecordsAndSkipsNone(t *testing.T) {
	for _, name := range []string{"rebalance", "rebalance-848"} {
		for seed := uint64(1); seed <= 6; seed++ {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				t.Parallel()
				r := play(t, builtIn(t, name), seed).wantVerdict(checkers.Pass)
				r.wantClients("at work in the end", r.during(115, 120, history.Process, ""), "billing-1", "billing-2", "billing-3", "billing-4")
			})
		}
	}
}

func TestAZombieIsReplacedAndFindsOutOnWaking(t *testing.T) {
	t.Parallel()
	r := passes(t, "zombie-consumer")
	if taken := r.during(14, 30, history.Assign, ""); len(taken) != 4 {
		t.Errorf("while it was frozen, the other was assigned %+v", taken)
	}
	lost := slices.DeleteFunc(r.during(30, 40, history.Revoke, ""), func(e history.Entry) bool { return e.Reason != history.RevokeLost })
	r.wantClients("lost partitions", lost, "billing-1")
	r.wantClients("had a commit refused", r.during(30, 31, history.Fail, history.OpCommit), "billing-1")
	zombie := r.entries(func(e history.Entry) bool { return e.Type == history.Assign && e.Client == "billing-1" })[0].Member
	for _, commit := range r.during(30, 40, history.OK, history.OpCommit) {
		if commit.Member == zombie {
			t.Errorf("the zombie committed: %+v", commit)
		}
	}
}

func TestCommittingBeforeTheWorkSkipsRecordsAndAfterItDoesNot(t *testing.T) {
	t.Parallel()
	if unseen := passes(t, "early-commit").anomaly(checkers.Unseen); unseen.Count < 50 || unseen.PermittedBy == "" {
		t.Errorf("anomaly: %+v", unseen)
	}
	passes(t, "early-commit", "consumers.hand-off=false", "expect=[]")
}

func TestAnOffsetsTopicWithOneReplicaStopsTheGroupAndNotTheWrites(t *testing.T) {
	t.Parallel()
	r := passes(t, "offsets-one-replica")
	r.wantClients("committed in the outage", r.during(14, 37, history.OK, history.OpCommit))
	r.wantClients("assigned in the outage", r.during(14, 37, history.Assign, ""))
	r.wantClients("wrote in the outage", r.during(14, 37, history.OK, history.OpSend), "shop-1")

	r = passes(t, "offsets-one-replica", "cluster.config.offsets.topic.replication.factor=3", "expect=[]")
	r.wantClients("assigned, with three replicas", r.during(14, 37, history.Assign, ""), "billing-1", "billing-2")
}

func TestEachGroupGetsEveryRecordOnce(t *testing.T) {
	t.Parallel()
	r := passes(t, "two-groups")
	processed := map[string]int{}
	for _, e := range r.entries(func(e history.Entry) bool { return e.Type == history.Process }) {
		processed[e.Group] += len(e.Records)
	}
	const sentinels = 4
	if all := r.Result.Records.Acked + sentinels; processed["billing"] != all || processed["shipping"] != all || len(r.Result.Anomalies) > 0 {
		t.Errorf("processed %v of %d, with anomalies %+v", processed, all, r.Result.Anomalies)
	}
}

func TestSpareMembersIdleUntilOthersLeave(t *testing.T) {
	t.Parallel()
	r := passes(t, "idle-consumers")
	r.wantClients("members", r.during(10, 15, history.OK, history.OpHeartbeat), "billing-1", "billing-2", "billing-3", "billing-4")
	r.wantClients("at work before", r.during(0, 15, history.Process, ""), "billing-1", "billing-2")
	r.wantClients("at work after", r.during(20, 30, history.Process, ""), "billing-3", "billing-4")
}

func TestWhatARollingRestartTakesFromTheMembersThatStay(t *testing.T) {
	// billing-1 is away from 12 s to 16 s. The other two own two partitions each, and three if they take over.
	for name, want := range map[string]struct{ revokedAsItLeaves, takenOver, revokedAsItReturns int }{
		"rolling-eager": {4, 6, 6}, "rolling-cooperative": {0, 2, 2}, "rolling-static": {0, 0, 0}, "rolling-848": {0, 2, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := passes(t, name)
			byOthers := func(from, to float64, entryType history.Type) int {
				return len(slices.DeleteFunc(r.during(from, to, entryType, ""), func(e history.Entry) bool { return e.Client == "billing-1" }))
			}
			got := want
			got.revokedAsItLeaves, got.takenOver = byOthers(12, 16, history.Revoke), byOthers(12, 16, history.Assign)
			if got.revokedAsItReturns = byOthers(16, 22, history.Revoke); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
			if len(r.Result.Anomalies) > 0 {
				t.Errorf("anomalies: %+v", r.Result.Anomalies)
			}
		})
	}
}

func TestRebalanceAddsAMemberThatLeavesWhenItIsUndone(t *testing.T) {
	for _, way := range []string{"group.protocol=classic", "group.instance.id=static"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			s := parse(t, grouped+"faults: [{at: 10s, every: 15s, rebalance: accounts, for: 8s}]", "consumers.config."+way)
			r := play(t, s, 0).wantVerdict(checkers.Pass)
			r.wantClients("with the guest", r.during(10, 18, history.Assign, ""), "billing-1", "billing-2", "billing.guest-1")
			r.wantClients("after it left", r.during(18, 25, history.Assign, ""), "billing-1", "billing-2")
			r.wantClients("left", r.during(18, 25, history.Invoke, history.OpLeave), "billing.guest-1")
			r.wantClients("when it came again", r.during(25, 30, history.Assign, ""), "billing-1", "billing-2", "billing.guest-1")
		})
	}
}

func TestTheCoordinatorIsKilledAsItsGroupBeginsToRebalance(t *testing.T) {
	t.Parallel()
	faults := "faults: [{at: 10s, start: billing-3}, {on: group-rebalancing, nth: 2, kill: coordinator(accounts)}]"
	r := play(t, parse(t, grouped+faults), 0).wantVerdict(checkers.Pass)
	rebalancing := r.entries(func(e history.Entry) bool { _, ok := e.Event.(event.GroupRebalancing); return ok })[1]
	kill := r.entries(func(e history.Entry) bool { return e.Fault != nil && e.Fault.Verb == "kill" })[0]
	if kill.Time != rebalancing.Time || !slices.Equal(kill.Fault.Nodes, []string{rebalancing.Client}) {
		t.Errorf("%s at %v, after %+v", kill.Fault.Text, kill.Time, rebalancing)
	}
}

func TestMembersThatAreDownAtTheEndComeBackToDrain(t *testing.T) {
	for _, verb := range []string{"kill", "stop", "pause"} {
		t.Run(verb, func(t *testing.T) {
			t.Parallel()
			r := play(t, parse(t, grouped+"faults: [{at: 5s, "+verb+": billing}]", "duration=8s"), 0).wantVerdict(checkers.Pass)
			drained := r.entries(func(e history.Entry) bool {
				return e.Op == history.OpDrain && e.Type == history.OK && e.Group == "accounts"
			})
			if len(drained) != 6 {
				t.Errorf("drained %+v", drained)
			}
		})
	}
}

func TestMistakesAboutGroupsAreRefused(t *testing.T) {
	for set, want := range map[string]string{
		"faults=[{at: 1s, rebalance: acounts}]":                                                    `unknown group "acounts"; did you mean "accounts"?`,
		"faults=[{at: 1s, kill: coordinator(acounts)}]":                                            `unknown group "acounts"; did you mean "accounts"?`,
		"faults=[{at: 1s, rebalance: accounts, by: 1s}]":                                           `rebalance does not take "by"`,
		"consumers.name=billing.guest":                                                             "marks those that a rebalance adds",
		"consumers.config.group.id=accounts":                                                       "group.id",
		"consumers=[{name: a, group: g}, {name: b, group: g, config: {group.protocol: consumer}}]": "differ in group.protocol",
	} {
		if _, err := scenarios.Parse("test.yaml", []byte(grouped), set); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", set, err, want)
		}
	}
}
