package launch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/net/security"
	"github.com/brokerlab/brokerlab/net/tcp"
)

// ClusterSpec describes nodes that are each both broker and voter.
type ClusterSpec struct {
	Program Program
	Nodes   int
	// Dir gets a folder for each node. The caller removes it.
	Dir string
	// Config is properties for every node, laid over those of Properties.
	Config map[string]string
	// Env is KEY=VALUE pairs added to each node's environment.
	Env []string
	// TLS gives each node a second listener for clients, which TLSBootstrap tells of.
	TLS bool
}

// Properties is what every node of a cluster is given, whichever the program: the values of Kafka's shipped
// server.properties, with the internal topics replicated as far as the nodes allow.
func Properties(nodes int) map[string]string {
	replicas, inSync := strconv.Itoa(min(nodes, 3)), strconv.Itoa(min(nodes, 2))
	return map[string]string{
		"num.network.threads":                              "3",
		"num.io.threads":                                   "8",
		"socket.send.buffer.bytes":                         "102400",
		"socket.receive.buffer.bytes":                      "102400",
		"socket.request.max.bytes":                         "104857600",
		"num.partitions":                                   "1",
		"log.retention.hours":                              "168",
		"log.segment.bytes":                                "1073741824",
		"log.retention.check.interval.ms":                  "300000",
		"offsets.topic.replication.factor":                 replicas,
		"transaction.state.log.replication.factor":         replicas,
		"transaction.state.log.min.isr":                    inSync,
		"share.coordinator.state.topic.replication.factor": replicas,
		"share.coordinator.state.topic.min.isr":            inSync,
	}
}

// Cluster is nodes on free loopback ports. Their ids start at 1.
type Cluster struct {
	addrs     []string
	processes []*Process
	tlsAddrs  []string
	tlsClient *security.Client
}

// StartCluster returns once every node serves. The nodes are killed by Close, or when ctx is done.
func StartCluster(ctx context.Context, spec ClusterSpec) (*Cluster, error) {
	c, err := layOut(spec)
	if err != nil {
		return nil, err
	}
	// The others would wait in vain for a node that has failed.
	starting, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	var group sync.WaitGroup
	for _, p := range c.processes {
		group.Go(func() {
			err := p.Start(ctx)
			if err == nil {
				err = p.AwaitServing(starting)
			}
			if err != nil {
				abandon(err)
			}
		})
	}
	group.Wait()
	if err := context.Cause(starting); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func layOut(spec ClusterSpec) (*Cluster, error) {
	if spec.Nodes < 1 {
		return nil, fmt.Errorf("a cluster needs at least one node, not %d", spec.Nodes)
	}
	listeners := 2
	if spec.TLS {
		listeners++
	}
	addrs, err := tcp.FreeAddrs(listeners * spec.Nodes)
	if err != nil {
		return nil, err
	}
	c, controllers := &Cluster{addrs: addrs[:spec.Nodes]}, addrs[spec.Nodes:]
	voters := cluster.AllVoting(spec.Nodes, 1)
	place := func(s cluster.Server) (cluster.Place, error) {
		return cluster.Place{Addr: c.addrs[s.ID-1], ControllerAddr: controllers[s.ID-1]}, nil
	}
	config := Properties(spec.Nodes)
	maps.Copy(config, spec.Config)
	for _, server := range voters {
		id := strconv.Itoa(int(server.ID))
		properties, _ := cluster.Properties(server, voters, place, config) // Each has its place.
		p := New(spec.Program, filepath.Join(spec.Dir, "node-"+id), properties)
		p.Env, p.addr = spec.Env, c.addrs[server.ID-1]
		c.processes = append(c.processes, p)
	}
	if spec.TLS {
		return c, c.listenWithTLS(addrs[2*spec.Nodes:])
	}
	return c, nil
}

// Bootstrap is where the nodes serve clients, in the order of their ids.
func (c *Cluster) Bootstrap() []string { return slices.Clone(c.addrs) }

// Processes is the nodes, in the order of their ids.
func (c *Cluster) Processes() []*Process { return slices.Clone(c.processes) }

// Usage is the sum over the nodes. It fails if one is not running.
func (c *Cluster) Usage() (sum Usage, err error) {
	for _, p := range c.processes {
		usage, failure := p.Usage()
		sum, err = Usage{CPU: sum.CPU + usage.CPU, RSS: sum.RSS + usage.RSS, PeakRSS: sum.PeakRSS + usage.PeakRSS}, errors.Join(err, failure)
	}
	return sum, err
}

// Close kills the nodes, and returns once they are gone.
func (c *Cluster) Close() {
	for _, p := range c.processes {
		p.Kill()
	}
}
