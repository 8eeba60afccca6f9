package main

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

func TestConsumerGroupsWorksAroundAPartitionWithNoLeader(t *testing.T) {
	t.Parallel()
	cluster := servetest.StartCluster(t, brokerlab, 1, "offsets.topic.num.partitions=1")
	o := operator{t, "consumer-groups", cluster.Addrs[0]}
	o.sees(exitFail, "--describe --group billing", "does not exist") // This puts the coordinator on broker 1.
	cluster.AddBroker()
	servetest.CreateTopic(t, cluster.Addrs, "orders", 2, 1)
	for _, addr := range cluster.Addrs {
		operator{t, "topics", addr}.awaits("--list", "orders")
	}
	o.sees(exitPass, "--reset-offsets --group billing --topic orders --to-earliest --execute")
	topics, err := kadm.NewClient(servetest.Client(t, cluster.Addrs)).ListTopics(t.Context(), "orders")
	servetest.Must(t, err)
	led, leaderless := "0", "1"
	if topics["orders"].Partitions[0].Leader == 2 {
		led, leaderless = leaderless, led
	}
	cluster.Node(2).Stop()

	o.sees(exitPass, "--timeout 1000 --describe --group billing", "orders "+led+" 0 0 0", "orders "+leaderless+" 0 - -")
	const reset = "--timeout 1000 --reset-offsets --group billing --to-latest --execute --topic orders"
	o.sees(exitFail, reset, "orders-"+leaderless+": its leader gave no offset")
	o.sees(exitPass, reset+":"+led, "billing orders "+led+" 0")
}
