package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/internal/live/servetest"
)

func TestGrowingToFourBrokersUnderLoadLosesAndRepeatsNothing(t *testing.T) {
	cluster, l := startLoadedCluster(t)
	tool := func(name string, args ...string) string {
		output, err := brokerlab(append([]string{name, "--bootstrap-server", cluster.Addrs[0]}, args...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", name, err, output)
		}
		return string(output)
	}
	cluster.AddBroker()
	plan := filepath.Join(t.TempDir(), "plan.json")
	servetest.Must(t, os.WriteFile(plan, []byte(`{"version":1,"partitions":[{"topic":"orders","partition":0,"replicas":[4,1,2]}]}`), 0o644))

	tool("reassign-partitions", "--execute", "--throttle", "20000000", "--reassignment-json-file", plan)
	for ctx := servetest.Context(t); !strings.Contains(tool("reassign-partitions", "--verify", "--reassignment-json-file", plan), "is completed"); {
		servetest.Must(t, ctx.Err())
		l.awaitProgress()
	}
	tool("leader-election", "--election-type", "preferred", "--all-topic-partitions")
	l.awaitProgress()
	if leader := leaderOf(t, cluster.Addrs, "orders"); leader != 4 {
		t.Fatalf("broker %d leads", leader)
	}
	l.finish(cluster.Addrs, "orders")
}
