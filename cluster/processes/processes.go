// Package processes is the target whose servers are child processes on loopback, of brokerlab or of Apache Kafka,
// behind the fault proxy. The lab's clients run in this process.
package processes

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/cluster/launch"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/scratch"
	"github.com/brokerlab/brokerlab/live"
	"github.com/brokerlab/brokerlab/net/tcp"
)

// Abilities is what such a target can do, under a name.
func Abilities(name string) cluster.Abilities {
	const controls = fault.Processes | fault.Links | fault.Admin
	return cluster.Abilities{
		Name: name, Servers: controls | fault.Files, Clients: controls, Features: cluster.OwnNodes | cluster.Transactions | cluster.Sidecars, Polled: true,
	}
}

// Options says what to run.
type Options struct {
	Name    string
	Program launch.Program
	Spec    cluster.Spec
	// Added lists the brokers that faults will start.
	Added []cluster.Server
	// Latency is added to each link that has a server at an end, in each direction.
	Latency time.Duration
	// LogDir, unless it is empty, gets NAME.log for each node, in place of an earlier one.
	LogDir string
}

// Target implements cluster.Target.
type Target struct {
	*live.Machines
	cluster.InRealm
	options Options
	// ctx outlives the run: the target kills its processes itself, once the director can no longer take that for a crash.
	ctx context.Context
	// dir has a folder for each node.
	dir       string
	removeDir func() error
	places    map[string]cluster.Place
	links     *links
	model     *launch.Process
	programs  []*program
}

// New prepares the places of the servers, and starts none. The caller must call Close.
func New(ctx context.Context, options Options) (t *Target, err error) {
	t = &Target{options: options, ctx: context.WithoutCancel(ctx), places: map[string]cluster.Place{}}
	if t.dir, t.removeDir, err = scratch.Dir("brokerlab-run-"); err != nil {
		return nil, err
	}
	servers := append(options.Spec.Servers(), options.Added...)
	t.links = newLinks(servers, options.Latency)
	t.Machines = live.NewMachines(t.links.connect)
	if err := t.prepare(ctx, servers); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t *Target) prepare(ctx context.Context, servers []cluster.Server) (err error) {
	if t.Secrets, err = t.options.Spec.Security.NewRealm(); err != nil {
		return err
	}
	if err := t.links.Terminate(t.Secrets); err != nil {
		return err
	}
	for _, server := range servers {
		if err := t.reserve(server); err != nil {
			return err
		}
	}
	if t.options.Program, err = t.options.Program.WithClassArchive(ctx, filepath.Join(t.dir, "archive")); err != nil {
		return err
	}
	// The format step is done once, so that no start of a node waits for it.
	properties, _ := t.options.Spec.Properties(t.options.Spec.Voters()[0], false, t.Secrets, t.Place) // Each has its place.
	delete(properties, "log.dirs")
	t.model = launch.New(t.options.Program, filepath.Join(t.dir, "model"), properties)
	return t.model.Format(ctx)
}

func (t *Target) reserve(server cluster.Server) error {
	addrs, err := tcp.FreeAddrs(2)
	if err != nil {
		return err
	}
	place := cluster.Place{Bind: addrs[0], ControllerBind: addrs[1], DataDir: filepath.Join(t.dir, server.Name, "data")}
	if server.Broker {
		if place.Addr, err = t.links.front(server.Name, place.Bind); err != nil {
			return err
		}
	}
	if server.Voter {
		if place.ControllerAddr, err = t.links.front(server.Name, place.ControllerBind); err != nil {
			return err
		}
	}
	t.places[server.Name] = place
	if t.options.LogDir == "" {
		return nil
	}
	if err := os.Remove(t.logFile(server)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.MkdirAll(t.options.LogDir, 0o755)
}

func (t *Target) logFile(server cluster.Server) string {
	return filepath.Join(t.options.LogDir, server.Name+".log")
}

func (t *Target) Abilities() cluster.Abilities { return Abilities(t.options.Name) }
func (t *Target) Network() host.Network        { return t.links }
func (t *Target) Place(server cluster.Server) (cluster.Place, error) {
	return t.places[server.Name], nil
}

func (t *Target) Program(server cluster.Server, properties map[string]string) cluster.Program {
	process := launch.New(t.options.Program, filepath.Join(t.dir, server.Name), properties)
	process.Model = t.model
	if t.options.LogDir != "" {
		process.Log = t.logFile(server)
	}
	t.programs = append(t.programs, &program{ctx: t.ctx, process: process})
	return t.programs[len(t.programs)-1]
}

// UnknownCallers returns the client ids of the callers that the proxy could not place.
func (t *Target) UnknownCallers() []string { return t.links.UnknownCallers() }

// Close leaves no machine, process or data behind.
func (t *Target) Close() error {
	t.Machines.Close()
	for _, p := range t.programs {
		p.Kill()
	}
	t.links.Close()
	return t.removeDir()
}
