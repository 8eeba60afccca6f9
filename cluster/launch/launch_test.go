package launch_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/launch"
	"github.com/brokerlab/brokerlab/cluster/servetest"
)

var (
	binary string
	must   = servetest.Must
)

// labBinary and labDir, in the environment, make the test binary a lab that starts a node and then waits.
const labBinary, labDir = "LAUNCH_TEST_BINARY", "LAUNCH_TEST_DIR"

func TestMain(m *testing.M) {
	if binary = os.Getenv(labBinary); binary != "" {
		playLab()
		return
	}
	dir, err := os.MkdirTemp("", "launch-test-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "brokerlab")
	if output, err := exec.Command("go", "build", "-ldflags=-s", "-o", binary, "../../cmd/brokerlab").CombinedOutput(); err != nil {
		log.Panicf("%v: %s", err, output)
	}
	m.Run()
}

func playLab() {
	c, err := launch.StartCluster(context.Background(), launch.ClusterSpec{Program: launch.Brokerlab(binary), Nodes: 1, Dir: os.Getenv(labDir)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("node at", c.Bootstrap()[0])
	_ = c.Processes()[0].Wait()
}

func start(ctx context.Context, t *testing.T, nodes int) *launch.Cluster {
	t.Helper()
	c, err := launch.StartCluster(ctx, launch.ClusterSpec{Program: launch.Brokerlab(binary), Nodes: nodes, Dir: t.TempDir()})
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

func write(t *testing.T, c *launch.Cluster) (offset int64) {
	t.Helper()
	record, err := servetest.Client(t, c.Bootstrap()).ProduceSync(servetest.Context(t), &kgo.Record{Topic: "t"}).First()
	must(t, err)
	return record.Offset
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
		}
	}
}

func TestThreeNodesReplicateAndReportTheirUsage(t *testing.T) {
	t.Parallel()
	c := start(servetest.Context(t), t, 3)
	servetest.CreateTopic(t, c.Bootstrap(), "t", 1, 3, "min.insync.replicas=3")
	write(t, c)

	for _, p := range c.Processes() {
		must(t, p.Pause())
	}
	sum, err := c.Usage()
	must(t, err)
	one, err := c.Processes()[0].Usage()
	must(t, err)
	if one.RSS < 1<<20 || one.PeakRSS < one.RSS || one.PeakRSS > 1<<30 || sum.RSS < 2*one.RSS || sum.CPU < one.CPU {
		t.Errorf("one node uses %+v and three use %+v", one, sum)
	}
	for _, p := range c.Processes() {
		must(t, p.Resume())
	}
	if offset := write(t, c); offset != 1 {
		t.Errorf("the write after a pause is at offset %d", offset)
	}

	c.Processes()[1].Kill()
	_, err = c.Usage()
	wantError(t, err, "brokerlab node 2 has ended (signal: killed)")
}

func TestAPausedNodeStopsAndStartsAgainOnItsData(t *testing.T) {
	t.Parallel()
	ctx := servetest.Context(t)
	c := start(ctx, t, 1)
	node := c.Processes()[0]
	servetest.CreateTopic(t, c.Bootstrap(), "t", 1, 1)
	write(t, c)
	wantError(t, node.Start(ctx), "running already")

	must(t, node.Pause())
	must(t, node.Stop(ctx))
	must(t, node.Start(ctx))
	must(t, node.AwaitServing(ctx))
	if offset := write(t, c); offset != 1 {
		t.Errorf("the write after a restart is at offset %d", offset)
	}
	must(t, node.Stop(ctx))
	output, err := os.ReadFile(node.LogFile())
	must(t, err)
	if starts := strings.Count(string(output), " serves on "); starts != 2 {
		t.Errorf("the log shows %d starts:\n%s", starts, output)
	}
}

func TestAFailedStartGivesTheNodesLastWords(t *testing.T) {
	for config, want := range map[string]string{"num.partitions": "num.partitions", "log.dirs": "not a directory"} {
		_, err := launch.StartCluster(servetest.Context(t), launch.ClusterSpec{
			Program: launch.Brokerlab(binary), Nodes: 3, Dir: t.TempDir(), Config: map[string]string{config: "output.log/x"},
		})
		wantError(t, err, "ended while it started (exit status ", want)
	}
}

func TestAMissingBinaryIsNamed(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	_, err := launch.StartCluster(t.Context(), launch.ClusterSpec{Program: launch.Brokerlab(missing), Nodes: 1, Dir: t.TempDir()})
	wantError(t, err, "cannot start brokerlab node 1", missing)
}

func TestAPausedNodeDiesWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c := start(ctx, t, 1)
	must(t, c.Processes()[0].Pause())
	cancel()
	wantError(t, c.Processes()[0].Wait(), "killed")
}

func TestKafkaIsRefusedWhereItIsNot(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "kafka-clients-4.4.0.jar"), nil, 0o644))
	_, err := launch.Kafka(dir)
	wantError(t, err, dir, "does not hold Kafka")
	if _, err = launch.Kafka(filepath.Join(dir, "missing")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
