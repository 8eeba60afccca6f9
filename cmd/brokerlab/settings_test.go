package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

func writeTemp(t *testing.T, name, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	servetest.Must(t, os.WriteFile(file, []byte(text), 0o644))
	return file
}

func requireText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.2000s", part, text)
		}
	}
}

const ignoringScenario = `
duration: 2s
cluster: {brokers: 1, config: {num.io.threads: 1, max.connection.creation.rate: 1, num.partitions: 2, group.consumer.session.timeout.ms: 6000}}
topics: [{name: orders, config: {preallocate: true, min.insync.replicas: 1, retention.ms: -1}}]
producers: [{name: shop, rate: 5, config: {send.buffer.bytes: 1, acks: all}}]
consumers: [{name: billing, config: {exclude.internal.topics: false}}]
`

func TestEveryCommandNamesTheSettingsThatItIgnores(t *testing.T) {
	t.Parallel()
	file := writeTemp(t, "s.yaml", ignoringScenario)
	inWords := []string{"no effect: exclude.internal.topics, max.connection.creation.rate, num.io.threads, preallocate, send.buffer.bytes", "group.consumer.min.session.timeout.ms=6000"}
	const inJSON = `"ignored_settings":["exclude.internal.topics","max.connection.creation.rate","num.io.threads","preallocate","send.buffer.bytes"],` +
		`"kafka_would_need":["group.consumer.min.session.timeout.ms=6000"]`
	for _, args := range [][]string{{"run"}, {"sweep", "--vary", "producers.config.acks=1,all", "--seeds", "1"}, {"explore", "--seeds", "1", "--set", "topics.config.flush.messages=1"}} {
		out := t.TempDir()
		args = append(args, file, "--out", out)
		stdout, _ := exits(t, 0, args...)
		requireText(t, stdout, inWords...)
		stdout, _ = exits(t, 0, append(args, "--json")...)
		requireText(t, stdout, inJSON)
		if args[0] != "explore" {
			page, err := os.ReadFile(filepath.Join(out, "report.html"))
			servetest.Must(t, err)
			requireText(t, string(page), inWords...)
		}
		if args[0] == "run" {
			stdout, _ = exits(t, 0, "check", filepath.Join(out, "history.jsonl"), "--json")
			requireText(t, stdout, inJSON)
		}
	}
	stdout, _ := exits(t, 0, "run", writeTemp(t, "plain.yaml", "{duration: 1s, topics: [{name: a}], producers: [{name: p}]}"), "--json", "--out", t.TempDir())
	requireText(t, stdout, `"ignored_settings":[]}`)
}

func TestSettingsThatCannotWorkAreBadInput(t *testing.T) {
	t.Parallel()
	file := writeTemp(t, "s.yaml", ignoringScenario)
	const inGroup, transactional = "run --set consumers.group=g ", "run --set producers.transaction.records=2 "
	for args, want := range map[string]string{
		"sweep --vary cluster.config.num.io.threads=1,2":                                              "no effect in brokerlab",
		"sweep --vary topics.0.config.preallocate=true,false":                                         "no effect in brokerlab",
		"sweep --vary consumers.config.exclude.internal.topics=true,false":                            "no effect in brokerlab",
		"sweep --vary cluster.config.min.insync.replicas=1,2":                                         "vary topics.config.min.insync.replicas instead",
		"sweep --vary cluster.config.log.retention.hours=1,2":                                         "vary topics.config.retention.ms instead",
		"sweep --vary cluster.config.log.roll.hours=1,2 --set cluster.config.log.roll.ms=5":           "log.roll.ms overrules it",
		"run --set cluster.config.log.retention.ms=0":                                                 "would delete every record",
		"run --set cluster.config.broker.rack=${env:HOME}":                                            "which nothing replaces",
		"run --set topics.config.max.message.bytes=0":                                                 "raise max.message.bytes",
		"run --set topics.config.min.compaction.lag.ms=2 --set topics.config.max.compaction.lag.ms=1": "conflict",
		"run --target local": "does not enforce max.connection.creation.rate",
		"run --target kafka": "also had group.consumer.min.session.timeout.ms=6000",
		inGroup + "--set cluster.config.offsets.topic.num.partitions=1000000":                                                         "from 1 to 10000",
		inGroup + "--set cluster.config.offsets.topic.replication.factor=3":                                                           "cluster.brokers is 1",
		inGroup + "--set consumers.config.session.timeout.ms=4000":                                                                    `add "group.min.session.timeout.ms: 4000"`,
		inGroup + "--set consumers.config.group.protocol=consumer --set cluster.config.group.coordinator.rebalance.protocols=classic": "add consumer",
		transactional + "--set cluster.config.transaction.state.log.replication.factor=3":                                             "cluster.brokers is 1",
		transactional + "--set cluster.config.transaction.max.timeout.ms=1000":                                                        `add "transaction.max.timeout.ms: 60000"`,
	} {
		_, stderr := exits(t, exitBadInput, append(strings.Fields(args), file, "--out", t.TempDir())...)
		requireText(t, stderr, want)
	}
	// One topic that takes the cluster's value is enough.
	exits(t, 0, "sweep", file, "--vary", "cluster.config.min.insync.replicas=1,2", "--seeds", "1", "--out", t.TempDir(),
		"--set", "topics=[{name: orders}, {name: own, config: {min.insync.replicas: 1}}]", "--set", "producers.topic=orders", "--set", "consumers.topic=orders")
}

// serverFile is a node that is a cluster of its own, with some lines more.
func serverFile(t *testing.T, lines ...string) string {
	broker, controller := freeAddr(t), freeAddr(t)
	return writeTemp(t, "server.properties", strings.Join(append([]string{
		"node.id=1", "process.roles=broker,controller", "log.dirs=" + t.TempDir(), "controller.listener.names=CONTROLLER",
		"listeners=PLAINTEXT://" + broker + ",CONTROLLER://" + controller, "controller.quorum.voters=1@" + controller,
	}, lines...), "\n"))
}

func TestServeRefusesWhatItWouldNotEnforce(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"principal.builder.class=a.B", "listener.name.plaintext.max.connection.creation.rate=0"} {
		_, stderr := exits(t, exitBadInput, "serve", serverFile(t, line))
		requireText(t, stderr, "does not enforce "+strings.Split(line, "=")[0])
	}
	_, stderr := exits(t, exitBadInput, "cluster", "--port", "0", "--override", "max.connection.creation.rate=0")
	requireText(t, stderr, "does not enforce")
}

func TestTheOnlyControllerIsNotToldThatItIsACopy(t *testing.T) {
	t.Parallel()
	_, stderr := exits(t, exitBadInput, "serve", serverFile(t, "node.id=2"))
	if requireText(t, stderr, "node 2 is not in controller.quorum.voters", "No controller answers"); strings.Contains(stderr, "copy") {
		t.Errorf("got %s", stderr)
	}
}

func TestServeResolvesConfigProviders(t *testing.T) {
	const classes = "org.apache.kafka.common.config.provider."
	t.Setenv("BROKERLAB_TEST_ZONE", "west")
	values := writeTemp(t, "values.properties", "shelf=7\n")
	file := func(lines ...string) string {
		return serverFile(t, append([]string{
			"config.providers=env,file", "config.providers.env.class=" + classes + "EnvVarConfigProvider",
			"config.providers.file.class=" + classes + "FileConfigProvider", "ssl.provider=${vault:unread}",
			"broker.rack=${env:BROKERLAB_TEST_ZONE}-${file:" + values + ":shelf}",
		}, lines...)...)
	}
	node, err := gatherProperties([]string{file()}, []string{"num.io.threads=${file:" + values + ":shelf}"})
	if err != nil || node.given["broker.rack"] != "west-7" || node.given["num.io.threads"] != "7" || len(node.unknown) > 0 {
		t.Fatalf("got %+v and %v", node, err)
	}
	for line, want := range map[string]string{
		"broker.rack=${env:BROKERLAB_TEST_UNSET}":                  "is not set",
		"broker.rack=${file:" + values + ":other}":                 "no such key",
		"broker.rack=${ZONE}":                                      "which nothing replaces",
		"config.providers=file":                                    `does not list "env"`,
		"config.providers.env.class=a.B":                           "brokerlab has only",
		"config.providers.env.param.allowlist.pattern=BROKERLAB":   "does not allow that variable",
		"config.providers.file.param.allowed.paths=" + t.TempDir(): "does not allow that file",
	} {
		_, stderr := exits(t, exitBadInput, "serve", file(line))
		requireText(t, stderr, want)
	}
}
