package loopback

import (
	"cmp"
	"context"
	"sync"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/scratch"
	"github.com/brokerlab/brokerlab/live"
)

// Abilities is what a Cluster with Options.Links can do. Its clients are the user's programs, which only links reach.
var Abilities = cluster.Abilities{
	Name: "cluster", Servers: fault.AllControls, Clients: fault.Links, Features: cluster.BugSwitches | cluster.OwnNodes | cluster.StartTimes, ExternalClients: true,
}

// RunAbilities is what a Target from NewTarget can do. Its clients are nodes.
var RunAbilities = cluster.Abilities{
	Name: "in-process", Servers: fault.AllControls, Clients: fault.Processes | fault.Links | fault.Admin,
	Features: Abilities.Features | cluster.Transactions | cluster.Sidecars,
}

// Target implements cluster.Target.
type Target struct {
	*live.Machines
	*network
	cluster.InRealm
	can cluster.Abilities

	// clock is nil without Options.ElasticTime.
	clock     *live.ElasticClock
	stopClock context.CancelFunc
	ticking   sync.WaitGroup
	removeDir func() error
}

// NewTarget is for a director that plays a scenario. It starts no node, and the caller must call Close.
func NewTarget(spec cluster.Spec) (*Target, error) {
	return newTarget(Options{Spec: spec, Links: true, SkipFsync: true, ElasticTime: true}, RunAbilities)
}

func newTarget(options Options, can cluster.Abilities) (t *Target, err error) {
	t = &Target{can: can, stopClock: func() {}, removeDir: func() error { return nil }}
	if t.Secrets = options.Realm; t.Secrets == nil {
		if t.Secrets, err = options.Spec.Security.NewRealm(); err != nil {
			return nil, err
		}
	}
	if options.Dir == "" {
		if options.Dir, t.removeDir, err = scratch.Dir("brokerlab-"); err != nil {
			return nil, err
		}
	}
	if options.ElasticTime {
		var ctx context.Context
		ctx, t.stopClock = context.WithCancel(context.Background())
		t.clock = live.NewElasticClock()
		t.ticking.Go(func() { t.clock.Run(ctx) })
	}
	if !options.Links {
		t.can.Servers, t.can.Clients = can.Servers&^fault.Links, 0
	}
	t.network, t.Machines = newNetwork(options), live.NewMachines(t.machineOptions)
	if options.Links {
		err = t.proxy.Terminate(t.Secrets)
	}
	if err = cmp.Or(err, t.reserveDeclared()); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Target) machineOptions(name string) live.Options {
	if name == cluster.DirectorName {
		return live.Options{Transport: bypass{network: t.network}}
	}
	return live.Options{Transport: t.transport(name), SkipFsync: t.options.SkipFsync, Clock: t.clock}
}

func (t *Target) Abilities() cluster.Abilities { return t.can }

func (t *Target) Network() host.Network {
	if t.proxy == nil {
		return nil
	}
	return t.proxy
}

func (*Target) Program(cluster.Server, map[string]string) cluster.Program { return nil }

// Close kills the nodes, and returns once no goroutine, descriptor, port or temporary file is left.
func (t *Target) Close() {
	t.Machines.Close()
	t.stopClock()
	t.ticking.Wait()
	t.close()
	_ = t.removeDir() // Nobody could do better, and the system clears its temporary files.
}
