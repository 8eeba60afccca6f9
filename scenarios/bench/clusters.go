package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/workloads/load"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/launch"
)

// promptDeletion has a deleted topic's files go between two runs. By default they would go a minute later, during another.
var promptDeletion = map[string]string{"log.segment.delete.delay.ms": "100", "log.initial.task.delay.ms": "1000"}

// cluster is a contender that takes client loads. It stays up, idle, while another is measured.
type cluster struct {
	name string
	load.Cluster
	// nodes is nil, and dir empty, for a cluster that someone else runs.
	nodes    *launch.Cluster
	dir      string
	warmedUp time.Duration
}

// warmClusters gives each contender's cluster of that many nodes. The first call starts and warms them.
func (s *session) warmClusters(ctx context.Context, nodes int) ([]*cluster, error) {
	if clusters, ok := s.warm[nodes]; ok {
		return clusters, nil
	}
	clusters, err := s.startClusters(ctx, nodes)
	for _, c := range clusters {
		if err == nil {
			err = s.warmUp(ctx, c, nodes)
		}
	}
	if err != nil {
		return nil, errors.Join(err, closeAll(clusters))
	}
	s.warm[nodes] = clusters
	return clusters, nil
}

// startClusters returns those that did start, even with an error.
func (s *session) startClusters(ctx context.Context, nodes int) ([]*cluster, error) {
	if s.external() {
		return []*cluster{{name: externalName, Cluster: load.Cluster{Bootstrap: s.Bootstrap, Security: s.Security}}}, nil
	}
	var clusters []*cluster
	for _, program := range s.programs() {
		s.progress("starting %s, %s", program.Name(), counted(nodes, "node"))
		dir, err := os.MkdirTemp(s.dir, program.Name())
		if err != nil {
			return clusters, err
		}
		started, err := launch.StartCluster(ctx, launch.ClusterSpec{Program: program, Nodes: nodes, Dir: dir, Config: promptDeletion, TLS: true})
		if err != nil {
			return clusters, err
		}
		clusters = append(clusters, &cluster{name: program.Name(), Cluster: load.Cluster{Bootstrap: started.Bootstrap()}, nodes: started, dir: dir})
	}
	return clusters, nil
}

// warmUp gives a cluster the loads of both suites, in two passes. Each has a share that follows its window, up to
// longestShare, so that the long windows do not crowd out the other loads. A short warm-up has time only for the judged loads.
func (s *session) warmUp(ctx context.Context, c *cluster, nodes int) error {
	if c.warmedUp = s.warmUpTime(c.name, nodes); c.warmedUp == 0 {
		return nil
	}
	s.progress("warming %s, %s, for %v", c.name, counted(nodes, "node"), c.warmedUp)
	mix := s.throughputLoads(nodes)
	if nodes > 1 {
		mix = append(latencyLoads(nodes), mix...)
	}
	mix = slices.Repeat(mix, 2)
	if c.warmedUp < 10*time.Second {
		mix = []clientLoad{pacedLoad(nodes, judgedRate), baselineLoad(nodes)}
	}
	const longestShare = 4 * time.Second
	var total time.Duration
	for _, l := range mix {
		total += min(l.window, longestShare)
	}
	for _, l := range mix {
		l.window = time.Duration(float64(c.warmedUp) * float64(min(l.window, longestShare)) / float64(total))
		if _, err := c.run(ctx, l, 0); err != nil {
			return fmt.Errorf("warming %s with %s: %w", c.name, l.name, err)
		}
	}
	return nil
}

// kafkaWarmUp is long because JVMs compile as they run, and longer still when three share the cores.
func kafkaWarmUp(nodes int) time.Duration {
	if nodes > 1 {
		return 150 * time.Second
	}
	return 40 * time.Second
}

// hasWarmKafka says whether targets may be judged: a cold Kafka is easy to beat.
func (s *session) hasWarmKafka(nodes int) bool {
	return s.KafkaHome != "" && s.warmUpTime("kafka", nodes) >= kafkaWarmUp(nodes)
}

func (s *session) warmUpTime(contender string, nodes int) time.Duration {
	switch {
	case s.WarmUp > 0:
		return s.WarmUp
	case contender == "kafka":
		return kafkaWarmUp(nodes)
	case s.Quick:
		return 0
	default:
		return 2 * time.Second
	}
}

// replicaCounts are the replication factors that the contenders can be measured with.
func (s *session) replicaCounts(ctx context.Context) ([]int, error) {
	if !s.external() {
		return []int{1, 3}, nil
	}
	client, err := kgo.NewClient(append(s.Security.Options(nil), kgo.SeedBrokers(s.Bootstrap...))...)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	brokers, err := kadm.NewClient(client).ListBrokers(ctx)
	if err != nil {
		return nil, fmt.Errorf("no cluster answers at %s: %w", strings.Join(s.Bootstrap, ","), err)
	}
	if len(brokers) < 3 {
		s.progress("the cluster has %s, so every topic gets one replica", counted(len(brokers), "broker"))
		return []int{1}, nil
	}
	return []int{1, 3}, nil
}

// awaitDeletion returns once the files of the last run's topic are gone, so that their removal falls in no window.
func (c *cluster) awaitDeletion(ctx context.Context) error {
	if c.nodes == nil {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("a deleted topic's files are still there after a minute"))
	defer cancel()
	for _, node := range c.nodes.Processes() {
		for {
			entries, err := os.ReadDir(node.DataDir())
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return strings.Contains(entry.Name(), loadTopic) }) {
				break
			}
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-time.After(10 * time.Millisecond):
			}
		}
	}
	return nil
}

func (s *session) closeClusters() error {
	var failures []error
	for nodes, clusters := range s.warm {
		failures = append(failures, closeAll(clusters))
		delete(s.warm, nodes)
	}
	return errors.Join(failures...)
}

func closeAll(clusters []*cluster) (err error) {
	for _, c := range clusters {
		if c.nodes != nil {
			c.nodes.Close()
			err = cmp.Or(os.RemoveAll(c.dir), err)
		}
	}
	return err
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
