package scenarios_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/scenarios"
)

// minority is the nodes that were healed last, and when.
func (r run) minority() (nodes []string, healed time.Duration) {
	for _, e := range r.History.Entries() {
		if e.Fault != nil && e.Fault.Phase == history.Undone && strings.Contains(e.Fault.Text, "minority") {
			return slices.Sorted(slices.Values(e.Fault.Nodes)), e.Time
		}
	}
	return nil, 0
}

// wantWritesWithout requires a minority, and that the lab wrote to just these partitions while it was down.
func (r run) wantWritesWithout(want string, partitions ...int32) {
	r.Helper()
	nodes, healed := r.minority()
	var written []int32
	for _, e := range r.History.Entries() {
		if e.Client == "lab" && e.Op == history.OpSend && e.Type == history.OK && e.Time <= healed {
			written = append(written, e.Partition)
		}
	}
	if slices.Sort(written); strings.Join(nodes, " ") != want || !slices.Equal(written, partitions) {
		r.Errorf("wrote to %v without %v, want %v without %s", written, nodes, partitions, want)
	}
	r.wantBetween("the minority's return", healed-r.History.Header.Duration, 0, 15)
}

func TestAMajorityTakesWritesWithoutTheDeadLeader(t *testing.T) {
	survive(t, "{at: 4s, kill: broker-1}", "heal=majority", "duration=5s").wantWritesWithout("broker-1", 0)
}

func TestAPartitionWithTooFewLiveReplicasIsNotWaitedFor(t *testing.T) {
	survive(t, "{at: 4s, kill: broker-1}", "heal=majority", "duration=5s", "topics.replicas=[[1, 2], [2, 3]]").
		wantWritesWithout("broker-1", 1)
}

func TestAPartitionWithNoLiveElectableReplicaIsNotWaitedFor(t *testing.T) {
	const onlyBroker1HasEverything = `
duration: 10s
heal: majority
cluster: {controllers: 1, config: {broker.session.timeout.ms: 4000}}
topics: [{name: orders, replicas: [[1, 2]]}]
faults: [{at: 1s, isolate: broker-2}, {at: 9s, kill: broker-1}]
`
	play(t, parse(t, onlyBroker1HasEverything), 0).wantVerdict(checkers.Pass).wantWritesWithout("broker-1")
	play(t, parse(t, onlyBroker1HasEverything, "topics.config.unclean.leader.election.enable=true"), 0).
		wantVerdict(checkers.Pass).wantWritesWithout("broker-1", 0)
}

func TestTheMinorityIsFewerThanHalfOfTheVotersAndOfTheBrokers(t *testing.T) {
	for cluster, want := range map[string]int{
		"{brokers: 2}": 0, "{brokers: 4}": 1, "{brokers: 5}": 2, "{brokers: 2, controllers: 3}": 1, "{brokers: 3, controllers: 5}": 3,
	} {
		s := parse(t, "{duration: 1s, heal: majority, topics: [{name: orders}], cluster: "+cluster+"}")
		if nodes, _ := play(t, s, 0).wantVerdict(checkers.Pass).minority(); len(nodes) != want {
			t.Errorf("%s: the minority is %v, want %d nodes", cluster, nodes, want)
		}
	}
}

func TestAQuorumThatCannotFailOverIsStuckOnlyWithAMinorityDown(t *testing.T) {
	t.Parallel()
	const slowToFailOver = `
duration: 2s
cluster: {controllers: 3, config: {min.insync.replicas: 2, controller.quorum.fetch.timeout.ms: 240000}}
topics: [{name: orders, replicas: [[1, 2, 3]]}]
faults: [{at: 1s, kill: [active-controller, broker-1]}]
`
	play(t, parse(t, slowToFailOver), 0).wantVerdict(checkers.Pass)
	r := play(t, parse(t, slowToFailOver, "heal=majority", "allow=stuck"), 0).wantVerdict(checkers.Fail)
	if found := r.Result.Anomalies; len(found) != 1 || found[0].Kind != checkers.Stuck {
		t.Errorf("found %+v, want only stuck", found)
	}
}

func TestAnUnknownWayToHealIsRefused(t *testing.T) {
	_, err := scenarios.Parse("test.yaml", []byte(small+"heal: most"))
	if want := `heal must be all or majority, not "most"`; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}
