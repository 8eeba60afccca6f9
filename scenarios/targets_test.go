package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/cluster/external"
	"github.com/brokerlab/brokerlab/cluster/loopback"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/scenarios/internal/fit"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

func parseForExternal(t *testing.T, sets ...string) *Scenario {
	t.Helper()
	s, err := Parse("test.yaml", []byte(`
topics: [{name: orders, replicas: [[3, 1]]}]
producers: [{name: shop}]
consumers: [{name: billing, group: pay}]`), sets...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestExternalNamesWhatCannotBeHonoured(t *testing.T) {
	options := ExternalCluster{Bootstrap: []string{"127.0.0.1:1"}, Commands: map[string]string{"kill": "true", "start": "true", "isolate": "true", "undo-isolate": "true"}}
	for set, want := range map[string]string{
		"faults=[{at: 1s, kill: any-broker}, {at: 1s, isolate: broker-3}]": "",
		"faults=[{at: 1s, pause: billing-1}, {at: 1s, elect: unclean}]":    "",
		"faults=[{at: 1s, pause: [shop, broker-1]}]":                       "give --command pause=",
		"faults=[{at: 1s, isolate: shop}]":                                 "shop is the lab's own client",
		"faults=[{at: 1s, isolate: broker-1, from: brokers}]":              "from, one-way and api",
		"faults=[{at: 1s, partition: [[broker-1], [broker-2]]}]":           "cannot inject partition",
		"faults=[{at: 1s, kill: controller-1}]":                            "not its controllers",
		"faults=[{at: 1s, start: broker-4}]":                               "cannot add a broker",
		"cluster.controllers=1":                                            "cluster.controllers",
		"network.latency=5ms":                                              "honour network",
		"heal=majority":                                                    "heal: majority",
	} {
		wantError(t, checkOnExternal(parseForExternal(t, set), options), want)
	}
}

func TestExternalRefusesBadOptions(t *testing.T) {
	addrs := []string{"127.0.0.1:1"}
	for want, options := range map[string]ExternalCluster{
		"needs --bootstrap-server":   {},
		"is not HOST:PORT":           {Bootstrap: []string{":9092"}},
		"--topic-prefix":             {Bootstrap: addrs, TopicPrefix: "__"},
		"needs --command start=":     {Bootstrap: addrs, Commands: map[string]string{"kill": "true"}},
		"needs --command undo-pause": {Bootstrap: addrs, Commands: map[string]string{"pause": "true"}},
		`did you mean "kill"`:        {Bootstrap: addrs, Commands: map[string]string{"kil": "true"}},
		"start is empty":             {Bootstrap: addrs, Commands: map[string]string{"start": " "}},
	} {
		wantError(t, checkOnExternal(parseForExternal(t), options), want)
	}
}

func TestExternalRefusesTransactionsAndPipelines(t *testing.T) {
	s, options := parseForExternal(t, "producers.transaction.records=2"), ExternalCluster{Bootstrap: []string{"127.0.0.1:9092"}}
	wantError(t, checkOnExternal(s, options), "cannot run producers.transaction")
	s.Pipelines = []Pipeline{{From: "orders", To: "invoices"}}
	wantError(t, checkOnExternal(s, options), "cannot run pipelines")
}

func TestFitPutsEveryNameUnderThePrefix(t *testing.T) {
	given := parseForExternal(t, "faults=[{at: 1s, kill: ['leader( orders/0)', coordinator(pay), billing, broker-2]}, {at: 1s, reassign: orders/0, to: [2]}, {at: 1s, rebalance: pay}]")
	found := external.Survey{
		Brokers:  []kadm.BrokerDetail{{NodeID: 0}, {NodeID: 7}, {NodeID: 1001}},
		Settings: map[string]string{"log.dirs": "/private", "offsets.topic.num.partitions": "3", "min.insync.replicas": "1"},
	}
	s, err := fit.Scenario(*given, found, "p-", t.Logf)
	wantError(t, err, "")
	got := slices.Concat([]string{s.Topics[0].Name, s.Producers[0].AllTopics()[0], s.Consumers[0].AllTopics()[0], s.Consumers[0].Group}, s.Faults[0].Who, s.Faults[1].Who, s.Faults[2].Who)
	want := []string{"p-orders", "p-orders", "p-orders", "p-pay", "leader(p-orders/0)", "coordinator(p-pay)", "billing", "broker-7", "p-orders/0", "p-pay"}
	if !slices.Equal(got, want) || !slices.Equal(s.Topics[0].Replicas[0], []int32{1001, 0}) || s.Faults[1].To[0] != 7 {
		t.Errorf("got %q on %v", got, s.Topics[0].Replicas)
	}
	if len(s.Cluster.Config) != 1 || s.Cluster.Config["offsets.topic.num.partitions"] != "3" {
		t.Errorf("the history would hold %v", s.Cluster.Config)
	}
	if given.Topics[0].Replicas[0][0] != 3 || given.Faults[2].Who[0] != "pay" {
		t.Errorf("the caller's scenario changed: %+v", given)
	}
	_, err = fit.Scenario(*parseForExternal(t, "faults=[{at: 1s, kill: active-controller}]"), found, "p-", t.Logf)
	wantError(t, err, "controllers are all brokers")
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if want == "" && err != nil || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func checkOnExternal(s *Scenario, own ExternalCluster) error {
	return CanInject(s, Options{Target: External, External: own})
}

// sampleFault is a sound fault of any verb, on the scenario of parseForExternal.
func sampleFault(verb fault.Verb) Fault {
	f := Fault{At: time.Second, Verb: verb.Name}
	switch verb.Object {
	case fault.OnNodes:
		f.Who = []string{"broker-3"} // It leads, so clients' requests reach it.
	case fault.OnSides:
		f.Sides = [][]string{{"broker-1"}, {"broker-2"}}
	case fault.OnPartition:
		f.Who = []string{"orders/0"}
	case fault.OnGroups:
		f.Who = []string{"pay"}
	case fault.OnUsers:
		f.Who = []string{"shop"}
	case fault.OnElection:
		f.Who = []string{fault.PreferredElection}
	}
	for _, key := range fault.Keys() {
		if slices.Contains(verb.Needs, key.Name) {
			key.In(&f).Set(key.In(&Fault{By: time.Millisecond, API: "Fetch", Code: "NOT_LEADER_OR_FOLLOWER", To: []int32{1, 2}, Share: 0.05}))
		}
	}
	return f
}

func TestEveryVerbIsInjectedOrRefusedByNameOnEveryTarget(t *testing.T) {
	onProcesses := []string{fault.PowerLoss, fault.DiskFull, fault.DiskSlow, fault.ClockJump}
	refused := map[string]func(fault.Verb) bool{
		Sim:       func(fault.Verb) bool { return false },
		InProcess: func(fault.Verb) bool { return false },
		Local:     func(verb fault.Verb) bool { return slices.Contains(onProcesses, verb.Name) },
		Kafka:     func(verb fault.Verb) bool { return slices.Contains(onProcesses, verb.Name) },
		External:  func(verb fault.Verb) bool { return verb.Control != fault.Admin || verb.Name == fault.Revoke },
	}
	for _, verb := range fault.Verbs() {
		s := parseForExternal(t, "duration=6s", "cluster.config={group.initial.rebalance.delay.ms: 0}")
		s.Faults = []Fault{sampleFault(verb)}
		for name := range targets {
			said := fmt.Sprint(CanInject(s, Options{Target: name}))
			if strings.Contains(said, fmt.Sprintf("target %s cannot inject %s: ", name, verb.Name)) != refused[name](verb) {
				t.Errorf("%s on %s: %s", verb.Name, name, said)
			}
		}
		plan := spec.Plans(spec.WithDefaults(*s))[0]
		if err := (cluster.Abilities{Name: "new"}).Check(plan); err == nil || loopback.Abilities.Check(plan) != nil {
			t.Errorf("%s on a target that declares nothing: %v; on a live cluster: %v", verb.Name, err, loopback.Abilities.Check(plan))
		}
		outcome, err := Run(t.Context(), s, Options{})
		if err != nil || !slices.ContainsFunc(outcome.History.Entries(), func(e history.Entry) bool {
			return e.Fault != nil && e.Fault.Verb == verb.Name && e.Fault.Phase == history.Injected
		}) {
			t.Errorf("%s did not fire in the simulator: %v", verb.Name, err)
		}
	}
}
