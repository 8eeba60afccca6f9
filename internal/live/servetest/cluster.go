package servetest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/net/tcp"
)

// Program returns the command that runs brokerlab with some arguments.
type Program func(args ...string) *exec.Cmd

// Cluster is serve processes on free loopback ports, each both broker and voter. Their ids start at 1.
type Cluster struct {
	// Addrs is where the brokers serve clients, in the order of their ids.
	Addrs []string

	t         testing.TB
	program   Program
	dir       string
	voters    string
	overrides []string
	nodes     []*Process
}

// StartCluster returns once every broker serves. Overrides are KEY=VALUE. Unless they say otherwise, a dead broker
// is fenced after 3 s rather than Kafka's 9.
func StartCluster(t testing.TB, program Program, brokers int, overrides ...string) *Cluster {
	t.Helper()
	addrs, err := tcp.FreeAddrs(2 * brokers)
	Must(t, err)
	c := &Cluster{Addrs: addrs[:brokers], t: t, program: program, dir: t.TempDir(), overrides: overrides, nodes: make([]*Process, brokers)}
	var ids []int
	var voters []string
	for i, addr := range addrs[brokers:] {
		ids, voters = append(ids, i+1), append(voters, fmt.Sprintf("%d@%s", i+1, addr))
	}
	c.voters = strings.Join(voters, ",")
	for i, id := range ids {
		c.writeProperties(id, "broker,controller", fmt.Sprintf("PLAINTEXT://%s,CONTROLLER://%s", addrs[i], addrs[brokers+i]))
	}
	c.Start(ids...)
	return c
}

// AddBroker starts a node with the next id, which does not vote, and returns once it serves.
func (c *Cluster) AddBroker() {
	c.t.Helper()
	addrs, err := tcp.FreeAddrs(1)
	Must(c.t, err)
	c.Addrs, c.nodes = append(c.Addrs, addrs[0]), append(c.nodes, nil)
	c.writeProperties(len(c.nodes), "broker", "PLAINTEXT://"+addrs[0])
	c.Start(len(c.nodes))
}

func (c *Cluster) writeProperties(id int, roles, listeners string) {
	Must(c.t, os.WriteFile(c.propertiesFile(id), []byte(strings.Join([]string{
		"process.roles=" + roles,
		fmt.Sprintf("node.id=%d", id),
		"log.dirs=" + filepath.Join(c.dir, fmt.Sprint("data-", id)),
		"listeners=" + listeners,
		"controller.listener.names=CONTROLLER",
		"controller.quorum.voters=" + c.voters,
		fmt.Sprintf("offsets.topic.replication.factor=%d", min(len(c.nodes), 3)),
		"broker.session.timeout.ms=3000",
		"broker.heartbeat.interval.ms=300",
	}, "\n")), 0o644))
}

func (c *Cluster) propertiesFile(id int) string {
	return filepath.Join(c.dir, fmt.Sprintf("server-%d.properties", id))
}

// Start starts nodes that are not running, and returns once they serve.
func (c *Cluster) Start(ids ...int) {
	c.t.Helper()
	for _, id := range ids {
		args := []string{"serve", c.propertiesFile(id)}
		for _, override := range c.overrides {
			args = append(args, "--override", override)
		}
		c.nodes[id-1] = Start(c.t, c.program(args...))
	}
	for _, id := range ids {
		c.Node(id).Await(" serves on ")
	}
}

// Node is the latest process with an id.
func (c *Cluster) Node(id int) *Process { return c.nodes[id-1] }

// Client returns a franz-go client that is closed when the test ends.
func Client(t testing.TB, addrs []string, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(addrs...))...)
	Must(t, err)
	t.Cleanup(client.Close)
	return client
}

// CreateTopic creates a topic with settings given as KEY=VALUE.
func CreateTopic(t testing.TB, addrs []string, name string, partitions int32, replicas int16, settings ...string) {
	t.Helper()
	config := map[string]*string{}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		config[key] = &value
	}
	_, err := kadm.NewClient(Client(t, addrs)).CreateTopic(Context(t), partitions, replicas, config, name)
	Must(t, err)
}
