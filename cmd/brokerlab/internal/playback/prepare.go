package playback

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/cluster/loopback"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/workloads"
)

// setupTimeout bounds each wait of Prepare.
const setupTimeout = 5 * time.Minute

// Prepare creates the topics that the cluster lacks, and waits until all are in sync. The cluster must have Links.
func (p *Player) Prepare(ctx context.Context, c *loopback.Cluster) error {
	p.cluster, p.callers = c, watchCallers(c.Network(), p.faults)
	p.sayWhatDiffers()
	ctx, cancel := context.WithTimeout(ctx, setupTimeout)
	defer cancel()
	missing := p.missingTopics()
	err := p.asLab(ctx, func(env workloads.Env, done func(error)) { workloads.CreateTopics(env, missing, setupTimeout, done) })
	if groups := p.groups(); err == nil && len(groups) > 0 {
		// An early fault could otherwise leave too few brokers to create the offsets topic.
		err = p.asLab(ctx, func(env workloads.Env, done func(error)) {
			workloads.ReadCommitted(env, groups, setupTimeout, func() { done(nil) })
		})
	}
	if err == nil {
		err = c.WaitForFullISR(ctx, "")
	}
	if err != nil {
		return fmt.Errorf("setting up scenario %s: %w", p.scenario.Name, err)
	}
	return nil
}

// asLab runs one of the lab's own clients in the director's turns, and waits for it.
func (p *Player) asLab(ctx context.Context, start func(env workloads.Env, done func(error))) error {
	ended := make(chan error, 1)
	err := p.cluster.Do(func(h host.Host, _ *cluster.Cluster) {
		env := workloads.Env{Host: h, Name: "lab", Incarnation: 1, Bootstrap: p.cluster.Addrs(), Record: func(history.Entry) {}}
		start(env, func(err error) { ended <- err })
	})
	if err != nil {
		return err
	}
	select {
	case err := <-ended:
		return err
	case <-p.cluster.Halted():
		return p.cluster.Err()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *Player) missingTopics() (missing []workloads.TopicSpec) {
	for _, t := range p.scenario.Topics {
		if _, exists := p.cluster.Partition(t.Name, 0); exists {
			p.say("topic %s exists, and keeps its records, partitions and settings", t.Name)
			continue
		}
		missing = append(missing, workloads.TopicSpec{
			Name: t.Name, Partitions: int32(t.Partitions), Replication: t.Replication, Replicas: t.Replicas, Config: t.Config,
		})
	}
	return missing
}

func (p *Player) groups() (groups []workloads.Group) {
	add := func(group, topic string) {
		if group != "" {
			groups = append(groups, workloads.Group{Name: group, Topics: []history.Topic{{Name: topic, Partitions: 1}}})
		}
	}
	for _, c := range p.scenario.Consumers {
		add(c.Group, c.Topic)
	}
	for _, pipeline := range p.scenario.Pipelines {
		add(pipeline.Group, pipeline.From)
	}
	return groups
}

// sayWhatDiffers tells of each part of the scenario that will not do what it does in a run.
func (p *Player) sayWhatDiffers() {
	s := p.scenario
	var unused []string
	for key, given := range map[string]bool{
		"producers": len(s.Producers) > 0, "consumers": len(s.Consumers) > 0, "pipelines": len(s.Pipelines) > 0,
		"network": s.Network != scenarios.Network{}, "disk": s.Disk != scenarios.Disk{}, "heal": s.Heal != "",
		"expect": len(s.Expect) > 0, "allow": len(s.Allow) > 0,
	} {
		if given {
			unused = append(unused, key)
		}
	}
	if slices.Sort(unused); len(unused) > 0 {
		p.say("not used, since only the faults are played: %s", strings.Join(unused, ", "))
	}
	if len(s.Cluster.Bugs) > 0 {
		p.say("the brokers have these bugs: %s", strings.Join(s.Cluster.Bugs, ", "))
	}
	for i, f := range s.Faults {
		if due := cmp.Or(f.At, f.Every); due >= s.Duration {
			p.say("faults.%d is due at %v, but the duration is %v; raise it to play that fault", i, due, s.Duration)
		}
	}
}
