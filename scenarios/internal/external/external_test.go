package external

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

func parse(t *testing.T, sets ...string) spec.Scenario {
	t.Helper()
	s, err := spec.Parse("test.yaml", []byte(`
topics: [{name: orders, replicas: [[3, 1]]}]
producers: [{name: shop}]
consumers: [{name: billing, group: pay}]`), sets)
	if err != nil {
		t.Fatal(err)
	}
	return *s
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if want == "" && err != nil || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestCheckNamesWhatCannotBeHonoured(t *testing.T) {
	options := Options{Bootstrap: []string{"127.0.0.1:1"}, Commands: Commands{"kill": "true", "start": "true", "isolate": "true", "undo-isolate": "true"}}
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
		wantError(t, Check(parse(t, set), options), want)
	}
}

func TestCheckRefusesBadOptions(t *testing.T) {
	addrs := []string{"127.0.0.1:1"}
	for want, options := range map[string]Options{
		"needs --bootstrap-server":   {},
		"is not HOST:PORT":           {Bootstrap: []string{":9092"}},
		"--topic-prefix":             {Bootstrap: addrs, Prefix: "__"},
		"needs --command start=":     {Bootstrap: addrs, Commands: Commands{"kill": "true"}},
		"needs --command undo-pause": {Bootstrap: addrs, Commands: Commands{"pause": "true"}},
		`did you mean "kill"`:        {Bootstrap: addrs, Commands: Commands{"kil": "true"}},
		"start is empty":             {Bootstrap: addrs, Commands: Commands{"start": " "}},
	} {
		wantError(t, Check(parse(t), options), want)
	}
}

func TestCheckRefusesTransactionsAndPipelines(t *testing.T) {
	s, options := parse(t, "producers.transaction.records=2"), Options{Bootstrap: []string{"127.0.0.1:9092"}}
	wantError(t, Check(s, options), "no producers.transaction")
	s.Pipelines = []spec.Pipeline{{From: "orders", To: "invoices"}}
	wantError(t, Check(s, options), "no pipelines")
}

func TestFitPutsEveryNameUnderThePrefix(t *testing.T) {
	given := parse(t, "faults=[{at: 1s, kill: ['leader( orders/0)', coordinator(pay), billing]}, {at: 1s, reassign: orders/0, to: [2]}, {at: 1s, rebalance: pay}]")
	found := survey{
		brokers:  []kadm.BrokerDetail{{NodeID: 0}, {NodeID: 7}, {NodeID: 1001}},
		settings: map[string]string{"log.dirs": "/private", "offsets.topic.num.partitions": "3", "min.insync.replicas": "1"},
	}
	s, err := fit(given, found, "p-", t.Logf)
	wantError(t, err, "")
	got := slices.Concat([]string{s.Topics[0].Name, s.Producers[0].Topic, s.Consumers[0].Topic, s.Consumers[0].Group}, s.Faults[0].Who, s.Faults[1].Who, s.Faults[2].Who)
	want := []string{"p-orders", "p-orders", "p-orders", "p-pay", "leader(p-orders/0)", "coordinator(p-pay)", "billing", "p-orders/0", "p-pay"}
	if !slices.Equal(got, want) || !slices.Equal(s.Topics[0].Replicas[0], []int32{1001, 0}) {
		t.Errorf("got %q on %v", got, s.Topics[0].Replicas)
	}
	if len(s.Cluster.Config) != 1 || s.Cluster.Config["offsets.topic.num.partitions"] != "3" {
		t.Errorf("the history would hold %v", s.Cluster.Config)
	}
	if given.Topics[0].Replicas[0][0] != 3 || given.Faults[2].Who[0] != "pay" {
		t.Errorf("the caller's scenario changed: %+v", given)
	}
	_, err = fit(parse(t, "faults=[{at: 1s, kill: active-controller}]"), found, "p-", t.Logf)
	wantError(t, err, "controllers are all brokers")
}

// echoing is a server whose every command prints its own name, and a function that lists those that have run.
func echoing(t *testing.T) (s *server, ran func() string) {
	b := &broker{BrokerDetail: kadm.BrokerDetail{NodeID: 7}, commands: Commands{}, logDir: t.TempDir()}
	for _, name := range commandNames() {
		b.commands[name] = "echo " + name
	}
	return newServer(t.Context(), func(err error) { t.Error(err) }, b), func() string {
		log, _ := os.ReadFile(filepath.Join(b.logDir, "broker-7.log"))
		isHeading := func(line string) bool { return line == "" || strings.HasPrefix(line, "==") }
		return strings.Join(slices.DeleteFunc(strings.Split(string(log), "\n"), isHeading), " ")
	}
}

func TestEachCommandIsUndoneOnce(t *testing.T) {
	for want, faults := range map[string]func(*server){
		"":                            func(*server) {},
		"kill start":                  func(s *server) { s.Kill(); s.Kill(); s.Pause() },
		"pause kill start":            func(s *server) { s.Pause(); s.Kill(); s.Resume() },
		"pause undo-pause stop start": func(s *server) { s.Pause(); s.Stop() },
		"wipe start":                  func(s *server) { s.inject("wipe", 0); s.Kill(); s.Start(nil) },
		"isolate corrupt undo-isolate": func(s *server) {
			undoFirst := s.inject("isolate", 0)
			s.inject("isolate", 0)
			undoFirst()
			s.inject("corrupt", 0)
		},
	} {
		s, ran := echoing(t)
		s.Start(func(error) {})
		faults(s)
		if wantError(t, s.restore(), ""); ran() != want {
			t.Errorf("ran %q, want %q", ran(), want)
		}
	}
}

func TestAHostsNameStaysText(t *testing.T) {
	s, ran := echoing(t)
	s.broker.Host, s.broker.Port = "$(echo spliced)", 9092
	s.broker.commands["delay"] = `echo $BROKERLAB_NODE $BROKERLAB_ID $BROKERLAB_HOST:$BROKERLAB_PORT $BROKERLAB_BY_MS`
	s.inject("delay", time.Second)
	if wantError(t, s.restore(), ""); ran() != "broker-7 7 $(echo spliced):9092 1000 undo-delay" {
		t.Errorf("ran %q", ran())
	}
}

func TestAFailedUndoIsNamedAndSparesNoOther(t *testing.T) {
	s, ran := echoing(t)
	s.broker.commands["start"] = "echo no such unit; exit 5"
	s.inject("isolate", 0)
	s.Kill()
	wantError(t, s.restore(), "kill may still be in force on broker-7: the start command failed on broker-7: exit status 5; it printed:\nno such unit")
	if !strings.HasSuffix(ran(), "undo-isolate") {
		t.Errorf("ran %q", ran())
	}
}
