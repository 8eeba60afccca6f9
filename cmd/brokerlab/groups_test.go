package main

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

// groupsCluster has one broker, and in orders-0 five records, one for each hour from 2020-01-01T00:00Z.
func groupsCluster(t *testing.T) (operator, []string) {
	addrs := servetest.StartCluster(t, brokerlab, 1, "group.initial.rebalance.delay.ms=0", "offsets.topic.num.partitions=1").Addrs
	servetest.CreateTopic(t, addrs, "orders", 2, 1, "retention.ms=-1")
	producer := servetest.Client(t, addrs, kgo.RecordPartitioner(kgo.ManualPartitioner()))
	for hour := range 5 {
		record := &kgo.Record{Topic: "orders", Timestamp: time.Date(2020, 1, 1, hour, 0, 0, 0, time.UTC)}
		servetest.Must(t, producer.ProduceSync(servetest.Context(t), record).FirstErr())
	}
	return operator{t, "consumer-groups", addrs[0]}, addrs
}

func TestConsumerGroupsDescribesAndDeletesGroupsOfBothProtocols(t *testing.T) {
	t.Parallel()
	o, addrs := groupsCluster(t)
	join := func(group string, options ...kgo.Opt) *kgo.Client {
		member := servetest.Client(t, addrs, append(options, kgo.ConsumerGroup(group), kgo.ConsumeTopics("orders"),
			kgo.ClientID("till"), kgo.DisableAutoCommit(), kgo.Balancers(kgo.RangeBalancer()))...)
		servetest.Must(t, member.CommitRecords(t.Context(), member.PollRecords(servetest.Context(t), 1).Records()...))
		return member
	}
	old := join("old", kgo.InstanceID("desk-1"))
	modern := join("modern", kgo.ServerSideBalancer())

	o.sees(exitPass, "--list", "modern old")
	o.sees(exitPass, "--list --state --type", "GROUP TYPE STATE modern Consumer Stable old Classic Stable")
	o.sees(exitPass, "--list --type classic --state stable,empty", "GROUP TYPE STATE old Classic Stable")
	o.sees(exitPass, "--describe --all-groups", "GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID",
		"modern orders 0 1 5 4 ", "127.0.0.1 till modern orders 1 - 0 - ", "old orders 0 1 5 4 desk-1")
	o.sees(exitPass, "--describe --group old --members --verbose", "GROUP-INSTANCE-ID", "till 2 - orders:0,1 - -")
	o.sees(exitPass, "--describe --group modern --members --verbose", "till 2 2 orders:0,1 2 orders:0,1")
	o.sees(exitPass, "--describe --group old --state", "old "+addrs[0]+" (1) range Stable 1")
	o.sees(exitFail, "--describe --group absent --group old", "'absent' does not exist", "old orders 0")
	o.sees(exitFail, "--reset-offsets --group old --all-topics --to-earliest --execute", "the current state is Stable")
	o.sees(exitFail, "--delete-offsets --group old --topic orders:0", "orders 0 Error: GROUP_SUBSCRIBED_TO_TOPIC")

	modern.Close()
	o.sees(exitPass, "--describe --group modern", "modern orders 0 1 5 4 - - -", "has no active members")
	o.sees(exitFail, "--delete --all-groups", "deleted successfully: 'modern'", "'old' could not be deleted due to: NON_EMPTY_GROUP")
	old.Close()
}

func TestConsumerGroupsResetsOffsetsInEveryForm(t *testing.T) {
	t.Parallel()
	o, _ := groupsCluster(t)
	const reset = "--reset-offsets --group billing "
	o.sees(exitFail, reset+"--topic orders --shift-by 1", "no current committed offset")
	o.sees(exitFail, reset+"--topic orders:7 --to-latest", "orders-7 does not exist")
	o.sees(exitPass, reset+"--topic orders --to-offset 2 --execute", "GROUP TOPIC PARTITION NEW-OFFSET billing orders 0 2 billing orders 1 0")
	for form, offset := range map[string]string{
		"--to-earliest": "0", "--to-latest": "5", "--to-current": "2", "--to-offset 99": "5",
		"--shift-by -1": "1", "--shift-by -9": "0", "--shift-by 9223372036854775807": "5",
		"--to-datetime 2020-01-01T02:30:00.000": "3", "--to-datetime 2020-01-01T02:00:00+01:00": "1",
		"--by-duration PT0.5S": "5", "--by-duration P36500DT1H": "0",
	} {
		o.sees(exitPass, reset+"--all-topics "+form, "billing orders 0 "+offset+" billing orders 1 0", "No action will be performed")
	}
	o.sees(exitPass, "--describe --group billing", "billing orders 0 2 5 3")

	o.sees(exitPass, reset+"--all-topics --to-current --export --dry-run", "orders,0,2 orders,1,0")
	o.sees(exitPass, "--reset-offsets --all-groups --all-topics --to-current --export --dry-run", "billing,orders,0,2 billing,orders,1,0")
	o.sees(exitPass, reset+"--execute --from-file "+o.saves("\ufefforders, 0,\t4 \r\n \r\n"), "billing orders 0 4")
	o.sees(exitPass, "--describe --group billing", "billing orders 0 4 5 1")
	o.sees(exitPass, "--reset-offsets --all-groups --execute --from-file "+o.saves("billing,orders,0,3"), "billing orders 0 3")

	o.sees(exitPass, "--delete-offsets --group billing --topic orders:0", "orders 0 Successful")
	o.sees(exitPass, "--describe --group billing", "CLIENT-ID billing orders 1 0 0 0")
	o.sees(exitPass, "--delete --group billing", "('billing') was successful")
	o.sees(exitFail, "--describe --group billing", "does not exist")
}
