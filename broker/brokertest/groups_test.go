package brokertest_test

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/broker/brokertest"
)

const (
	billing  = "billing"
	invoices = "invoices"
)

// forEachProtocol runs a test on a cluster whose group billing has one member, which owns both partitions of invoices.
func forEachProtocol(t *testing.T, test func(*testing.T, *brokertest.Cluster, *kgo.Client)) {
	t.Parallel()
	for _, protocol := range []string{"classic", "consumer"} {
		t.Run(protocol, func(t *testing.T) {
			c := newCluster(t, brokertest.WithTopics(brokertest.Topic{Name: invoices, Partitions: 2}))
			options := []kgo.Opt{
				kgo.ClientID("clerk"), kgo.ConsumerGroup(billing), kgo.ConsumeTopics(invoices), kgo.DefaultProduceTopic(invoices),
				kgo.HeartbeatInterval(50 * time.Millisecond), kgo.FetchMaxWait(50 * time.Millisecond), kgo.DisableAutoCommit(),
			}
			if protocol == "consumer" {
				options = append(options, kgo.ServerSideBalancer())
			}
			client := newClient(t, c, options...)
			awaitOwner(t, c)
			if group := c.WaitForStableGroup(billing, 0); group.Name != billing || group.Protocol != protocol {
				t.Fatalf("the group is %+v, want one of the %s protocol", group, protocol)
			}
			test(t, c, client)
		})
	}
}

// awaitOwner returns the group's only member, which must own everything.
func awaitOwner(t *testing.T, c *brokertest.Cluster) brokertest.Member {
	t.Helper()
	member := c.WaitForStableGroup(billing, 1).Members[0]
	if member.ClientID != "clerk" || !slices.Equal(member.Partitions[invoices], []int32{0, 1}) {
		t.Fatalf("the only member is %+v, want clerk with both partitions", member)
	}
	return member
}

func TestARebalanceTakesAPartitionAwayUntilItIsUndone(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, c *brokertest.Cluster, _ *kgo.Client) {
		guest := c.Rebalance(billing)
		eventually(t, "each member has one partition", func() bool {
			members := c.WaitForStableGroup(billing, 2).Members
			return len(members[0].Partitions[invoices]) == 1 && len(members[1].Partitions[invoices]) == 1
		})
		guest.Undo()
		awaitOwner(t, c)
	})
}

func TestAnEvictedMemberJoinsAgain(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, c *brokertest.Cluster, _ *kgo.Client) {
		c.Evict(billing, "clerk")
		expectText(t, c.Timeline(), "group billing removed clerk")
		awaitOwner(t, c)
	})
}

func TestAGroupsCommitsOutliveItsCoordinator(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, c *brokertest.Cluster, client *kgo.Client) {
		produce(t, client, "one")
		fetches := client.PollFetches(patient(t))
		check(t, fetches.Err())
		check(t, client.CommitUncommittedOffsets(patient(t)))
		before := coordinatorOf(t, client)

		if dead := c.Kill(brokertest.Coordinator(billing)).Brokers(); !slices.Equal(dead, []int32{before}) {
			t.Fatalf("killed %v, but the coordinator was %d", dead, before)
		}
		awaitOwner(t, c)
		// Only a stable read must show the commit at once: the others end at the new coordinator's high watermark.
		var offsets kadm.OffsetResponses
		eventually(t, "the client has found the new coordinator", func() bool {
			var err error
			offsets, err = kadm.NewClient(client).FetchOffsets(kadm.RequireStable(patient(t)), billing)
			return err == nil
		})
		if offset, _ := offsets.Lookup(invoices, fetches.Records()[0].Partition); offset.At != 1 {
			t.Errorf("the committed offsets are %+v, want one at 1", offsets)
		}
	})
}

func coordinatorOf(t *testing.T, client *kgo.Client) int32 {
	t.Helper()
	found := kadm.NewClient(client).FindGroupCoordinators(patient(t), billing)[billing]
	check(t, found.Err)
	return found.NodeID
}
