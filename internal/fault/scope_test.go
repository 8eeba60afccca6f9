package fault

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func testScope() Scope {
	return Scope{
		Brokers: []int32{1, 2, 3}, Voters: 1, SeparateControllers: true, Clients: []ClientFamily{
			{Name: "shop", Count: 1}, {Name: "billing", Count: 2, Growable: true},
		},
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
		if _, err := testScope().Parse(f); err != nil {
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
		_, err := testScope().Parse(c.fault)
		mistake, ok := errors.AsType[*Error](err)
		if !ok {
			t.Errorf("%s passed", c.fault)
		} else if got := mistake.Key + ": " + mistake.Error(); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s\n got %s\nwant %s", c.fault, got, c.want)
		}
	}
}

func do(verb string, who ...string) Fault { return Fault{Verb: verb, Who: who} }

func TestASelectorIsWrittenAsItIsRead(t *testing.T) {
	scope := testScope()
	scope.ExternalClients = true
	texts := []string{"broker-2", "controller-1", "billing", "shop-1", "clients", "followers(orders/2)", "coordinator(a,b)", "client( x)"}
	plan, err := scope.Parse(Fault{Verb: Isolate, Who: SplitList(strings.Join(texts, ","))})
	if again := plan.Rewrite(func(one Selector) []Selector { return []Selector{one} }); err != nil || !slices.Equal(again.Who, texts) {
		t.Errorf("got %q, %v", again.Who, err)
	}
}

func TestBrokersGoByTheirOwnIDs(t *testing.T) {
	scope := Scope{Brokers: []int32{0, 7, 1001}, Voters: 3}
	for who, want := range map[string]string{"broker-0": "<nil>", "broker-1001": "<nil>", "broker-1": "there is no broker-1; the numbers are 0, 7, 1001"} {
		if _, err := scope.Parse(do(Kill, who)); fmt.Sprint(err) != want {
			t.Errorf("%s: got %v, want %s", who, err, want)
		}
	}
}

func TestAFaultCrossesJSONWhole(t *testing.T) {
	sent := Fault{Verb: Delay, Who: []string{"broker-1"}, From: []string{"clients"}, OneWay: true, By: time.Second, API: "Fetch", Count: 2, For: time.Minute}
	text, _ := json.Marshal(sent)
	var got Fault
	if err := json.Unmarshal(text, &got); err != nil || !reflect.DeepEqual(got, sent) {
		t.Errorf("%s gave %+v, %v", text, got, err)
	}
}
