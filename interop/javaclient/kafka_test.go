//go:build javaclient

package javaclient

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
	"github.com/brokerlab/brokerlab/net/tcp"
)

func TestMain(m *testing.M) { harness.Main(m) }

// kafka is three nodes of Apache Kafka. Only the first votes, so that a fault on another is never also an election.
type kafka struct {
	addrs []string
	nodes []*servetest.Process
	admin *kadm.Client
}

func startKafka(t *testing.T, config map[string]string) *kafka {
	addrs, err := tcp.FreeAddrs(4)
	servetest.Must(t, err)
	k, controller := &kafka{addrs: addrs[:3]}, addrs[3]
	var files []string
	var formats []*servetest.Process
	for i, addr := range k.addrs {
		roles, listeners := "broker", "PLAINTEXT://"+addr
		if i == 0 {
			roles, listeners = "broker,controller", listeners+",CONTROLLER://"+controller
		}
		file := propertiesFile(t, config, map[string]string{
			"node.id": fmt.Sprint(i + 1), "process.roles": roles, "listeners": listeners, "log.dirs": t.TempDir(),
			"controller.listener.names": "CONTROLLER", "controller.quorum.voters": "1@" + controller,
			"min.insync.replicas": "2", "offsets.topic.num.partitions": "3", "log.cleaner.dedupe.buffer.size": "4194304",
		})
		format := harness.Java("kafka.tools.StorageTool")("format", "--cluster-id", "YnJva2VybGFiLWludGVyIQ", "--config", file)
		files, formats = append(files, file), append(formats, servetest.Start(t, format))
	}
	for i, format := range formats {
		if status := format.Wait(); status != 0 {
			t.Fatalf("formatting ended with status %d", status)
		}
		command := harness.Java("kafka.Kafka")(files[i])
		command.Env = append(os.Environ(), "JDK_JAVA_OPTIONS=-Xmx512M -Dlog4j2.level=INFO -Djava.io.tmpdir="+t.TempDir())
		k.nodes = append(k.nodes, servetest.Start(t, command))
	}
	for _, node := range k.nodes {
		node.Await("Kafka Server started")
	}
	k.admin = kadm.NewClient(servetest.Client(t, k.addrs, kgo.MetadataMinAge(10*time.Millisecond)))
	return k
}

func (k *kafka) bootstrap() string { return strings.Join(k.addrs, ",") }

// values is all that a topic of one partition holds.
func (k *kafka) values(t *testing.T, topic string) (values []string) {
	ctx := servetest.Context(t)
	ends, err := k.admin.ListEndOffsets(ctx, topic)
	servetest.Must(t, err)
	servetest.Must(t, ends.Error())
	reader := servetest.Client(t, k.addrs, kgo.ConsumeTopics(topic))
	for int64(len(values)) < ends[topic][0].Offset {
		fetches := reader.PollFetches(ctx)
		servetest.Must(t, fetches.Err())
		fetches.EachRecord(func(r *kgo.Record) { values = append(values, string(r.Value)) })
	}
	return values
}

func propertiesFile(t *testing.T, configs ...map[string]string) string {
	var text []byte
	for _, config := range configs {
		for name, value := range config {
			text = fmt.Appendf(text, "%s=%s\n", name, value)
		}
	}
	file := filepath.Join(t.TempDir(), "properties")
	servetest.Must(t, os.WriteFile(file, text, 0o644))
	return file
}

// await polls until a condition holds. What names it in a failure.
func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	ctx, tick := servetest.Context(t), time.Tick(50*time.Millisecond)
	for !holds() {
		select {
		case <-tick:
		case <-ctx.Done():
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
