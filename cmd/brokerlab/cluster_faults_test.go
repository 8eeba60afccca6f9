package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/loopback"
	"github.com/brokerlab/brokerlab/cluster/servetest"
)

func faultsFile(t *testing.T, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "mine.yaml")
	servetest.Must(t, os.WriteFile(file, []byte(text), 0o600))
	return file
}

// playing starts a cluster on a scenario, with quick timeouts and the HTTP API, and returns once it is ready.
func playing(t *testing.T, file string, args ...string) (process *servetest.Process, addrs []string, url string) {
	t.Helper()
	args = append([]string{"cluster", "--port", "0", "--http", "127.0.0.1:0", "--faults", file}, args...)
	for name, value := range loopback.QuickTimeouts() {
		args = append(args, "--override", name+"="+value)
	}
	process = servetest.Start(t, brokerlab(args...))
	url = strings.TrimSuffix(process.Await("console at "), "/")
	return process, strings.Split("127.0.0.1:"+process.Await("ready 127.0.0.1:"), ","), url
}

func faultsInForce(t *testing.T, url string) (texts []string) {
	t.Helper()
	response, err := http.Get(url + "/api/faults")
	servetest.Must(t, err)
	defer response.Body.Close()
	var body struct{ Faults []loopback.Injected }
	servetest.Must(t, json.NewDecoder(response.Body).Decode(&body))
	for _, fault := range body.Faults {
		texts = append(texts, fault.Text)
	}
	return texts
}

func TestAServiceLivesThroughAScenariosFaults(t *testing.T) {
	t.Parallel()
	process, addrs, url := playing(t, faultsFile(t, `
duration: 1h
cluster: {controllers: 1, config: {min.insync.replicas: 2}}
topics: [{name: orders, replicas: [[2, 3, 1]]}]
producers: [{name: shop}]
faults:
  - {at: 0s, drop-response: shop, api: Produce, count: 1}
  - {at: 0s, evict: billing}
  - {on: member-removed, kill: leader(orders/0)}
  - {on: leader-elected, after: 10ms, delay: client(invoicer), by: 1ms, for: 10ms}
`))
	ctx := servetest.Context(t)
	shop := servetest.Client(t, addrs, kgo.ClientID("shop"), kgo.DefaultProduceTopic("orders"), quickMetadata)
	topics, err := kadm.NewClient(servetest.Client(t, addrs)).ListTopics(ctx, "orders")
	if replicas := topics["orders"].Partitions[0].Replicas; err != nil || !slices.Equal(replicas, []int32{2, 3, 1}) {
		t.Fatalf("orders is on %v (%v)", replicas, err)
	}
	produce := func(value string) { servetest.Must(t, shop.ProduceSync(ctx, kgo.StringRecord(value)).FirstErr()) }
	produce("one")
	process.Await("time 0, at the first Produce of client(shop)")
	process.Await("faults.1 waits: evict billing")
	produce("two")
	process.Await("fault: drop-response the next Produce request of client(shop)")

	servetest.Client(t, addrs, kgo.ClientID("invoicer"), kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"), quickMetadata)
	process.Await("fault: evict invoicer")
	process.Await("fault: kill broker-2 as leader(orders/0)")
	produce("three")
	process.Await("undone: delay client(invoicer) by 1ms")
	expectValues(t, consumeThrough(t, addrs, "orders", "three"), "one two three")
	if got := faultsInForce(t, url); !slices.Equal(got, []string{"kill broker-2 as leader(orders/0)"}) {
		t.Errorf("in force: %q", got)
	}
	process.Stop()
	if process.Await("cut short"); strings.Contains(process.Output(), "played ") {
		t.Error("a scenario that was cut short passed for played")
	}
}

func TestAtItsEndAScenarioUndoesOnlyItsOwnFaultsAndServesOn(t *testing.T) {
	t.Parallel()
	process, addrs, url := playing(t, faultsFile(t, `
duration: 2s
faults:
  - {at: 0s, pause: broker-3}
  - {at: 0s, isolate: client(typo)}
  - {at: 0s, drop-response: clients, api: EndTxn}
  - {on: topic-deleted, nth: 2, kill: broker-1}
  - {at: 1m, kill: broker-2}
`))
	process.Await("faults.4 is due at 1m0s, but the duration is 2s")
	exits(t, exitPass, "fault", "clock-jump", "broker-1", "--by", "1s", "--http", strings.TrimPrefix(url, "http://"))
	produceValues(t, addrs, "notes", "one")
	if got := process.Await("played "); got != "1 of 5 faults" {
		t.Errorf("played %s", got)
	}
	process.Await("undone: pause broker-3")
	for i, why := range []string{"callers include client(kgo)", "met no such request", "event number 2 of the kind topic-deleted", "due at 1m0s"} {
		if got := process.Await(fmt.Sprintf("faults.%d never fired: ", i+1)); !strings.Contains(got, why) {
			t.Errorf("faults.%d: got %q, want %q", i+1, got, why)
		}
	}
	if got := faultsInForce(t, url); !slices.Equal(got, []string{"clock-jump broker-1 by 1s"}) {
		t.Errorf("in force: %q", got)
	}
	produceValues(t, addrs, "notes", "two")
	expectValues(t, consumeThrough(t, addrs, "notes", "two"), "one two")
	process.Stop()
}

func TestAScenarioPlaysAgainOnTheSameDataButNotOnOtherVoters(t *testing.T) {
	t.Parallel()
	data, file := t.TempDir(), faultsFile(t, `
duration: 10m
cluster: {brokers: 5, config: {message.max.bytes: 10}}
topics: [{name: orders}]
faults: [{every: 100ms, delay: leader(orders/0), by: 1ms, for: 10ms}]
`)
	args := []string{"--data", data, "--brokers", "1", "--override", "message.max.bytes=1000", "--faults-after", "0s"}
	for _, value := range []string{"one", "two"} {
		process, addrs, _ := playing(t, file, args...)
		process.AwaitOutput("two firings", func() bool { return strings.Count(process.Output(), "undone: delay broker-1") >= 2 })
		produceValues(t, addrs, "orders", value)
		if value == "two" {
			process.Await("topic orders exists")
			expectValues(t, consumeThrough(t, addrs, "orders", "two"), "one two")
		}
		if process.Stop(); len(addrs) != 1 {
			t.Fatalf("ready on %q", addrs)
		}
	}
	args = append(args, "--port", "0", "--faults", file, "--set", "cluster.controllers=1")
	if _, stderr := exits(t, exitBadInput, append([]string{"cluster"}, args...)...); !strings.Contains(stderr, "voters are [broker-1]") {
		t.Error(stderr)
	}
}

func TestWhatCannotBePlayedIsRefusedBeforeTheStart(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"--faults zombie-consumer":             "pause cannot act on billing-1",
		"--faults rebalance":                   "brokerlab scenarios rebalance > mine.yaml",
		"--faults steady":                      "no faults to play",
		"--faults failovr":                     `did you mean "failover"?`,
		"--faults=":                            "--faults needs a file",
		"--faults failover --brokers 2":        "with --brokers 2: failover.yaml:",
		"--faults failover --faults-after -1s": "cannot be negative",
		"--set duration=1s":                    "need --faults",
	} {
		stdout, stderr := exits(t, exitBadInput, append([]string{"cluster", "--port", "0"}, strings.Fields(args)...)...)
		if stdout != "" || !strings.Contains(stderr, want) || strings.Contains(stderr, "starting") {
			t.Errorf("%s: got %q and %q, want %q", args, stdout, stderr, want)
		}
	}
}
