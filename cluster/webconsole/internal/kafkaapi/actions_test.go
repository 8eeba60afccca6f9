package kafkaapi

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe/observetest"
	"github.com/brokerlab/brokerlab/internal/reassign"
	"github.com/brokerlab/brokerlab/internal/timeline"
)

func TestATopicIsCreatedGrownAndDeleted(t *testing.T) {
	r := newRig(t, 3, "num.partitions=4")
	r.does(`POST /api/topics {"name":"orders","partitions":2,"replication_factor":3,"config":{"retention.ms":"12345"}}`,
		"create topic orders with 2 partitions and replication factor 3")
	r.does(`POST /api/topics {"name":"plain"}`, "create topic plain with 4 partitions and replication factor 1")
	r.does(`POST /api/topics/orders/partitions {"count":5}`, "grow topic orders from 2 to 5 partitions")
	if p := call[*observe.State](r, "GET /api/state").Topic("orders").Partition(4); p == nil || len(p.ISR) != 3 {
		t.Fatalf("the new partition is %+v", p)
	}
	r.Await("the topic's setting", func(*observe.State) bool {
		described, err := r.Admin.DescribeTopicConfigs(r.Ctx, "orders")
		return err == nil && slices.ContainsFunc(described[0].Configs, func(c kadm.Config) bool { return c.Key == "retention.ms" && c.MaybeValue() == "12345" })
	})
	if call[observe.Throughput](r, "GET /api/throughput?topic=orders").Samples == nil {
		t.Error("a new topic's samples are null")
	}
	r.does("DELETE /api/topics/orders", "delete topic orders")
	if topics := call[observe.State](r, "GET /api/state").Topics; len(topics) != 1 || topics[0].Name != "plain" {
		t.Fatalf("the topics are %+v", topics)
	}
}

func TestRefusalsSayWhyAndChangeNothing(t *testing.T) {
	r := newRig(t, 2)
	r.Create("orders", [][]int32{{1, 2}, {2, 1}})
	r.Commit("billing", "orders", 0, 0)
	const plan = `POST /api/reassignments {"plan":{"partitions":[{"topic":"orders","partition":0,"replicas":[2]},%s]}}`
	for _, c := range []struct {
		request string
		status  int
		words   string
	}{
		{`POST /api/topics {}`, 400, `needs a "name"`},
		{`POST /api/topics {"name":"orders"}`, 409, "already exists"},
		{`POST /api/topics {"name":"<b>"}`, 400, "INVALID_TOPIC"},
		{`POST /api/topics {"name":"` + strings.Repeat("x", 100_000) + `"}`, 400, "INVALID_TOPIC"},
		{`POST /api/topics {"name":"a","partitions":0}`, 400, "INVALID_PARTITIONS"},
		{`POST /api/topics {"name":"a","partitions":2000000000}`, 400, "POLICY_VIOLATION"},
		{`POST /api/topics {"name":"a","replication_factor":3}`, 400, "INVALID_REPLICATION_FACTOR"},
		{`POST /api/topics {"name":"a","config":{"retension.ms":"1"}}`, 400, "retension.ms"},
		{`DELETE /api/topics/absent`, 404, `no topic "absent"`},
		{`DELETE /api/topics/__consumer_offsets`, 400, "internal"},
		{`POST /api/topics/__consumer_offsets/partitions {"count":9}`, 400, "internal"},
		{`POST /api/topics/orders/partitions`, 400, `"count"`},
		{`POST /api/topics/orders/partitions {"count":2}`, 400, "already has 2"},
		{`POST /api/elections {"topic":"absent"}`, 404, "no topic"},
		{`POST /api/reassignments/plan {"topics":["orders"]}`, 400, `"brokers"`},
		{`POST /api/reassignments/plan {"topics":["absent"],"brokers":[1]}`, 404, "no topic"},
		{`POST /api/reassignments/plan {"topics":["orders"],"brokers":[1,7]}`, 400, "no broker 7"},
		{`POST /api/reassignments/plan {"topics":["orders"],"brokers":[1]}`, 400, "cannot be placed"},
		{`POST /api/reassignments {}`, 400, `give "plan"`},
		{fmt.Sprintf(plan, `{"topic":"orders","partition":1,"replicas":[1,1]}`), 400, "more than once"},
		{fmt.Sprintf(plan, `{"topic":"orders","partition":1,"replicas":[7]}`), 400, "no broker 7"},
		{fmt.Sprintf(plan, `{"topic":"orders","partition":2,"replicas":[1]}`), 404, "no partition 2"},
		{fmt.Sprintf(plan, `{"topic":"orders","partition":1,"replicas":[1],"log_dirs":["/x"]}`), 400, "one log folder"},
		{`GET /api/throughput?topic=absent`, 404, "no topic"},
		{`GET /api/topics/absent/records`, 404, "no topic"},
		{`GET /api/topics/orders/records?partition=2`, 404, "no partition 2"},
		{`GET /api/topics/orders/records?offset=-1`, 400, "offset is a whole number"},
		{`GET /api/topics/orders/records?limit=501`, 400, "from 1 to 500"},
		{`GET /api/topics/orders/records?partition=x`, 400, `not "x"`},
	} {
		r.refuses(c.request, c.status, c.words)
	}
	s := r.Await("a fresh state", observetest.Fresh)
	if len(s.Topics) != 2 || len(s.Topic("orders").Partition(0).Replicas) != 2 || r.Cluster.Timeline().Counts()[timeline.Fault] != 0 {
		t.Fatalf("the topics are %+v", s.Topics)
	}
}

func TestPreferredLeadersAreElectedWhereTheyCanBe(t *testing.T) {
	r := newRig(t, 3)
	r.Create("orders", [][]int32{{1, 3}, {2, 3}, {3, 1}})
	r.does("POST /api/elections", "elect preferred leaders: nothing to do")
	r.Inject("stop", "broker-1", "broker-2")
	r.refuses(`POST /api/elections {"topic":"orders"}`, 409, "refused for 2 partitions, such as orders-0: The preferred leader was not available")
	r.refuses(`POST /api/reassignments/plan {"topics":["orders"],"brokers":[2,3]}`, 409, "broker 2 is fenced")
	r.Inject("start", "broker-1")
	r.Await("broker 1 in sync", func(s *observe.State) bool { return len(s.Topic("orders").Partition(0).ISR) == 2 })
	r.does(`POST /api/elections {"topic":"orders"}`, "elect preferred leaders in orders: 1 partition moved; refused for 1, "+
		"such as orders-1: The preferred leader was not available. (PREFERRED_LEADER_NOT_AVAILABLE)")
	if p := call[*observe.State](r, "GET /api/state").Topic("orders").Partition(0); p.Leader != 1 {
		t.Fatalf("the partition is %+v", p)
	}

	r.Inject("kill", "broker-1", "broker-3")
	r.refuses("POST /api/elections", 503, "no broker")
}

func TestAPlanIsRunAndShownWhileItMoves(t *testing.T) {
	r := newRig(t, 3, "broker.session.timeout.ms=600000")
	r.Create("orders", [][]int32{{1, 2}})
	r.Produce("orders", 0, 10)
	const generate = `POST /api/reassignments/plan {"topics":["orders"],"brokers":[2,3]}`
	plan := call[Plan](r, generate)
	if want := (reassign.Assignment{{Topic: "orders"}: {1, 2}}).JSON(); string(plan.Current) != want {
		t.Fatalf("the current assignment is %s", plan.Current)
	}
	run := fmt.Sprintf(`POST /api/reassignments {"plan":%s}`, plan.Proposed)

	r.Inject("pause", "broker-3")
	r.does(run, "reassign orders: 1 partition given new replicas")
	r.Await("the move", func(s *observe.State) bool {
		p := s.Topic("orders").Partition(0)
		return slices.Equal(p.Adding, []int32{3}) && slices.Equal(p.Removing, []int32{1})
	})
	if again := call[Plan](r, generate); string(again.Current) != string(plan.Proposed) {
		t.Fatalf("during the move, a plan starts from %s", again.Current)
	}
	r.Cluster.HealAll()
	r.Await("the end of the move", func(s *observe.State) bool {
		p := s.Topic("orders").Partition(0)
		return slices.Equal(p.Replicas, []int32{2, 3}) && len(p.Adding)+len(p.Removing) == 0 && !p.Stale && p.End == 10
	})
	r.does(run, "reassign orders: nothing to do")
}

func TestAnActionWithNoControllerSaysThatItIsUndecided(t *testing.T) {
	r := newRig(t, 1, "request.timeout.ms=500")
	r.Inject("kill", "controller-1")
	r.refuses(`POST /api/topics {"name":"orders"}`, 504, "may or may not take effect")
}
