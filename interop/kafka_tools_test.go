package interop

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

// kafkaTools runs Apache Kafka's own command-line tools against one cluster.
type kafkaTools struct {
	t       *testing.T
	servers string
}

// run splits args at spaces, and requires each line of want in what the tool prints.
func (k kafkaTools) run(class, input, args string, want ...string) string {
	k.t.Helper()
	tool := harness.Java("org.apache.kafka.tools." + class)
	output := harness.Output(k.t, input, tool(append([]string{"--bootstrap-server", k.servers}, strings.Fields(args)...)...))
	if !harness.ShowsAll([]string{output}, strings.Join(want, "\n")) {
		k.t.Fatalf("%s %s printed:\n%s\nwant %q", class, args, output, want)
	}
	return output
}

func (k kafkaTools) file(text string) string {
	path := filepath.Join(k.t.TempDir(), "input.json")
	servetest.Must(k.t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func TestKafkasOwnTools(t *testing.T) {
	t.Parallel()
	cluster := servetest.StartCluster(t, harness.Brokerlab, 3, "group.initial.rebalance.delay.ms=0", "replica.fetch.backoff.ms=100")
	for name, test := range map[string]func(kafkaTools){
		"topics and configs":           topicsAndConfigs,
		"console, groups and offsets":  consoleGroupsAndOffsets,
		"reassignment and elections":   reassignmentAndElections,
		"load, folders and the quorum": loadFoldersAndQuorum,
	} {
		t.Run(name, func(t *testing.T) { test(kafkaTools{t, strings.Join(cluster.Addrs, ",")}) })
	}
}

// The last broker is unregistered, so this cluster is not shared. Apache Kafka 4.4 prints the same lines.
func TestKafkasToolsChangeFeaturesGroupsAndMembership(t *testing.T) {
	t.Parallel()
	k := kafkaTools{t, servetest.StartCluster(t, harness.Brokerlab, 2, "transaction.version=1").Addrs[0]}
	k.run("FeatureCommand", "", "upgrade --feature transaction.version=2", "transaction.version was upgraded to 2.")
	k.run("FeatureCommand", "", "disable --feature group.version", "group.version was disabled.")
	k.run("ConfigCommand", "", "--alter --group shop --add-config consumer.session.timeout.ms=50000", "Completed updating config for group shop.")
	k.run("FeatureCommand", "", "describe", "Feature: group.version ...FinalizedVersionLevel: 0 ...", "Feature: transaction.version ...FinalizedVersionLevel: 2 ...")
	k.run("ConfigCommand", "", "--describe --entity-type groups", "Dynamic configs for group shop are:", "consumer.session.timeout.ms=50000 ...")
	if out := harness.Output(t, "", harness.Java("org.apache.kafka.tools.ClusterTool")("unregister", "--bootstrap-server", k.servers, "--id", "2")); !strings.Contains(out, "Broker 2 is no longer registered.") {
		t.Fatalf("ClusterTool printed:\n%s", out)
	}
}

func topicsAndConfigs(k kafkaTools) {
	k.run("TopicCommand", "", "--create --topic plain --partitions 2 --replication-factor 3 --config retention.ms=60000", "Created topic plain.")
	k.run("TopicCommand", "", "--alter --topic plain --partitions 3")
	k.run("ConfigCommand", "", "--alter --topic plain --add-config max.message.bytes=5000 --delete-config retention.ms")
	k.run("TopicCommand", "", "--describe --topic plain", "PartitionCount: 3 ReplicationFactor: 3 Configs: ...max.message.bytes=5000", "Partition: 2")
	k.run("ConfigCommand", "", "--alter --entity-type brokers --entity-default --add-config log.retention.ms=7200000")
	k.run("ConfigCommand", "", "--describe --topic plain --all", "retention.ms=7200000 ...DYNAMIC_DEFAULT_BROKER_CONFIG:log.retention.ms=7200000...", "cleanup.policy=delete")
	k.run("ConfigCommand", "", "--describe --broker 2 --all", "node.id=2")
	k.run("TopicCommand", "", "--delete --topic plain")
	if listed := k.run("TopicCommand", "", "--list"); strings.Contains(listed, "plain") {
		k.t.Fatalf("the deleted topic is listed:\n%s", listed)
	}
}

func consoleGroupsAndOffsets(k kafkaTools) {
	k.run("ConsoleProducer", "a\nb\nc\n", "--topic chat")
	k.run("consumer.ConsoleConsumer", "", "--topic chat --group readers --from-beginning --max-messages 2", "a", "b")
	groups := func(args string, want ...string) { k.run("consumer.group.ConsumerGroupCommand", "", args, want...) }
	groups("--list", "readers")
	groups("--describe --group readers", "readers chat 0 2 3 1")
	k.run("DeleteRecordsCommand", "", "--offset-json-file "+k.file(`{"version":1,"partitions":[{"topic":"chat","partition":0,"offset":1}]}`), "low_watermark: 1")
	groups("--group readers --topic chat --reset-offsets --to-earliest --execute", "readers chat 0 1")
	groups("--delete --group readers", "...was successful.")
	k.run("GetOffsetShell", "", "--topic chat", "chat:0:3")
	k.run("GetOffsetShell", "", "--topic chat --time 1000", "chat:0:1")
}

func reassignmentAndElections(k kafkaTools) {
	k.run("TopicCommand", "", "--create --topic moving --replica-assignment 1:2")
	reassign := func(args string, want ...string) string {
		return k.run("reassign.ReassignPartitionsCommand", "", args, want...)
	}
	awaitMoves := func() {
		for ctx := servetest.Context(k.t); !strings.Contains(reassign("--list"), "No partition reassignments found"); {
			servetest.Must(k.t, ctx.Err())
		}
	}
	reassign("--generate --broker-list 2,3 --topics-to-move-json-file "+k.file(`{"version":1,"topics":[{"topic":"moving"}]}`),
		"Proposed partition reassignment configuration")
	plan := " --reassignment-json-file " + k.file(`{"version":1,"partitions":[{"topic":"moving","partition":0,"replicas":[3,1]}]}`)
	started := reassign("--execute --throttle 1000000"+plan, "Successfully started partition reassignment for moving-0")
	awaitMoves()
	reassign("--verify"+plan, "Reassignment of partition moving-0 is completed.", "Clearing topic-level throttles on topic moving")
	reassign("--cancel"+plan, "None of the specified partition reassignments are active.")
	k.run("LeaderElectionCommand", "", "--election-type preferred --topic moving --partition 0", "Successfully completed leader election (PREFERRED) for partitions moving-0")
	k.run("TopicCommand", "", "--describe --topic moving", "Leader: 3 Replicas: 3,1")

	rollback := " --reassignment-json-file " + k.file(regexp.MustCompile(`\{.*"log_dirs":\["/.*\}`).FindString(started))
	reassign("--execute"+rollback, "Successfully started moving log directory to ...")
	awaitMoves()
	reassign("--verify"+rollback, "Reassignment of replica moving-0-2 completed successfully.")
	k.run("TopicCommand", "", "--describe --topic moving", "Replicas: 1,2")
}

func loadFoldersAndQuorum(k kafkaTools) {
	k.run("TopicCommand", "", "--create --topic load --partitions 3 --replication-factor 3")
	k.run("ProducerPerformance", "", "--topic load --num-records 20000 --record-size 100 --throughput -1", "20000 records sent,")
	k.run("ConsumerPerformance", "", "--topic load --num-records 20000", "20000,")
	k.run("LogDirsCommand", "", "--describe --topic-list load", `..."partition":"load-2"...`)
	k.run("FeatureCommand", "", "describe", "Feature: eligible.leader.replicas.version ...FinalizedVersionLevel: 1 ...", "Feature: metadata.version ...FinalizedVersionLevel: 4.4-IV2 ...")
	k.run("MetadataQuorumCommand", "", "describe --status", "LeaderId: ...", `CurrentVoters: ..."id": 3...`)
}

// The tool expects offset 0 first in every file, and so makes this remark on any later segment, Kafka's own too.
var firstOffsetRemark = regexp.MustCompile(`(^|\n)Non-consecutive offsets in \S+\n +-1 is followed by \d+`)

func TestDumpLogReadsOurFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	node := servetest.Start(t, harness.Brokerlab("cluster", "--brokers", "1", "--port", "0", "--data", dir))
	addrs := []string{node.Await("ready ")}
	servetest.CreateTopic(t, addrs, "dumped", 1, 1, "segment.bytes=1048576")
	const recordsEach = 12_000
	codecs := []string{"none", "gzip", "snappy", "lz4", "zstd"}
	for _, codec := range codecs {
		kcat(t, addrs, numberedLines(recordsEach), "-P", "-t", "dumped", "-K", ":", "-z", codec, "-X", "batch.num.messages=200", "-X", "enable.idempotence=true")
	}
	node.Stop()

	dump := func(suffix string, flags ...string) string {
		files, err := filepath.Glob(filepath.Join(dir, "*", "dumped-0", "*"+suffix))
		if err != nil || len(files) < 2 {
			t.Fatalf("want several %s files, got %v, %v", suffix, files, err)
		}
		output, err := harness.Java("org.apache.kafka.tools.DumpLogSegments")(append(flags, "--files", strings.Join(files, ","))...).CombinedOutput()
		servetest.Must(t, err)
		output = firstOffsetRemark.ReplaceAll(output, []byte("$1"))
		for _, complaint := range []string{"Mismatch", "mismatch", "invalid", "isvalid: false", "Non-consecutive", "is followed by", "out of order", "Exception", "not indexed"} {
			if _, rest, found := strings.Cut(string(output), complaint); found {
				t.Errorf("dumping %s files: %s%.300s", suffix, complaint, rest)
			}
		}
		return string(output)
	}
	expectText(t, fmt.Sprint(strings.Count(dump(".log", "--deep-iteration"), "| offset: ")), fmt.Sprint(recordsEach*len(codecs)))
	for _, suffix := range []string{".index", ".timeindex"} {
		if !strings.Contains(dump(suffix), "offset: ") {
			t.Errorf("the %s files are empty", suffix)
		}
	}
}
