package scenarios_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// onThreeSeeds guards against a scenario that makes its point only by luck.
func onThreeSeeds(t *testing.T, name string, test func(t *testing.T, seed uint64)) {
	t.Helper()
	for seed := uint64(1); seed <= 3; seed++ {
		t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
			t.Parallel()
			test(t, seed)
		})
	}
}

func TestASettingCuresTheAnomaly(t *testing.T) {
	const (
		safeProducer = "producers.config={acks: all, enable.idempotence: true}"
		oneCrash     = "more crashes than min.insync.replicas=1 tolerates"
		twoCrashes   = "more crashes than min.insync.replicas=2 tolerates"
	)
	for _, c := range []struct {
		scenario    string
		anomaly     checkers.Kind
		permittedBy string
		cure        string
	}{
		{"acks-one", checkers.LostWrite, "acks=1", safeProducer},
		{"deposed-leader", checkers.LostWrite, "acks=1", safeProducer},
		{"min-isr-one", checkers.LostWrite, oneCrash, "cluster.config.min.insync.replicas=2"},
		{"unclean-election", checkers.LostWrite, "unclean.leader.election.enable=true", "cluster.config.unclean.leader.election.enable=false"},
		{"last-replica-standing", checkers.LostWrite, "eligible.leader.replicas.version=0", "cluster.config.eligible.leader.replicas.version=1"},
		{"power-outage", checkers.LostWrite, twoCrashes, "topics.config.flush.messages=1"},
		{"retry-duplicates", checkers.Duplicate, "enable.idempotence=false", "producers.config.enable.idempotence=true"},
		{"retry-reorder", checkers.NonmonotonicSend, "enable.idempotence=false", "producers.config.enable.idempotence=true"},
		{"retry-reorder", checkers.NonmonotonicSend, "enable.idempotence=false", "producers.config.max.in.flight.requests.per.connection=1"},
		{"early-commit", checkers.Unseen, "enable.auto.commit=true", "consumers.hand-off=false"},
		{"zombie-consumer", checkers.Redelivery, "auto.offset.reset=earliest", "consumers.config.session.timeout.ms=45000"},
		{"retention", checkers.PollSkip, "retention", "topics.config.retention.ms=600000"},
		{"offsets-expired", checkers.LostCommit, "offsets.retention.minutes", "cluster.config.offsets.retention.minutes=10080"},
		{"offsets-lost", checkers.LostCommit, oneCrash, "cluster.config.offsets.topic.replication.factor=3"},
	} {
		onThreeSeeds(t, c.scenario, func(t *testing.T, seed uint64) {
			ill := play(t, builtIn(t, c.scenario), seed).wantVerdict(checkers.Pass)
			if a := ill.anomaly(c.anomaly); a.Count == 0 || a.PermittedBy != c.permittedBy {
				t.Errorf("want %s permitted by %q, got %+v", c.anomaly, c.permittedBy, ill.Result.Anomalies)
			}
			cured := play(t, builtIn(t, c.scenario, c.cure, "expect=[]"), seed).wantVerdict(checkers.Pass)
			if a := cured.anomaly(c.anomaly); a.Count > 0 || cured.Result.Records.Acked != cured.Result.Records.Sent {
				t.Errorf("with %s: records %+v, anomaly %+v", c.cure, cured.Result.Records, a)
			}
		})
	}
}

func TestCommittingAfterEachPollLeavesLittleToRepeat(t *testing.T) {
	onThreeSeeds(t, "late-commit", func(t *testing.T, seed uint64) {
		automatic := play(t, builtIn(t, "late-commit"), seed).wantVerdict(checkers.Pass).anomaly(checkers.Redelivery).Count
		eachPoll := play(t, builtIn(t, "late-commit", "consumers.config.enable.auto.commit=false", "expect=[]"), seed).
			wantVerdict(checkers.Pass).anomaly(checkers.Redelivery).Count
		if automatic < 30 || eachPoll > 1 {
			t.Errorf("%d records were repeated under auto-commit, and %d with a commit after each poll", automatic, eachPoll)
		}
	})
}

func TestAGroupThatLosesItsOffsetsSkipsRecordsIfItResetsToLatest(t *testing.T) {
	t.Parallel()
	r := passes(t, "offsets-lost", "consumers.config.auto.offset.reset=latest", "expect=[lost-commit, unseen]")
	if a := r.anomaly(checkers.Unseen); a.Count < 150 || a.PermittedBy != "auto.offset.reset=latest" {
		t.Errorf("after 16 s away at 10 records a second: %+v", a)
	}
}

// longestIdle is the longest time between two pieces of a member's work.
func (r run) longestIdle(member string) (longest time.Duration) {
	work := r.entries(func(e history.Entry) bool { return e.Type == history.Process && e.Client == member })
	for i := 1; i < len(work); i++ {
		if work[i].Time <= r.History.Header.Duration {
			longest = max(longest, work[i].Time-work[i-1].Time)
		}
	}
	return longest
}

func TestASlowMemberHoldsUpAnEagerGroupOnly(t *testing.T) {
	onThreeSeeds(t, "slow-member", func(t *testing.T, seed uint64) {
		eager := play(t, builtIn(t, "slow-member"), seed).wantVerdict(checkers.Pass)
		eager.wantBetween("idle when eager", eager.longestIdle("billing-1"), 6, 10)
		for _, cure := range []string{
			"consumers.config.group.protocol=consumer",
			"consumers.config.partition.assignment.strategy=org.apache.kafka.clients.consumer.CooperativeStickyAssignor",
			"consumers.config.group.instance.id=static",
		} {
			r := play(t, builtIn(t, "slow-member", cure), seed).wantVerdict(checkers.Pass)
			r.wantBetween("idle with "+cure, r.longestIdle("billing-1"), 0.1, 3)
		}
	})
}

func TestWithoutAQuorumWritesStallAtTheNextFailureAndNoneIsLost(t *testing.T) {
	onThreeSeeds(t, "quorum-loss", func(t *testing.T, seed uint64) {
		r := play(t, builtIn(t, "quorum-loss"), seed).wantVerdict(checkers.Pass)
		r.wantClients("wrote without a quorum", r.during(6, 8, history.OK, history.OpSend), "shop-1")
		r.wantClients("wrote after a follower died", r.during(9, 15, history.OK, history.OpSend))
		r.wantClients("wrote after the leader died", r.during(21, 30, history.OK, history.OpSend))
		r.wantBetween("the first change to the partition", when(r, func(event.PartitionChanged) bool { return true }), 30, 40)

		r = play(t, builtIn(t, "quorum-loss", "cluster.controllers=5"), seed).wantVerdict(checkers.Pass)
		r.wantClients("wrote after a follower died, with five controllers", r.during(9, 15, history.OK, history.OpSend), "shop-1")
		r.wantClients("wrote after the leader died, with five controllers", r.during(21, 30, history.OK, history.OpSend), "shop-1")
	})
}

func TestAMoveWaitsForItsNewReplicaWhileWritesGoOn(t *testing.T) {
	onThreeSeeds(t, "stalled-reassignment", func(t *testing.T, seed uint64) {
		r := play(t, builtIn(t, "stalled-reassignment"), seed).wantVerdict(checkers.Pass)
		r.wantBetween("the move began", when(r, func(e event.PartitionChanged) bool { return len(e.Adding) > 0 }), 4, 6)
		r.wantBetween("it ended", when(r, func(e event.PartitionChanged) bool { return slices.Equal(e.Replicas, []int32{2, 3, 4}) }), 25, 30)
		r.wantBetween("the slowest send", r.slowestSend(), 0, 2)
	})
}
