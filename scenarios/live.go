package scenarios

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/cluster/loopback"
	"github.com/brokerlab/brokerlab/scenarios/internal/director"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// Playback plays a scenario's faults on a live cluster, while programs from outside are its clients.
type Playback struct {
	cluster  *loopback.Cluster
	director *director.Accompanist
}

// PreparePlayback takes a scenario from LoadLive, and a cluster that has links. It creates the topics that the cluster
// lacks, and waits until all are in sync. Log takes lines for the user, in the director's turns.
func PreparePlayback(ctx context.Context, s *Scenario, c *loopback.Cluster, log func(text string)) (*Playback, error) {
	p := &Playback{cluster: c}
	err := c.Call(ctx, func(inner *cluster.Cluster, done func(error)) func(error) {
		p.director = director.Accompany(*s, inner, func(text string, notable bool) {
			if log(text); notable {
				c.Timeline().AddFault(text)
			}
		})
		return p.director.SetUp(done)
	})
	if err == nil {
		err = c.WaitForFullISR(ctx, "")
	}
	if err != nil {
		return nil, fmt.Errorf("setting up scenario %s: %w", s.Name, err)
	}
	return p, nil
}

// Play waits for time 0, plays the faults for the scenario's duration, undoes them, and returns how many fired at least
// once. Time 0 comes after a delay or, if that is nil, with the first request from outside to produce or fetch.
func (p *Playback) Play(ctx context.Context, delay *time.Duration) (fired int, err error) {
	err = p.cluster.Call(ctx, func(_ *cluster.Cluster, done func(error)) func(error) {
		return p.director.Play(delay, func(count int, err error) {
			fired = count
			done(err)
		})
	})
	return fired, err
}

// ClusterOf declares the brokers and controllers of a scenario from LoadLive.
func ClusterOf(s *Scenario) cluster.Spec {
	nodes := spec.ClusterSpec(*s)
	nodes.Clients, nodes.ZoneLatency = nil, s.Network.BetweenZones.Latency
	if nodes.Security.IsOn() {
		nodes.Security = cluster.Secure(nodes.Security.Users...) // Programs from outside must log in themselves.
	}
	if nodes.Zones.Nodes != nil {
		nodes.Zones.Nodes = maps.Clone(nodes.Zones.Nodes)
		for zone, names := range nodes.Zones.Nodes {
			nodes.Zones.Nodes[zone] = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
				family, _, _ := fault.SplitName(name)
				return family != fault.BrokerFamily && family != fault.ControllerFamily
			})
		}
	}
	return nodes
}
