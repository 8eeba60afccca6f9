package importer_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/text/encoding/unicode"

	"github.com/brokerlab/brokerlab/broker/brokertest"
	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/importer"
	"github.com/brokerlab/brokerlab/scenarios"
)

func run(t *testing.T, args ...string) (string, error) {
	t.Helper()
	var out bytes.Buffer
	command := importer.Command()
	command.SilenceErrors, command.SilenceUsage = true, true
	command.SetArgs(args)
	command.SetOut(&out)
	err := command.ExecuteContext(t.Context())
	return out.String(), err
}

func imported(t *testing.T, args ...string) (string, *scenarios.Scenario) {
	t.Helper()
	text, err := run(t, args...)
	if err != nil {
		t.Fatal(err)
	}
	s, err := scenarios.Parse("imported.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return text, s
}

func write(t *testing.T, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "saved")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

// saved is the flags for the example's files, as an editor leaves them. They are those of four nodes of Apache Kafka
// 4.4 in the racks a, b, c and a, and what its own kafka-topics said of them.
func saved(t *testing.T, edit func(string) string) (args []string) {
	t.Helper()
	for _, name := range []string{"topics.txt", "1.properties", "2.properties", "3.properties", "4.properties"} {
		text, err := os.ReadFile(filepath.Join("../../../../docs/example", name))
		if err != nil {
			t.Fatal(err)
		}
		args = append(args, "--server-properties", write(t, edit(string(text))))
	}
	args[0] = "--describe"
	return args
}

func replacing(old, replacement string) func(string) string {
	return func(text string) string { return strings.ReplaceAll(text, old, replacement) }
}

var asItIs = replacing("", "")

func TestKafkasOwnFilesBecomeAScenarioWithoutTheirSecrets(t *testing.T) {
	consumers := write(t, "group.id=billing\nsession.timeout.ms=20000\nssl.key.password=swordfish\nswordfish2\n")
	text, s := imported(t, append(saved(t, asItIs), "--consumer-properties", consumers, "--producer-properties", write(t, "acks=1\nclient.id=swordfish"))...)
	got := fmt.Sprint(s.Cluster.Zones.Names, s.Cluster.Zones.Nodes["a"][:2], s.Cluster.Config, s.Topics[0].Replicas, s.Topics[1].Config, s.Topics[3].Config["cleanup.policy"],
		s.Producers[0].Config, s.Consumers[0].Group, s.Consumers[0].Config)
	const want = "[a b c] [broker-1 broker-4] map[log.retention.hours:72 min.insync.replicas:2] [[1 2 3] [1 4] [3 1 2]] map[min.insync.replicas:1]compact,delete" +
		"map[acks:1]billingmap[session.timeout.ms:20000]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	for _, private := range []string{"hunter2", "topsecret", "swordfish", "127.0.0.1", "/var/lib"} {
		if strings.Contains(text, private) {
			t.Errorf("%q is in\n%s", private, text)
		}
	}
	if !strings.Contains(text, "num.io.threads, ssl.keystore.password") || !strings.Contains(text, "files tell no rates") {
		t.Errorf("it does not say what it left out and guessed:\n%s", text)
	}
}

func TestFilesAreReadAsPeopleSaveThem(t *testing.T) {
	want, _ := imported(t, saved(t, asItIs)...)
	for what, edit := range map[string]func(string) string{
		"BOM":             func(text string) string { return "\ufeff" + text },
		"CRLF":            replacing("\n", "\r\n"),
		"spaces for tabs": replacing("\t", "    "),
		"trailing spaces": replacing("\n", "  \n\n"),
		"no last newline": strings.TrimSpace,
		"UTF-16": func(text string) string {
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			return wide
		},
		"a prompt around it": func(text string) string { return "# kafka-topics --describe\n" + text + "# \n" },
	} {
		if got, _ := imported(t, saved(t, edit)...); got != want {
			t.Errorf("with %s:\n%s", what, got)
		}
	}
}

func TestADescriptionThatIsNotWholeIsRefused(t *testing.T) {
	for want, edit := range map[string]func(string) string{
		"cut short":       func(text string) string { return text[:strings.LastIndex(text, "\tTopic: ")+1] },
		"were wrapped":    replacing("Configs: ", "Configs:\n"),
		"out of place":    replacing("orders\tPartition: 2", "orders\tPartition: 3"),
		"no line such as": func(string) string { return "Error while executing topic command" },
	} {
		args := saved(t, asItIs)
		whole, _ := os.ReadFile(args[1])
		args[1] = write(t, edit(string(whole)))
		if _, err := run(t, args...); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), args[1]+":") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARunningClusterBecomesAScenario(t *testing.T) {
	c := brokertest.New(t, brokertest.WithBrokerIDs(101, 102, 103), brokertest.WithZones("x", "y", "z"), brokertest.WithBrokerConfig(102, "replica.lag.time.max.ms", "5000"),
		brokertest.WithTopics(brokertest.Topic{Name: "orders-1", Partitions: 4, Config: map[string]string{"min.insync.replicas": "3"}}, brokertest.Topic{Name: "other"}))
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.ConsumerGroup("pay roll"), kgo.ConsumeTopics("orders-1"))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if err := client.ProduceSync(t.Context(), &kgo.Record{Topic: "orders-1"}).FirstErr(); err != nil || client.PollFetches(t.Context()).NumRecords() != 1 {
		t.Fatal("no record came through: ", err)
	}
	text, s := imported(t, "--bootstrap-server", c.Addrs()[0], "--sample", "1ms", "--topic", "ord.*")
	if !slices.Equal(s.Cluster.IDs, []int32{101, 102, 103}) || s.Cluster.Zones.Nodes["y"][0] != "broker-102" || len(s.Topics) != 1 ||
		s.Cluster.Nodes["broker-102"].Config["replica.lag.time.max.ms"] != "5000" || s.Topics[0].Config["min.insync.replicas"] != "3" ||
		s.Producers[0].Rate != 4 || s.Consumers[0].Group != "pay_roll" || !strings.Contains(text, "CooperativeStickyAssignor") {
		t.Errorf("got\n%s", text)
	}
	s.Duration /= 30
	if played, err := scenarios.Run(t.Context(), s, scenarios.Options{}); err != nil || played.Result.Headline != "Nothing lost" {
		t.Errorf("it runs to %q, %v", played.Result.Headline, err)
	}
}
