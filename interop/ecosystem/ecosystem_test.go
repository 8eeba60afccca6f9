package ecosystem

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

const pollInterval = 100 * time.Millisecond

func TestMain(m *testing.M) { harness.Main(m) }

func startCluster(t *testing.T, overrides ...string) *servetest.Cluster {
	t.Helper()
	overrides = append(overrides, "min.insync.replicas=2", "offsets.topic.num.partitions=3", "group.initial.rebalance.delay.ms=0")
	return servetest.StartCluster(t, harness.Brokerlab, 3, overrides...)
}

// newClient writes each record to the partition that it names, and waits for new topics to get their leaders.
func newClient(t *testing.T, cluster *servetest.Cluster, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	options = append(options, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(pollInterval), kgo.UnknownTopicRetries(-1))
	return servetest.Client(t, cluster.Addrs, options...)
}

// startLogging starts a Java program with its log on, which a failed test then shows.
func startLogging(t *testing.T, command *exec.Cmd) *servetest.Process {
	t.Helper()
	command.Env = append(os.Environ(), "LOG4J_LEVEL=INFO")
	return servetest.Start(t, command)
}

func writeFile(t *testing.T, text string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "file")
	servetest.Must(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// await repeats a check until it passes, and gives up when the program that should bring this about has ended.
func await(t *testing.T, program *servetest.Process, check func(context.Context) error) {
	t.Helper()
	ctx, pace := servetest.Context(t), time.Tick(pollInterval)
	for err := check(ctx); err != nil; err = check(ctx) {
		select {
		case <-pace:
		case <-program.Exited():
			t.Fatalf("the program ended with status %d: %v", program.Wait(), err)
		case <-ctx.Done():
			t.Fatalf("waited in vain: %v", err)
		}
	}
}

// consume polls until it has at least count records.
func consume(t *testing.T, client *kgo.Client, count int) []*kgo.Record {
	t.Helper()
	var records []*kgo.Record
	for ctx := servetest.Context(t); len(records) < count; {
		if ctx.Err() != nil {
			t.Fatalf("read %d records, want %d", len(records), count)
		}
		records = append(records, client.PollFetches(ctx).Records()...)
	}
	return records
}
