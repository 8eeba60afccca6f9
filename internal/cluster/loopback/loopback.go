// Package loopback runs a cluster inside this process, on real loopback sockets and real files, and lets any goroutine
// inject faults into it and wait for it to recover.
package loopback

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/live"
	"github.com/brokerlab/brokerlab/internal/timeline"
)

// ErrClosed is what a cluster answers once Close or Shutdown has begun.
var ErrClosed = errors.New("the cluster is closed")

// Options describes a cluster.
type Options struct {
	// Spec's Place and Outsiders are filled in by Start.
	Spec cluster.Spec
	// Dir holds the data, and locking it is up to the caller. If it is empty, a temporary folder is removed by Close.
	Dir string
	// Port is the first broker's, which the others' follow. With 0, free ones are picked.
	Port int
	// Quorum is the voters' addresses. If it is empty, free ones are picked.
	Quorum []string
	// Links puts the fault proxy in front of every listener, which the verbs on links need.
	Links bool
	// SkipFsync makes syncs complete without fsync(2). A power loss still drops what was never synced.
	SkipFsync bool
	// ElasticTime slows the nodes' timeouts while the process is short of processor time, or stopped in a debugger.
	// QuickTimeouts needs it on a busy machine. Request.For stays real time.
	ElasticTime bool
	// Record, if set, takes each event and each phase of a fault. It is called in the director's turns, so like the
	// function given to Do, it must not call a method of the Cluster that waits for one.
	Record func(history.Entry)
}

// Cluster is safe for concurrent use. Once it is closed, it has no nodes, partitions or faults.
type Cluster struct {
	options  Options
	spec     cluster.Spec
	origin   time.Time
	network  *network
	timeline timeline.Timeline
	director *live.Machine
	// clock is nil without Options.ElasticTime. It runs until gone is done, and then ticking is.
	clock   *live.ElasticClock
	ticking sync.WaitGroup
	// temporary is the folder to remove at the end, if any.
	temporary string

	// ctx is done once closing begins. Close waits for running before it closes the machines.
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	// entering is held to add to running, and to cancel ctx.
	entering sync.Mutex
	closing  sync.Once
	// gone is done once the director has had its last turn.
	gone     context.Context
	markGone context.CancelFunc
	// halted is done, with the reason as its cause, once the cluster has ended by itself.
	halted context.Context
	halt   context.CancelCauseFunc

	guests guestList

	// The rest belongs to the director's turns.
	host     host.Host
	inner    *cluster.Cluster
	machines []*live.Machine
	leading  leaderships
	expiries map[int]expiry
	// changed, if set, is closed at the next event or fault.
	changed chan struct{}
}

// Start returns once every node serves. Ctx bounds only the start. After an error nothing is left behind.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	c := &Cluster{options: options, spec: options.Spec, origin: time.Now(), leading: leaderships{}, expiries: map[int]expiry{}}
	c.spec.Config = maps.Clone(c.spec.Config)
	if err := c.spec.Check(); err != nil {
		return nil, err
	}
	if options.Dir == "" {
		var err error
		if c.temporary, err = os.MkdirTemp("", "brokerlab-"); err != nil {
			return nil, err
		}
		options.Dir = c.temporary
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.gone, c.markGone = context.WithCancel(context.Background())
	c.halted, c.halt = context.WithCancelCause(context.Background())
	if options.ElasticTime {
		c.clock = live.NewElasticClock()
		c.ticking.Go(func() { c.clock.Run(c.gone) })
	}
	c.network = newNetwork(options)
	c.spec.Place, c.spec.Outsiders = c.network.place, true
	c.director = live.NewMachine("director", live.Options{Transport: bypass{cluster: c}})
	c.director.Start(host.Process{Boot: func(h host.Host) { c.host = h }, Exited: c.directorExited})
	if err := c.boot(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) boot(ctx context.Context) error {
	if err := c.network.reserveDeclared(); err != nil {
		return err
	}
	if err := c.spec.CheckConfig(); err != nil {
		return err
	}
	err := c.try(func() (err error) {
		env := cluster.Env{
			Director: c.host, Post: c.director.Post, Machine: c.newMachine, Record: c.record, EndsSpentFaults: true,
			Network: c.Network(), Clock: func() time.Duration { return time.Since(c.origin) },
		}
		c.inner, err = cluster.Start(c.spec, env)
		return err
	})
	if err != nil {
		return err
	}
	var halts error
	err = c.await(ctx, "the cluster to start", func(s survey) error {
		if halts = s.halts(); halts != nil {
			return nil
		}
		return s.ready()
	})
	return cmp.Or(halts, err, ctx.Err())
}

func (c *Cluster) newMachine(name string) host.Machine {
	machine := live.NewMachine(name, live.Options{Transport: c.network.transport(name), SkipFsync: c.options.SkipFsync, Clock: c.clock})
	c.machines = append(c.machines, machine)
	return machine
}

// Timeline has every event and fault. It can still be read after Close.
func (c *Cluster) Timeline() *timeline.Timeline { return &c.timeline }
