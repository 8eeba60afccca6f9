package maelstromnode

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/workloads/gateway"
)

const (
	brokerPort     = ":9092"
	controllerPort = ":9093"
)

// Config is a node's settings, as far as they can be checked before init names the cluster.
type Config struct {
	overrides map[string]string
	gateway   gateway.Config
}

// ParseConfig checks settings for the broker and for the gateway's producer.
func ParseConfig(brokerOverrides, producerOverrides map[string]string) (c Config, err error) {
	c.overrides = brokerOverrides
	if c.gateway, err = gateway.ParseConfig(producerOverrides); err != nil {
		return c, err
	}
	_, err = c.broker("n0", []string{"n0"}, "data")
	return c, err
}

// broker is the config of one of some nodes, each of which votes and holds every partition.
func (c Config) broker(self string, nodes []string, dir string) (broker.Config, error) {
	voters := cluster.AllVoting(len(nodes), 0)
	place := func(s cluster.Server) (cluster.Place, error) {
		return cluster.Place{Addr: nodes[s.ID] + brokerPort, ControllerAddr: nodes[s.ID] + controllerPort, DataDir: dir}, nil
	}
	fixed, _ := cluster.Properties(voters[slices.Index(nodes, self)], voters, place, map[string]string{ // Each has its place.
		"auto.create.topics.enable": "true",
		// One for commits, and one for each node to lead.
		"num.partitions": strconv.Itoa(1 + len(nodes)),
	})
	given := map[string]string{
		"default.replication.factor": strconv.Itoa(len(nodes)),
		"min.insync.replicas":        strconv.Itoa(len(nodes)/2 + 1),

		// An election, then a session's end, must fit well inside a partition of 10 seconds.
		"controller.quorum.fetch.timeout.ms":    "800",
		"controller.quorum.election.timeout.ms": "500",
		"controller.quorum.request.timeout.ms":  "800",
		"controller.socket.timeout.ms":          "800",
		"broker.heartbeat.interval.ms":          "300",
		"broker.session.timeout.ms":             "1500",
		"replica.lag.time.max.ms":               "1500",
		"replica.fetch.wait.max.ms":             "400",
		"replica.fetch.backoff.ms":              "100",
		"replica.socket.timeout.ms":             "1500",
	}
	for _, name := range slices.Sorted(maps.Keys(c.overrides)) {
		if _, isFixed := fixed[name]; isFixed {
			return broker.Config{}, fmt.Errorf("%s cannot be overridden: a Maelstrom node sets it itself", name)
		}
	}
	maps.Copy(given, c.overrides)
	maps.Copy(given, fixed)
	return broker.ParseConfig(given)
}
