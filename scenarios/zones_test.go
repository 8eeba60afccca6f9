package scenarios_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/scenarios"
)

const zoned = `
duration: 3s
warm-up: 4s
cluster: {brokers: 6, controllers: 3, zones: [a, b, c], config: {offsets.topic.num.partitions: 4}}
topics: [{name: orders, partitions: 6}]
producers: [{name: shop, rate: 12, round-robin: true}]
consumers: [{name: audit, count: 3}, {name: billing, group: billing}]
`

func TestEveryPartitionHasAReplicaInEachZone(t *testing.T) {
	t.Parallel()
	changes := fold.Of(play(t, parse(t, zoned), 0).wantVerdict(checkers.Pass).History).Changes
	for _, c := range changes {
		zones := map[int32]bool{}
		for _, id := range c.Replicas {
			zones[id%3] = true
		}
		if len(zones) != 3 {
			t.Errorf("%s is on %v", c.Name(), c.Replicas)
		}
	}
	if len(changes) != 10 {
		t.Errorf("there are %d partitions", len(changes))
	}
}

func TestLinksBetweenZonesAreSlower(t *testing.T) {
	t.Parallel()
	near, far := play(t, parse(t, zoned), 0).Result, play(t, parse(t, zoned, "network.between-zones.latency=20ms"), 0).Result
	if near.Outcome.AckP99Millis > 15 || far.Outcome.AckP99Millis < 80 {
		t.Errorf("%v ms, and with latency %v ms", near.Outcome.AckP99Millis, far.Outcome.AckP99Millis)
	}
}

func TestAConsumerReadsFromTheReplicaInItsZone(t *testing.T) {
	t.Parallel()
	r := play(t, parse(t, zoned, "cluster.config.replica.selector.class=org.apache.kafka.common.replica.RackAwareReplicaSelector"), 0).wantVerdict(checkers.Pass)
	polls := r.entries(func(e history.Entry) bool { return e.Op == history.OpPoll && e.Client == "audit-1" && e.Time > 0 })
	for _, e := range polls {
		if !e.Server().Is(2) && !e.Server().Is(5) { // The deal gave shop-1 the first zone.
			t.Fatalf("audit-1 read from %s", e.Server())
		}
	}
	if !slices.ContainsFunc(polls, func(e history.Entry) bool { return e.Follower.IsNamed() }) {
		t.Error("no follower served it")
	}
}

func TestAZoneIsEveryNodeInIt(t *testing.T) {
	for selector, want := range map[string]string{"zone(b)": "audit-1 billing-1 broker-2 broker-5 controller-2", "brokers(c)": "broker-3 broker-6"} {
		r := play(t, parse(t, zoned+"faults: [{at: 1s, pause: '"+selector+"', for: 1s}]"), 0).wantVerdict(checkers.Pass)
		if got := slices.Sorted(slices.Values(fold.Of(r.History).Faults[0].Nodes)); strings.Join(got, " ") != want {
			t.Errorf("%s is %v", selector, got)
		}
	}
}

func TestARollWaitsForEachNodeToStartAndCatchUp(t *testing.T) {
	r := survive(t, "{at: 1s, roll: brokers, down: 1s}", "cluster.start-time=5s")
	stops := fold.Of(r.History).Fired("stop")
	if len(stops) != 3 || r.Result.Outcome.WriteOutageSeconds > 1 {
		t.Fatalf("%d stops, and %s", len(stops), r.Result.Headline)
	}
	r.wantBetween("from one stop to the next", stops[1].From-stops[0].From, 6, 9)
}

func TestLostPacketsAreSentAgainLate(t *testing.T) {
	r := survive(t, "{at: 1s, packet-loss: broker-1, share: 5%}")
	if o := r.Result.Outcome; o.AckP99Millis < 200 || o.FailedSends > 0 {
		t.Errorf("got %+v", o)
	}
}

func TestPartitionsMayDifferInTheirNumberOfReplicas(t *testing.T) {
	t.Parallel()
	r := play(t, parse(t, small, "topics.replicas=[[1, 2, 3], [3], [2, 1]]", "duration=1s"), 0).wantVerdict(checkers.Pass)
	for i, tp := range r.History.Header.Topics[0].All() {
		if state, _ := fold.Of(r.History).Partition(tp).Changes.At(0); len(state.ISR) != []int{3, 1, 2}[i] {
			t.Errorf("at time 0, %s", state.PartitionChanged)
		}
	}
}

func TestZonesAreWrittenAsTheyAreRead(t *testing.T) {
	for _, zones := range []string{"[a, b]", "{z: [broker-1, broker-2, broker-3, shop], '1': [broker-4, broker-5, broker-6, audit-2]}"} {
		s := parse(t, zoned, "cluster.zones="+zones, "objectives={lost: 0, lag: 5}", "budget.zones=1", "network.between-zones.jitter=0s")
		text, err := scenarios.Marshal(s)
		if err != nil {
			t.Fatal(err)
		}
		wantSame(t, string(text), parse(t, string(text)), s)
	}
}

func TestMistakesAboutZonesAndObjectivesAreRefused(t *testing.T) {
	for set, fix := range map[string]string{
		"cluster.zones=[a, a]":                      "listed twice",
		"cluster.zones={a: [broker-1]}":             "broker-2 is in no zone",
		"cluster.zones={a: [brokr-1]}":              `did you mean "broker-1"?`,
		"cluster.config.broker.rack=x":              "leave that setting out",
		"faults=[{at: 1s, kill: zone(d)}]":          "zone",
		"objectives.lost=-1":                        "cannot be negative",
		"objectives.outage=1s":                      "in objectives",
		"objectives.write-outage=5":                 `"5s"`,
		"producers.topics=[orders, orders]":         "twice",
		"consumers.topics=[order]":                  `did you mean "orders"?`,
		"producers.partition=1":                     "leave one out",
		"faults=[{at: 1s, roll: brokers, for: 1s}]": `use "down"`,
	} {
		_, err := scenarios.Parse("my.yaml", []byte(zoned), set)
		wantError(t, err, "", fix)
	}
	_, err := scenarios.Parse("my.yaml", []byte(small), "network.between-zones.latency=1ms")
	wantError(t, err, "", "needs zones")
}
