package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

// terminal types the commands of a tutorial at a cluster of one broker, whose answers are never stale.
type terminal struct {
	t    *testing.T
	addr string
}

func openTerminal(t *testing.T) terminal {
	t.Parallel()
	process := servetest.Start(t, brokerlab("cluster", "--brokers", "1", "--port", "0", "--data", t.TempDir(),
		"--override", "group.initial.rebalance.delay.ms=0", "--override", "offsets.topic.num.partitions=1"))
	return terminal{t, process.Await("ready ")}
}

func (c terminal) words(line string) []string {
	return append(strings.Fields(line), "--bootstrap-server", c.addr)
}

// prints repeats a command that only looks, since a broker may learn of a change after its client does.
func (c terminal) prints(line, want string) {
	c.t.Helper()
	onlyLooks := strings.Contains(line, " --describe") || strings.Contains(line, " --list")
	for ctx := servetest.Context(c.t); ; {
		got, _ := exits(c.t, exitPass, c.words(line)...)
		if got = regexp.MustCompile(`TopicId: [\w-]{22}`).ReplaceAllString(got, "TopicId: ID"); got == want {
			return
		}
		if !onlyLooks || ctx.Err() != nil {
			c.t.Fatalf("%s printed\n%q, want\n%q", line, got, want)
		}
	}
}

func (c terminal) printsInAnyOrder(line string, want ...string) {
	c.t.Helper()
	out, _ := exits(c.t, exitPass, c.words(line)...)
	if got := slices.Sorted(slices.Values(strings.Fields(out))); !slices.Equal(got, want) {
		c.t.Fatalf("%s printed %q, want %q", line, got, want)
	}
}

func (c terminal) complains(status int, line string, parts ...string) {
	c.t.Helper()
	_, stderr := exits(c.t, status, c.words(line)...)
	wantText(c.t, stderr, parts...)
}

func (c terminal) produces(status int, flags, input string, parts ...string) {
	c.t.Helper()
	command := brokerlab(strings.Fields("console-producer --broker-list " + c.addr + " " + flags)...)
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != status {
		c.t.Fatalf("console-producer %s: %v, want status %d\n%s", flags, err, status, output)
	}
	wantText(c.t, string(output), parts...)
}

func TestTopicsAreCreatedDescribedGrownAndDeleted(t *testing.T) {
	c := openTerminal(t)
	c.prints("topics --create --topic orders --config retention.ms=60000", "Created topic orders.\n")
	c.prints("topics --create --topic orders2 --replica-assignment 1,1", "Created topic orders2.\n")
	c.complains(exitFail, "topics --create --topic orders", "Error while executing topic command : Topic 'orders' already exists.")
	c.prints("topics --create --topic orders --if-not-exists", "")
	c.complains(exitFail, "topics --create --topic wide --replication-factor 2", "replication factor")
	c.prints("topics --list", "orders\norders2\n")

	c.prints("topics --alter --topic orders --partitions 2 --replica-assignment 1,1", "")
	partitions := "\tTopic: orders\tPartition: 0\tLeader: 1\tReplicas: 1\tIsr: 1\tElr: \tLastKnownElr: \n" +
		"\tTopic: orders\tPartition: 1\tLeader: 1\tReplicas: 1\tIsr: 1\tElr: \tLastKnownElr: \n"
	c.prints("topics --describe --topic orders --partition-size-limit-per-response 1",
		"Topic: orders\tTopicId: ID\tPartitionCount: 2\tReplicationFactor: 1\tConfigs: min.insync.replicas=1,retention.ms=60000\n"+partitions)
	c.prints("topics --describe --topic orders --at-min-isr-partitions", partitions)
	c.prints("topics --describe --under-replicated-partitions --unavailable-partitions --under-min-isr-partitions", "")

	c.complains(exitFail, "topics --delete --topic order", "Topic 'order' does not exist as expected")
	c.complains(exitFail, `topics --delete --topic ""`, "does not exist")
	c.prints("topics --delete --topic order --if-exists", "")
	c.prints("topics --delete --topic ord.*2", "")
	c.prints("topics --list", "orders\n")
}

func TestConfigsAreAlteredAndDescribed(t *testing.T) {
	c := openTerminal(t)
	c.prints("topics --create --topic orders", "Created topic orders.\n")
	c.prints("configs --alter --entity-type topics --entity-name orders --add-config cleanup.policy=[compact,delete],retention.ms=5",
		"Completed updating config for topic orders.\n")
	c.prints("configs --alter --topic orders --delete-config retention.ms", "Completed updating config for topic orders.\n")
	c.prints("configs --describe --entity-type topics", "Dynamic configs for topic orders are:\n"+
		"  cleanup.policy=compact,delete sensitive=false synonyms={DYNAMIC_TOPIC_CONFIG:cleanup.policy=compact,delete, DEFAULT_CONFIG:log.cleanup.policy=delete}\n")
	c.complains(exitFail, "configs --alter --topic orders --add-config retention.ms=soon", "retention.ms")

	c.prints("configs --alter --broker-defaults --add-config log.retention.ms=9000", "Completed updating default config for brokers in the cluster.\n")
	c.prints("configs --alter --broker 1 --add-config leader.replication.throttled.rate=7", "Completed updating config for broker 1.\n")
	operator{t, "configs", c.addr}.awaits("--describe --broker 1", "leader.replication.throttled.rate=7")
	out, _ := exits(t, exitPass, c.words("configs --describe --entity-type brokers")...)
	wantText(t, out, "broker 1 are:\n  leader.replication.throttled.rate=7 ", "in the cluster are:\n  log.retention.ms=9000 ")
	out, _ = exits(t, exitPass, c.words("configs --describe --topic orders --all")...)
	wantText(t, out, "All configs for topic orders are:", "  retention.ms=9000 ")
	c.complains(exitFail, "configs --describe --broker 7", "broker 7 is not running")

	c.prints("configs --describe --group g", "The group 'g' doesn't exist and doesn't have dynamic config.\n")
	c.prints("configs --alter --group g --add-config consumer.session.timeout.ms=50000", "Completed updating config for group g.\n")
	operator{t, "configs", c.addr}.awaits("--describe --entity-type groups", "consumer.session.timeout.ms=50000")
	c.prints("configs --describe --group g", "Dynamic configs for group g are:\n  consumer.session.timeout.ms=50000 sensitive=false "+
		"synonyms={DYNAMIC_GROUP_CONFIG:consumer.session.timeout.ms=50000, DEFAULT_CONFIG:group.consumer.session.timeout.ms=45000}\n")
	c.complains(exitFail, "configs --alter --group g --add-config consumer.session.timeout.ms=1", "must be in the range 45000 to 60000")
}

func TestConsoleCarriesKeysHeadersAndNulls(t *testing.T) {
	c := openTerminal(t)
	c.produces(exitPass, "--topic notes --compression-codec lz4 --property parse.key=true --property key.separator=: "+
		"--reader-property parse.headers=true --property null.marker=- --producer-property colour=red",
		"\ufeffa:1,b:-\tk:v:w\r\n-\t-:-\r\n-\t:\r\n", "no effect here: colour")
	c.prints("console-consumer --topic notes --from-beginning --max-messages 3 --property print.key=true --property print.headers=true "+
		"--formatter-property print.offset=true", "Offset:0\ta:1,b:null\tk\tv:w\nOffset:1\tNO_HEADERS\tnull\tnull\nOffset:2\tNO_HEADERS\t\t\n")

	c.produces(exitBadInput, "--topic notes --property parse.key=true", "k\t\x00\x00\x01\x00\nbare\n", "No key separator found on line number 2: 'bare'")
	c.prints("console-consumer --topic notes --partition 0 --offset 3 --max-messages 1 --value-deserializer IntegerDeserializer", "256\n")
	c.complains(exitFail, "console-consumer --include no.es --from-beginning --value-deserializer LongDeserializer", "offset 0 of notes-0", "takes 8 bytes, not 3")
}

func TestConsoleProducerSpreadsLinesAndReportsThoseRefused(t *testing.T) {
	c := openTerminal(t)
	c.prints("topics --create --topic spread --partitions 3 --config max.message.bytes=20000", "Created topic spread.\n")
	c.produces(exitPass, "--topic spread --round-robin", "a\nb\nc\n")
	c.produces(exitPass, "--topic spread --request-required-acks 1 --command-property partitioner.class=org.apache.kafka.clients.producer.RoundRobinPartitioner", "d\ne\nf\n")
	c.printsInAnyOrder("console-consumer --topic spread --from-beginning --max-messages 6 --property print.partition=true --property key.separator==",
		"Partition:0=a", "Partition:0=d", "Partition:1=b", "Partition:1=e", "Partition:2=c", "Partition:2=f")
	c.produces(exitPass, "--topic spread", strings.Repeat("many lines that fit only in several batches\n", 3000))
	c.produces(exitFail, "--topic spread", "a\n"+strings.Repeat("x", 30000)+"\nb\n", "line 2", "MESSAGE_TOO_LARGE", "1 of 3 messages")
	c.produces(exitBadInput, "--topic spread", strings.Repeat("x", 2<<20), "line 1 is longer than max.request.size")
}

func TestConsoleGroupGoesOnFromWhatItPrinted(t *testing.T) {
	for _, protocol := range []string{"classic", "consumer"} {
		t.Run(protocol, func(t *testing.T) {
			c := openTerminal(t)
			c.prints("topics --create --topic jobs --partitions 2", "Created topic jobs.\n")
			consume := "console-consumer --topic jobs --group workers --command-property group.protocol=" + protocol
			c.produces(exitPass, "--topic jobs --round-robin", "a\n")
			first := servetest.Start(t, brokerlab(c.words(consume+" --from-beginning --property print.offset=true")...))
			first.Await("Offset:0\ta")
			first.Stop()
			wantText(t, first.Output(), "Processed a total of 1 messages")

			// Partition 1 had nothing to read, and the group has kept its place there too.
			c.produces(exitPass, "--topic jobs --round-robin", "b\nc\n")
			c.printsInAnyOrder(consume+" --max-messages 2", "b", "c")
			c.produces(exitPass, "--topic jobs", "d\ne\n")
			c.prints(consume+" --max-messages 1", "d\n")
			c.prints(consume+" --max-messages 1", "e\n")
			c.complains(exitPass, consume+" --timeout-ms 1", "Processed a total of 0 messages")
		})
	}
}

func TestToolsSayWhatIsWrongBeforeTheyConnect(t *testing.T) {
	t.Parallel()
	c := terminal{t, freeAddr(t)}
	for line, want := range map[string]string{
		"topics --list --describe":                                                              "exactly one action",
		"topics --delete --topic a --partitions 2":                                              "--partitions cannot be used with --delete",
		"topics --alter --topic a --config x=1":                                                 "--alter --topic a --add-config x=1",
		"topics --list --command-property security.protocol=SASL_SSL":                           "Kerberos",
		"configs --describe --entity-type ips":                                                  "ips is not supported",
		"configs --alter --topic a --add-config x":                                              "takes KEY=VALUE",
		"console-producer --topic a --producer-property partitioner.class=Mine":                 "partitioner.class=Mine is not supported",
		"console-producer --topic a --timeout soon":                                             "linger.ms must be a whole number",
		"console-consumer --topic a --offset 3":                                                 "partition is required",
		"console-consumer --topic a --from-beginning --command-property auto.offset.reset=none": "conflicts",
	} {
		c.complains(exitBadInput, line, want)
	}
	c.complains(exitUndecided, "topics --list --command-property default.api.timeout.ms=100", "no Kafka broker answered at "+c.addr)

	_, stderr := exits(t, exitBadInput, "topics", "--zookeeper", "localhost:2181/kafka", "--describe", "--topic", "a.*")
	wantText(t, stderr, "brokerlab topics --bootstrap-server localhost:9092 --describe --topic 'a.*'\n")
}
