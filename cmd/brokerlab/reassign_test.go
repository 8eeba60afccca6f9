package main

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

func TestPartitionsAreReassignedThrottledCancelledAndGivenTheirLeaders(t *testing.T) {
	t.Parallel()
	cluster := servetest.StartCluster(t, brokerlab, 1)
	servetest.CreateTopic(t, cluster.Addrs, "orders", 2, 1)
	producer := servetest.Client(t, cluster.Addrs, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()))
	for range 8 {
		record := &kgo.Record{Topic: "orders", Value: make([]byte, 900_000)}
		servetest.Must(t, producer.ProduceSync(servetest.Context(t), record).FirstErr())
	}
	cluster.AddBroker()
	o, elections := operator{t, "reassign-partitions", cluster.Addrs[0]}, operator{t, "leader-election", cluster.Addrs[0]}
	plan := func(replicas string) string {
		return " --reassignment-json-file " + o.saves(`{"partitions":[{"topic":"orders","partition":0,"replicas":`+replicas+`}]}`)
	}

	generate := "--generate --topics-to-move-json-file " + o.saves(`{"topics":[{"topic":"orders"}],"version":1}`)
	o.sees(exitFail, generate+" --broker-list 1,9", "unknown broker id 9")
	_, proposal, _ := strings.Cut(o.types(exitPass, generate+" --broker-list 1,2"), "Proposed partition reassignment configuration")
	spread := " --reassignment-json-file " + o.saves(proposal)
	o.sees(exitPass, "--execute"+spread, "Save this", "Successfully started partition reassignments for orders-0,orders-1")
	o.awaits("--verify"+spread, "orders-0 is completed. Reassignment of partition orders-1 is completed. Clearing")

	// At a byte a second, the copy cannot finish.
	o.sees(exitPass, "--execute --throttle 1"+plan("[2]"), "throttle limit was set to 1 B/s")
	o.sees(exitPass, "--list", "orders-0: replicas: 2,1. adding: 2. removing: 1.")
	if got := o.types(exitPass, "--verify"+plan("[2]")); !strings.HasSuffix(got, "orders-0 is still in progress.") {
		t.Fatalf("an unfinished move was verified as: %s", got)
	}
	o.sees(exitFail, "--execute"+plan("[2]"), "use --additional")
	o.sees(exitPass, "--cancel"+plan("[2]"), "Successfully cancelled partition reassignment for: orders-0", "Clearing topic-level throttles on topic orders")
	o.sees(exitPass, "--list", "No partition reassignments found.")
	o.awaits("--verify"+plan("[2]"), "replica set is 1 rather than 2")

	o.sees(exitFail, "--execute --disallow-replication-factor-change"+plan("[2,1]"), "orders-0: ")
	o.sees(exitPass, "--execute"+plan("[2,1]"), "Successfully started")
	o.awaits("--verify"+plan("[2,1]"), "is completed. Clearing broker-level throttles on brokers 1,2")

	elections.sees(exitPass, "--election-type PREFERRED --all-topic-partitions", "Successfully completed leader election (PREFERRED) for partitions orders-0")
	elections.sees(exitPass, "--election-type unclean --topic orders --partition 0", "Valid replica already elected for partitions orders-0")
	elections.sees(exitFail, "--election-type preferred --path-to-json-file "+o.saves(`{"partitions":[{"topic":"orders","partition":9}]}`),
		"for partition: orders-9", "1 replica(s) could not be elected")
}
