package targets

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
	"github.com/brokerlab/brokerlab/net/tcp"
)

// userIDs are not 1 to 3. Among the lab's own nodes, 0 would be a client and 1001 a controller.
var userIDs = []int32{0, 7, 1001}

const (
	killCommand  = `kill -9 "$(cat "$CLUSTER/$BROKERLAB_ID.pid")" && echo "killed $BROKERLAB_NODE at $BROKERLAB_HOST:$BROKERLAB_PORT"`
	startCommand = "sh testdata/start.sh"
	// The scenario has a topic and a group of these names too.
	userTopic, userGroup = "orders", "billing"
	userRecords          = 20
)

// userCluster is three brokers that belong to somebody else, who has a topic and a group on them.
type userCluster struct {
	t     *testing.T
	dir   string
	addrs []string
	// env is what the user's commands need.
	env []string
}

func startUserCluster(t *testing.T) *userCluster {
	addrs, err := tcp.FreeAddrs(2 * len(userIDs))
	servetest.Must(t, err)
	c := &userCluster{t: t, dir: t.TempDir(), addrs: addrs[:len(userIDs)]}
	c.env = []string{"CLUSTER=" + c.dir, "BROKERLAB=" + harness.Brokerlab().Path}
	t.Cleanup(func() {
		await(t, "the end of the cluster", func() bool {
			pids := processesIn(t, c.dir)
			for _, pid := range pids {
				_ = syscall.Kill(pid, syscall.SIGKILL) // It may have ended by now.
			}
			return len(pids) == 0
		})
	})
	var voters []string
	for i, id := range userIDs {
		voters = append(voters, fmt.Sprintf("%d@%s", id, addrs[len(userIDs)+i]))
	}
	for i, id := range userIDs {
		servetest.Must(t, os.WriteFile(filepath.Join(c.dir, fmt.Sprint(id, ".properties")), []byte(strings.Join([]string{
			"process.roles=broker,controller", fmt.Sprint("node.id=", id), fmt.Sprint("log.dirs=data-", id),
			fmt.Sprintf("listeners=PLAINTEXT://%s,CONTROLLER://%s", addrs[i], addrs[len(userIDs)+i]),
			"controller.listener.names=CONTROLLER", "controller.quorum.voters=" + strings.Join(voters, ","),
			"auto.create.topics.enable=true", "auto.leader.rebalance.enable=false", "offsets.topic.num.partitions=3",
			"group.initial.rebalance.delay.ms=0", "broker.session.timeout.ms=6000", "broker.heartbeat.interval.ms=300",
		}, "\n")), 0o644))
		start := exec.Command("sh", "-c", startCommand)
		start.Env = append(append(os.Environ(), c.env...), fmt.Sprint("BROKERLAB_ID=", id))
		harness.Output(t, "", start)
	}
	await(t, "the brokers", func() bool { return c.starts(0) > 0 && c.starts(7) > 0 && c.starts(1001) > 0 })
	c.fill()
	return c
}

// starts is how many times a broker has begun to serve.
func (c *userCluster) starts(id int32) int {
	log, _ := os.ReadFile(filepath.Join(c.dir, fmt.Sprint(id, ".log"))) // It may be yet to appear.
	return strings.Count(string(log), " serves on ")
}

// admin is a new client each time, so that it holds no old metadata.
func (c *userCluster) admin() *kadm.Client { return kadm.NewClient(servetest.Client(c.t, c.addrs)) }

// fill makes the user's topic, and leaves it with a leader that a preferred election would replace. Broker 0, which
// the scenario kills, is neither.
func (c *userCluster) fill() {
	t, ctx := c.t, servetest.Context(c.t)
	servetest.CreateTopic(t, c.addrs, userTopic, 1, 3, "retention.ms=987654321")
	for _, replicas := range [][]int32{{7}, {1001, 7, 0}} {
		await(t, fmt.Sprint("a move to ", replicas), func() bool {
			admin := c.admin()
			defer admin.Close()
			_, err := admin.AlterPartitionAssignments(ctx, kadm.AlterPartitionAssignmentsReq{userTopic: {0: replicas}})
			topics, _ := admin.ListTopics(ctx, userTopic)
			p := topics[userTopic].Partitions[0]
			return err == nil && slices.Equal(p.Replicas, replicas) && len(p.ISR) == len(replicas)
		})
	}
	producer := servetest.Client(t, c.addrs, kgo.DefaultProduceTopic(userTopic))
	for i := range userRecords {
		servetest.Must(t, producer.ProduceSync(ctx, kgo.StringRecord(fmt.Sprint("order ", i))).FirstErr())
	}
	offsets := kadm.Offsets{}
	offsets.AddOffset(userTopic, 0, 12, -1)
	await(t, "a commit", func() bool { return c.admin().CommitAllOffsets(ctx, userGroup, offsets) == nil })
}

// state describes all that the user has, and names every topic and group. It is empty if the cluster cannot say yet.
func (c *userCluster) state() string {
	ctx, admin := servetest.Context(c.t), c.admin()
	defer admin.Close()
	topics, topicsErr := admin.ListTopics(ctx)
	groups, groupsErr := admin.ListGroups(ctx)
	ends, endsErr := admin.ListEndOffsets(ctx, userTopic)
	committed, committedErr := admin.FetchOffsets(ctx, userGroup)
	configs, configsErr := admin.DescribeTopicConfigs(ctx, userTopic)
	if topicsErr != nil || groupsErr != nil || endsErr != nil || committedErr != nil || configsErr != nil {
		return ""
	}
	settings := map[string]string{}
	for _, setting := range configs[0].Configs {
		settings[setting.Key] = setting.MaybeValue()
	}
	reader := servetest.Client(c.t, c.addrs, kgo.ConsumeTopics(userTopic))
	defer reader.Close()
	var records []string
	for len(records) < userRecords && ctx.Err() == nil {
		reader.PollFetches(ctx).EachRecord(func(r *kgo.Record) { records = append(records, fmt.Sprintf("%d=%s", r.Offset, r.Value)) })
	}
	topic := topics[userTopic]
	return fmt.Sprintf("topics %v, groups %v\nid %v, %d partitions, leader %d of %v\nend %d, committed %d\n%q\n%v",
		topics.Names(), slices.Sorted(maps.Keys(groups)), topic.ID, len(topic.Partitions), topic.Partitions[0].Leader,
		topic.Partitions[0].Replicas, ends[userTopic][0].Offset, committed[userTopic][0].At, records, settings)
}

// awaitState waits for a state that holds some text, since a broker's metadata may lag behind the controller's.
func (c *userCluster) awaitState(t *testing.T, want string) (state string) {
	t.Helper()
	defer func() {
		if !strings.Contains(state, want) {
			t.Logf("the cluster has\n%s\nwant\n%s", state, want)
		}
	}()
	await(t, "the user's topic and group alone, as they were", func() bool {
		state = c.state()
		return strings.Contains(state, want)
	})
	return state
}
