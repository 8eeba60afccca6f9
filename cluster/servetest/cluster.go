package servetest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/magiconair/properties"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster"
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
	voters    []cluster.Server
	quorum    []string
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
	c.Addrs, c.quorum, c.voters = slices.Clip(c.Addrs), addrs[brokers:], cluster.AllVoting(brokers, 1)
	var ids []int
	for _, voter := range c.voters {
		ids = append(ids, int(voter.ID))
		c.writeProperties(voter)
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
	c.writeProperties(cluster.Server{ID: int32(len(c.nodes)), Broker: true})
	c.Start(len(c.nodes))
}

func (c *Cluster) writeProperties(server cluster.Server) {
	all, err := cluster.Properties(server, c.voters, c.place, map[string]string{
		"offsets.topic.replication.factor": strconv.Itoa(min(len(c.nodes), 3)),
		"broker.session.timeout.ms":        "3000", "broker.heartbeat.interval.ms": "300",
	})
	Must(c.t, errors.Join(err, os.WriteFile(c.propertiesFile(int(server.ID)), []byte(properties.LoadMap(all).String()), 0o644)))
}

func (c *Cluster) place(server cluster.Server) (cluster.Place, error) {
	place := cluster.Place{Addr: c.Addrs[server.ID-1], DataDir: filepath.Join(c.dir, fmt.Sprint("data-", server.ID))}
	if server.Voter {
		place.ControllerAddr = c.quorum[server.ID-1]
	}
	return place, nil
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
