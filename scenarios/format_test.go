package scenarios_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/brokerlab/brokerlab/scenarios"
)

const everyKey = `name: every-key
description: "It has: everything, #1"
duration: 1m30s
seed: 18446744073709551615
cluster:
  brokers: 4
  controllers: 3
  config: {min.insync.replicas: 2, log.cleanup.policy: [compact, delete]}
network: {latency: 1.5ms, jitter: 0s, bandwidth: 10MB/s}
disk: {writeback: 5s}
topics:
  - {name: orders, partitions: 2, replication: 3, config: {min.cleanable.dirty.ratio: 0.10}}
  - {name: "007", replicas: [[1, 2], [3, 4]]}
producers:
  - {name: shop, count: 2, topic: orders, partition: 0, rate: 0.5, size: 10, keys: 3, config: {acks: -1}}
consumers:
  - {name: audit, count: 2, topic: 007, processing: 2ms, config: {max.poll.records: 5}}
faults:
  - {at: 0s, kill: [broker-1, audit-2], for: 1s}
  - {every: 10s, isolate: leader(orders/1), from: [controllers, shop], one-way: true, for: 1s}
  - {at: 1s, every: 5s, clock-jump: any-broker, by: -1h}
  - {on: isr-shrunk, nth: 2, after: 1ms, delay: shop, by: 1s, api: Produce, count: 2}
  - {at: 5s, partition: [[broker-1], [broker-2, broker-3]]}
expect: [lost-write]
allow: duplicate
`

func wantSame(t *testing.T, what string, got, want *scenarios.Scenario) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestAScenarioIsWrittenBackWhole(t *testing.T) {
	all := []*scenarios.Scenario{parse(t, everyKey), parse(t, "topics: [{name: a}]")}
	for _, name := range scenarios.Names() {
		all = append(all, builtIn(t, name))
	}
	for _, s := range all {
		text, err := scenarios.Marshal(s)
		if err != nil {
			t.Fatal(err)
		}
		wantSame(t, string(text), parse(t, string(text)), s)
	}
}

func TestValuesMeanWhatWasTyped(t *testing.T) {
	s := parse(t, everyKey)
	if s.Network.Bandwidth != 80e6 || *s.Network.Jitter != 0 || s.Consumers[0].Topic != "007" || s.Faults[2].By != -time.Hour ||
		s.Cluster.Config["log.cleanup.policy"] != "compact,delete" || s.Topics[0].Config["min.cleanable.dirty.ratio"] != "0.10" {
		t.Errorf("%+v", s)
	}
}

func TestAFileIsReadAsPeopleSaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everyKey)
	if err != nil {
		t.Fatal(err)
	}
	for what, text := range map[string]string{
		"BOM":             "\ufeff" + everyKey,
		"UTF-16":          utf16,
		"CRLF":            strings.ReplaceAll(everyKey, "\n", "\r\n"),
		"trailing spaces": strings.ReplaceAll(everyKey, "\n", "  \n"),
		"trailing tabs":   strings.ReplaceAll(everyKey, "\n", "\t\n"),
		"comments":        "# mine\n---\n" + strings.ReplaceAll(everyKey, "\n", " # why\n\n"),
		"no last newline": strings.TrimSpace(everyKey),
	} {
		t.Run(what, func(t *testing.T) { wantSame(t, what, parse(t, text), parse(t, everyKey)) })
	}
}

func TestSetReachesEveryEntryAndNotItsAliases(t *testing.T) {
	const text = "topics: [{name: a}]\nproducers:\n  - &one {name: p, config: {acks: 1}}\n  - {<<: *one, name: q}"
	got := parse(t, text, "producers.config.linger.ms=9", "producers.1.config.acks=0", "network.latency=2ms",
		"description=a: b", "topics.config.cleanup.policy=compact,delete", "allow=[stuck]")
	wantSame(t, "after --set", got, &scenarios.Scenario{
		Name: "test", Description: "a: b", Seed: 1, Allow: []string{"stuck"},
		Network: scenarios.Network{Latency: 2 * time.Millisecond},
		Topics:  []scenarios.Topic{{Name: "a", Config: scenarios.Config{"cleanup.policy": "compact,delete"}}},
		Producers: []scenarios.Producer{
			{Name: "p", Config: scenarios.Config{"acks": "1", "linger.ms": "9"}},
			{Name: "q", Config: scenarios.Config{"acks": "0", "linger.ms": "9"}},
		},
	})
}

func wantError(t *testing.T, err error, start, fix string) {
	t.Helper()
	if err == nil || !strings.HasPrefix(err.Error(), start) || !strings.Contains(err.Error(), fix) {
		t.Errorf("got %v\nwant %s...%s", err, start, fix)
	}
}

func TestAMistakeIsReportedAtItsLineWithTheFix(t *testing.T) {
	for _, c := range []struct{ right, wrong, line, fix string }{
		{"duration:", "duraton:", "3", `did you mean "duration"?`},
		{"1m30s", "90", "3", `did you mean "90s"`},
		{"1m30s", "soon", "3", "such as 500ms"},
		{"1m30s", "25h", "3", "to 24h"},
		{"1m30s", "", "3", "duration has no value"},
		{"seed:", "duration: 1s\nseed:", "4", "already defined"},
		{"brokers: 4", "brokers: 0", "6", "cannot be 0"},
		{"brokers: 4", "brokers: four", "6", "a whole number"},
		{"  brokers: 4", "\tbrokers: 4", "6", "use spaces"},
		{"controllers: 3", "min.insync.replicas: 2", "7", `under "config"`},
		{"controllers: 3", "bugs: [kip-110]", "7", "kip-101"},
		{"insync.replicas", "insync.replica", "8", `did you mean "min.insync.replicas"?`},
		{"min.insync.replicas", "node.id", "8", "for each node"},
		{"10MB/s", "10", "9", "100Mbit/s"},
		{"replication: 3", "replication: 5", "12", "set replication to 4, or cluster.brokers to 5"},
		{"brokers: 4", "brokers:4", "6", "space after the colon"},
		{"min.insync.replicas: 2", "max.connections.per.ip: 0", "8", "lets nobody connect"},
		{"[3, 4]", "[3, 5]", "13", "ids are 1 to 4"},
		{"[3, 4]", "[3, 3]", "13", "twice"},
		{`"007"`, "orders", "13", "already a topic"},
		{`"007"`, "a/b", "13", "cannot name a topic"},
		{"topic: orders", "topic: order", "15", `did you mean "orders"?`},
		{"topic: orders, ", "", "15", "choose from 007, orders"},
		{"partition: 0", "partition: 2", "15", "from 0 to 1"},
		{"rate: 0.5", "rate: 1000000", "14", "lower duration, rate or count"},
		{"acks: -1", "acks: two", "15", "all, -1, 0 or 1"},
		{"acks: -1", "acks: 1, enable.idempotence: true", "15", "acks"},
		{"name: audit", "name: shop", "17", "already a client"},
		{"name: audit", "name: shop-1", "17", "rename one"},
		{"processing: 2ms", "group: a(b)", "17", "cannot name a group"},
		{"processing: 2ms", "hand-off: true", "17", `hand-off needs a "group"`},
		{"[broker-1, audit-2]", "broker-1, audit-2", "19", "in brackets"},
		{"duration: ", "duration = ", "3", `write "key: value"`},
		{"duration: ", "duration:\u00a0", "3", "no-break space"},
		{"every-key", "a: b", "1", "put quotes"},
		{"kill:", "kil:", "19", `did you mean "kill"?`},
		{"[broker-1, audit-2]", "brokr-1", "19", `did you mean "broker-1"?`},
		{"[broker-1, audit-2]", "broker-5", "19", "the last one is broker-4"},
		{"kill:", "stop: shop, kill:", "19", "one verb"},
		{"kill:", "start:", "19", "never undone"},
		{"at: 0s, ", "", "19", "needs at, every or on"},
		{"every: 10s", "every: 1ms", "18", "raise every"},
		{"orders/1", "orders/2", "20", "orders/1"},
		{", by: -1h", "", "21", `needs "by"`},
		{"isr-shrunk", "isr-shrink", "22", `did you mean "isr-shrunk"?`},
		{"api: Produce", "api: Prodce", "22", `did you mean "Produce"?`},
		{"lost-write", "lost-writes", "24", `did you mean "lost-write"?`},
		{"allow: duplicate", "allow: duplicate, stuck", "25", "[duplicate, stuck]"},
		{"allow: duplicate", "---\nname: other", "26", "second document"},
	} {
		_, err := scenarios.Parse("my.yaml", []byte(strings.Replace(everyKey, c.right, c.wrong, 1)))
		wantError(t, err, "my.yaml:"+c.line+": ", c.fix)
	}
}

func TestAMistakeInASetNamesIt(t *testing.T) {
	for set, fix := range map[string]string{
		"duration":                 "PATH=VALUE",
		"duration=5":               `"5s"`,
		"duration.unit=s":          "no keys under it",
		"producer.rate=1":          `did you mean "producers"?`,
		"producers.acks=1":         `under "config"`,
		"producers.config.ack=1":   `did you mean "acks"?`,
		"producers.3.rate=1":       "from 0 to 0",
		"faults.for=1s":            "no list of faults",
		"expect=[stuck":            "not valid YAML",
		"topics.config.flush.ms=x": "whole number",
	} {
		_, err := scenarios.Parse("my.yaml", []byte(small), set)
		wantError(t, err, "--set "+set+": ", fix)
	}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	for text, fix := range map[string]string{
		"":                               "needs a topic",
		"name: caf\xe9":                  "UTF-8",
		strings.Repeat("#", 1<<20):       "256 KiB",
		strings.Repeat("[", 200_000):     "deep",
		strings.Repeat("k: 1\n", 20_000): "10000 keys",
		"a: &a [*a]":                     "deep",
		"a: &a [x, x, x, x, x, x, x, x]\nb: &b [*a, *a, *a, *a, *a, *a, *a, *a]\nc: &c [*b, *b, *b, *b, *b, *b, *b, *b]\n" +
			"d: &d [*c, *c, *c, *c, *c, *c, *c, *c]\ne: [*d, *d, *d, *d, *d, *d, *d, *d, *d, *d, *d, *d]": "50000 values",
	} {
		_, err := scenarios.Parse("my.yaml", []byte(text))
		wantError(t, err, "my.yaml", fix)
	}
}
