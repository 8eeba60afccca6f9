package interop

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

const (
	groupName       = "readers"
	groupTopic      = "orders"
	groupPartitions = 6
	// roundInterval paces the load.
	roundInterval = 100 * time.Millisecond
)

// record is as a member prints it.
type record struct {
	partition int32
	offset    int64
	value     string
}

// round is an acknowledged record for each partition, in their order.
type round [groupPartitions]record

type member struct {
	*servetest.Process
	linesSeen int
	left      bool
}

// watchedGroup is a cluster, a group that reads one topic of it, and what was written to and read from that topic.
// Its waits keep producing, so that each step happens under load.
type watchedGroup struct {
	t       *testing.T
	cluster *servetest.Cluster
	client  *kgo.Client
	admin   *kadm.Client
	members []*member
	rounds  []round
	readers map[record][]*member
	// committed is a round that the group's committed offsets were seen to have passed.
	committed *round
}

func startGroup(t *testing.T) *watchedGroup {
	cluster := servetest.StartCluster(t, harness.Brokerlab, 3, "min.insync.replicas=2", "offsets.topic.num.partitions=3",
		"group.initial.rebalance.delay.ms=0", "group.consumer.min.heartbeat.interval.ms=500", "group.consumer.heartbeat.interval.ms=500")
	servetest.CreateTopic(t, cluster.Addrs, groupTopic, groupPartitions, 3)
	client := servetest.Client(t, cluster.Addrs, kgo.DefaultProduceTopic(groupTopic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(roundInterval), kgo.UnknownTopicRetries(-1))
	g := &watchedGroup{t: t, cluster: cluster, client: client, admin: kadm.NewClient(client), readers: map[record][]*member{}}
	g.produceRound() // Every partition has a leader before a member looks.
	return g
}

func (g *watchedGroup) join(program memberProgram) *member {
	m := &member{Process: servetest.Start(g.t, program(strings.Join(g.cluster.Addrs, ","), groupName, groupTopic))}
	g.members = append(g.members, m)
	return m
}

// leave checks that the member took its leave, rather than being left for the session timeout to remove.
func (g *watchedGroup) leave(m *member) {
	g.t.Helper()
	m.left = true
	m.Signal(syscall.SIGTERM)
	// A JVM reports the signal even when its shutdown hooks have run.
	if status := m.Wait(); status != 0 && status != 128+int(syscall.SIGTERM) {
		g.t.Fatalf("the member ended with status %d", status)
	}
	if _, members := g.describe(); members != 1 {
		g.t.Fatalf("the group has %d members after one of two left", members)
	}
}

func (g *watchedGroup) killCoordinator() {
	g.t.Helper()
	found := g.admin.FindGroupCoordinators(servetest.Context(g.t), groupName)[groupName]
	servetest.Must(g.t, found.Err)
	g.produceRound()
	g.cluster.Node(int(found.NodeID)).Kill()
}

// describe asks in the terms of each protocol: a coordinator describes a group only in those of its own.
func (g *watchedGroup) describe() (protocol string, members int) {
	g.t.Helper()
	ctx := servetest.Context(g.t)
	if groups, err := g.admin.DescribeConsumerGroups(ctx, groupName); err == nil && groups[groupName].Err == nil {
		return "consumer", len(groups[groupName].Members)
	}
	groups, err := g.admin.DescribeGroups(ctx, groupName)
	servetest.Must(g.t, err)
	servetest.Must(g.t, groups.Error())
	return "classic", len(groups[groupName].Members)
}

func (g *watchedGroup) expectProtocol(want string) {
	g.t.Helper()
	if protocol, members := g.describe(); protocol != want || members != 2 {
		g.t.Fatalf("the group has %d members of the %s protocol, want 2 of the %s protocol", members, protocol, want)
	}
}

// awaitSharedBy waits for a new round of which each record is read once, and each of these members reads some.
func (g *watchedGroup) awaitSharedBy(members ...*member) {
	g.t.Helper()
	first := len(g.rounds)
	g.produceUntil(fmt.Sprintf("%d members to share the partitions", len(members)), func() bool {
		return slices.ContainsFunc(g.rounds[first:], func(r round) bool { return g.isSharedBy(r, members) })
	})
}

func (g *watchedGroup) isSharedBy(r round, members []*member) bool {
	owners := map[*member]bool{}
	for _, written := range r {
		readers := g.readers[written]
		if len(readers) != 1 || !slices.Contains(members, readers[0]) {
			return false
		}
		owners[readers[0]] = true
	}
	return len(owners) == len(members)
}

// awaitCommits waits until the group has committed all that is written by now.
func (g *watchedGroup) awaitCommits() {
	g.t.Helper()
	latest := g.rounds[len(g.rounds)-1]
	g.produceUntil("the group to commit", func() bool {
		offsets, err := g.admin.FetchOffsets(servetest.Context(g.t), groupName)
		return err == nil && !slices.ContainsFunc(latest[:], func(written record) bool {
			offset, found := offsets.Lookup(groupTopic, written.partition)
			return !found || offset.At <= written.offset
		})
	})
	// Members print before they commit, but their lines may still be on the way.
	g.produceUntil("the committed records to be printed", func() bool { return g.isRead(latest) })
	g.committed = &latest
}

// awaitIdle produces nothing, and waits until the members have caught up.
func (g *watchedGroup) awaitIdle() {
	g.t.Helper()
	g.repeatUntil("the members to catch up", func() {}, func() bool { return g.isRead(g.rounds[len(g.rounds)-1]) })
}

func (g *watchedGroup) isRead(r round) bool {
	return !slices.ContainsFunc(r[:], func(written record) bool { return len(g.readers[written]) == 0 })
}

func (g *watchedGroup) expectNothingSkipped() {
	g.t.Helper()
	var read, again int
	for _, r := range g.rounds {
		for _, written := range r {
			if written.offset > g.committed[written.partition].offset {
				continue
			}
			if len(g.readers[written]) == 0 {
				g.t.Errorf("%+v is acknowledged and committed, and no member read it", written)
			}
			read, again = read+1, again+len(g.readers[written])-1
		}
	}
	g.t.Logf("%d records, %d redeliveries", read, again)
}

func (g *watchedGroup) produceUntil(awaited string, done func() bool) {
	g.t.Helper()
	g.repeatUntil(awaited, g.produceRound, done)
}

func (g *watchedGroup) repeatUntil(awaited string, step func(), done func() bool) {
	g.t.Helper()
	ctx, pace := servetest.Context(g.t), time.Tick(roundInterval)
	for g.collect(); !done(); g.collect() {
		select {
		case <-pace:
			step()
		case <-ctx.Done():
			g.t.Fatalf("waited in vain for %s", awaited)
		}
	}
}

func (g *watchedGroup) produceRound() {
	g.t.Helper()
	var records []*kgo.Record
	for partition := range int32(groupPartitions) {
		records = append(records, &kgo.Record{Partition: partition, Value: fmt.Appendf(nil, "round-%d", len(g.rounds))})
	}
	servetest.Must(g.t, g.client.ProduceSync(servetest.Context(g.t), records...).FirstErr())
	var r round
	for _, written := range records {
		r[written.Partition] = record{written.Partition, written.Offset, string(written.Value)}
	}
	g.rounds = append(g.rounds, r)
}

// collect takes in the members' new lines. Members start from the earliest offset when there is no commit, so a
// commit that the cluster lost would show as a committed record that is read again.
func (g *watchedGroup) collect() {
	g.t.Helper()
	for _, m := range g.members {
		for _, line := range m.LinesAfter(m.linesSeen) {
			m.linesSeen++
			var read record
			if _, err := fmt.Sscanf(line, "record %d %d %s", &read.partition, &read.offset, &read.value); err != nil {
				continue // The client's own log.
			}
			if g.committed != nil && read.offset <= g.committed[read.partition].offset {
				g.t.Fatalf("%+v was read again after its commit", read)
			}
			g.readers[read] = append(g.readers[read], m)
		}
		select {
		case <-m.Exited():
			if !m.left {
				g.t.Fatalf("a member ended by itself, with status %d", m.Wait())
			}
		default:
		}
	}
}
