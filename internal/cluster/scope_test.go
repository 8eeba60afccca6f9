package cluster

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func testScope() Scope {
	return Scope{
		Spec: Spec{Brokers: 3, Controllers: 1, Clients: []ClientGroup{
			{Name: "shop", Count: 1}, {Name: "billing", Count: 2, Growable: true},
		}},
		Topics:  map[string]int{"orders": 3},
		Started: []string{"broker-4"},
	}
}

func TestSoundFaultsPassTheCheck(t *testing.T) {
	for _, f := range []Fault{
		do("kill", "broker-4", "controller-1", "billing", "shop-1", " leader( orders / 2 ) "),
		do("start", "broker-9", "billing-3"),
		{Verb: "clock-jump", Who: []string{"clients"}, By: -time.Hour},
		{Verb: "delay", Who: []string{"any-broker"}, By: time.Second, API: "InitProducerId", Count: 1},
	} {
		if err := testScope().Check(f); err != nil {
			t.Errorf("%s: %v", f, err)
		}
	}
}

func TestAMistakeNamesItsKeyAndItsFix(t *testing.T) {
	one := []string{"broker-1"}
	for _, c := range []struct {
		fault Fault
		want  string
	}{
		{do("kil", "broker-1"), `kil: unknown verb "kil"; did you mean "kill"?`},
		{do("kill"), `kill: kill takes a node`},
		{do("kill", "brokr-1"), `kill: unknown node "brokr-1"; did you mean "broker-1"?`},
		{do("kill", "2"), `kill: unknown node "2"; did you mean "broker-2"?`},
		{do("kill", "broker-01"), `kill: unknown node "broker-01"; did you mean "broker-1"?`},
		{do("kill", "zookeeper"), `kill: unknown node "zookeeper"; name one such as broker-1`},
		{do("kill", "broker-5"), `kill: there is no broker-5; the last one is broker-3`},
		{do("start", "broker-101"), `start: cannot add broker-101: the limit is broker-100`},
		{do("start", "shop-2"), `start: there is no shop-2; the last one is shop-1`},
		{do("start", "controller-2"), `start: there is no controller-2; the last one is controller-1`},
		{do("kill", "leader"), `kill: leader needs a partition; did you mean "leader(orders/0)"?`},
		{do("kill", "leeder(orders/0)"), `kill: unknown selector "leeder"; did you mean "leader"?`},
		{do("kill", "leader(orders)"), `kill: leader takes TOPIC/PARTITION; did you mean "leader(orders/0)"?`},
		{do("kill", "leader(orders-1)"), `kill: leader takes TOPIC/PARTITION; did you mean "leader(orders/1)"?`},
		{do("kill", "leader(orders/0"), `kill: leader(orders/0 must end with a closing bracket`},
		{do("kill", "leader(order/0)"), `kill: unknown topic "order"; did you mean "orders"?`},
		{do("kill", "leader(orders/3)"), `kill: there is no orders/3; the last partition is orders/2`},
		{do("kill", "coordinator(g)"), `kill: unknown group "g": no consumer has a "group"`},
		{do("kill", "coordinator"), `kill: coordinator needs a group`},
		{do("rebalance"), `rebalance: rebalance takes the name of a consumer group`},
		{do("wipe", "shop-1"), `wipe: wipe cannot act on shop-1: a client has no disk`},
		{do("corrupt", "controllers"), `corrupt: corrupt cannot act on controllers`},
		{do("delay", "broker-1"), `delay: delay needs "by", such as "by: 500ms"`},
		{do("partition", "broker-1"), `partition: partition takes two or more sides`},
		{Fault{Verb: "kill", Who: one, OneWay: true}, `one-way: kill does not take "one-way"`},
		{Fault{Verb: "isolate", Who: one, From: []string{"brokerz"}}, `from: unknown node "brokerz"; did you mean "brokers"?`},
		{Fault{Verb: "delay", Who: one, By: -time.Second}, `by: by must be more than 0`},
		{Fault{Verb: "delay", Who: one, By: time.Second, Count: 1}, `count: count needs "api"`},
		{Fault{Verb: "drop-response", Who: one, API: "Prodce"}, `api: unknown api "Prodce"; did you mean "Produce"?`},
	} {
		mistake, ok := errors.AsType[*FaultError](testScope().Check(c.fault))
		if !ok {
			t.Errorf("%s passed", c.fault)
		} else if got := mistake.Key + ": " + mistake.Error(); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s\n got %s\nwant %s", c.fault, got, c.want)
		}
	}
}

func TestWithoutANetworkLinkVerbsAreRefusedByName(t *testing.T) {
	scope := testScope()
	scope.NoNetwork = true
	equal(t, scope.Check(do("pause", "broker-1")), nil)
	equal(t, fmt.Sprint(scope.Check(do("isolate", "broker-1"))), "this target cannot inject isolate, since it does not control the network")
}

func TestStartRefusesABadSpec(t *testing.T) {
	for want, spec := range map[string]Spec{
		"a cluster has 1 to 100 brokers, not 0": {},
		"node.id cannot be set":                 {Brokers: 1, Config: map[string]string{"node.id": "7"}},
		`"brokers" cannot name a client`:        {Brokers: 1, Clients: []ClientGroup{{Name: "brokers"}}},
		"broker-1: ":                            {Brokers: 1, Config: map[string]string{"min.insync.replicas": "two"}},
	} {
		if _, err := Start(spec, Env{}); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPropertiesChooseVotersAndCapInternalTopics(t *testing.T) {
	large := Spec{Brokers: 4}
	equal(t, large.Properties(3)["process.roles"], "broker,controller")
	equal(t, large.Properties(4)["process.roles"], "broker")
	equal(t, large.Properties(4)["controller.quorum.voters"], "1@broker-1:9093,2@broker-2:9093,3@broker-3:9093")
	equal(t, large.Properties(4)["offsets.topic.replication.factor"], "")

	small := Spec{Brokers: 2, Controllers: 1, Config: map[string]string{"transaction.state.log.replication.factor": "3"}}
	equal(t, small.Properties(1)["controller.quorum.voters"], "1001@controller-1:9093")
	equal(t, small.Properties(1)["offsets.topic.replication.factor"], "2")
	equal(t, small.Properties(1)["transaction.state.log.replication.factor"], "3")
}
