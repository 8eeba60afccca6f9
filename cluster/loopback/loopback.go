// Package loopback is the target that runs a cluster inside this process, on real loopback sockets and real files. It
// is also the blocking front on the engine: any goroutine may inject faults through it, and wait for recovery.
package loopback

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/timeline"
)

// ErrClosed is what a cluster answers once Close or Shutdown has begun.
var ErrClosed = errors.New("the cluster is closed")

// Options describes a cluster.
type Options struct {
	Spec cluster.Spec
	// Realm, unless it is nil, is the secrets for Spec.Security. Otherwise new ones are made.
	Realm *security.Realm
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
	// QuickTimeouts needs it on a busy machine. A fault's For stays real time.
	ElasticTime bool
	// Record, if set, takes each event and each phase of a fault. It is called in the director's turns, so like the
	// function given to Do, it must not call a method of the Cluster that waits for one.
	Record func(history.Entry)
}

// Cluster is safe for concurrent use. Once it is closed, it has no nodes, partitions or faults.
type Cluster struct {
	options  Options
	target   *Target
	timeline timeline.Timeline

	// ctx is done once closing begins.
	ctx     context.Context
	cancel  context.CancelFunc
	closing sync.Once
	// gone is done once the director has had its last turn.
	gone     context.Context
	markGone context.CancelFunc
	// halted is done, with the reason as its cause, once the cluster has ended by itself.
	halted context.Context
	halt   context.CancelCauseFunc

	// The rest belongs to the director's turns.
	host  host.Host
	inner *cluster.Cluster
	// changed, if set, is closed at the next event or fault.
	changed chan struct{}
}

// Start returns once every node serves. Ctx bounds only the start. After an error nothing is left behind.
func Start(ctx context.Context, options Options) (c *Cluster, err error) {
	options.Spec.Config = maps.Clone(options.Spec.Config)
	if err := options.Spec.Check(); err != nil {
		return nil, err
	}
	c = &Cluster{options: options}
	if c.target, err = newTarget(options, Abilities); err != nil {
		return nil, err
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.gone, c.markGone = context.WithCancel(context.Background())
	c.halted, c.halt = context.WithCancelCause(context.Background())
	c.director().Start(host.Process{Boot: func(h host.Host) { c.host = h }, Exited: c.directorExited})
	if err := c.boot(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) boot(ctx context.Context) error {
	if err := c.options.Spec.CheckConfig(false); err != nil {
		return err
	}
	err := c.try(func() (err error) {
		c.inner, err = cluster.Start(c.options.Spec, c.target, c.host, c.record)
		return err
	})
	if err != nil {
		return err
	}
	var halts error
	err = c.await(ctx, "the cluster to start", func() error {
		if _, halts = c.inner.Halts(); halts != nil {
			return nil
		}
		return c.inner.CheckReady()
	})
	if err = cmp.Or(halts, err, ctx.Err()); err != nil || !c.options.Spec.Security.IsOn() {
		return err
	}
	return c.administer(ctx, c.inner.AddScramUsers)
}

// Login is for one of the users of a secure cluster. It writes the user's files, in the folder SecurityFolder of the data.
func (c *Cluster) Login(user string) (security.Login, error) {
	if users := c.options.Spec.Security.Users; !slices.Contains(users, user) {
		return security.Login{}, fmt.Errorf("the cluster has no user %.60q; it has %q", user, users)
	}
	return c.target.Secrets.WriteLogin(filepath.Join(c.target.options.Dir, SecurityFolder), user)
}

// SecurityFolder has a secure cluster's secrets, beside its nodes' folders.
const SecurityFolder = "security"

// LabClient is how the lab's own clients connect. It is nil for plain text.
func (c *Cluster) LabClient() *security.Client { return c.target.Client(security.LabUser) }

func (c *Cluster) director() host.Machine { return c.target.Machine(cluster.DirectorName) }

// Timeline has every event and fault. It can still be read after Close.
func (c *Cluster) Timeline() *timeline.Timeline { return &c.timeline }
