package stage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/scratch"
	"github.com/brokerlab/brokerlab/net/tcp"
	"github.com/brokerlab/brokerlab/scenarios/internal/director"
	"github.com/brokerlab/brokerlab/scenarios/internal/launch"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// Processes is a target whose servers are processes on loopback.
type Processes struct {
	Target  string
	Program launch.Program
	// LogDir, unless it is empty, gets NAME.log for each node, in place of an earlier one.
	LogDir string
}

// fleet is the processes of one run.
type fleet struct {
	Processes
	// dir has a folder for each node.
	dir       string
	removeDir func() error
	places    map[string]cluster.Place
	links     *links
	model     *launch.Process
	servers   []*server
}

// Play starts a cluster, and plays a valid scenario on it. It leaves no process and no data behind.
func (p Processes) Play(ctx context.Context, s spec.Scenario) (h *history.History, err error) {
	f := &fleet{Processes: p, places: map[string]cluster.Place{}}
	nodes := spec.ClusterSpec(spec.WithDefaults(s))
	nodes.Place = func(name string, _ int32) cluster.Place { return f.places[name] }
	var faults []cluster.Fault
	for _, fault := range s.Faults {
		faults = append(faults, spec.Action(fault))
	}
	ids := nodes.ServerIDs(faults)
	if f.dir, f.removeDir, err = scratch.Dir("brokerlab-run-"); err != nil {
		return nil, err
	}
	f.links = newLinks(ids, s.Network.Latency)
	defer func() { err = errors.Join(err, f.close()) }()
	var voter int32
	for name, id := range ids {
		if nodes.Votes(id) {
			voter = id
		}
		if err := f.place(name, id, nodes.Votes(id)); err != nil {
			return nil, err
		}
	}
	if f.Program, err = p.Program.WithClassArchive(ctx, filepath.Join(f.dir, "archive")); err != nil {
		return nil, err
	}
	if err := f.formatModel(ctx, nodes.Properties(voter)); err != nil {
		return nil, err
	}
	h, err = play(ctx, s, director.World{
		Target: p.Target, Network: f.links, Place: nodes.Place,
		Server: func(name string, _ int32, properties map[string]string) cluster.Server {
			return f.add(ctx, name, properties)
		},
	}, f.links.connect)
	if strangers := f.links.Strangers(); err == nil && len(strangers) > 0 {
		text := fmt.Sprintf("the proxy could not place the callers %q, so each fault on their listener's links met them", strangers)
		h.Entries = append(h.Entries, history.Entry{Time: h.Entries[len(h.Entries)-1].Time, Type: history.Event, Event: event.Warning{Text: text}})
	}
	return h, err
}

func (f *fleet) place(name string, id int32, votes bool) error {
	addrs, err := tcp.FreeAddrs(2)
	if err != nil {
		return err
	}
	place := cluster.Place{Bind: addrs[0], ControllerBind: addrs[1], DataDir: filepath.Join(f.dir, name, "data")}
	if id < cluster.FirstControllerID {
		if place.Addr, err = f.links.front(name, place.Bind); err != nil {
			return err
		}
	}
	if votes {
		if place.ControllerAddr, err = f.links.front(name, place.ControllerBind); err != nil {
			return err
		}
	}
	f.places[name] = place
	if f.LogDir == "" {
		return nil
	}
	if err := os.Remove(f.logFile(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.MkdirAll(f.LogDir, 0o755)
}

func (f *fleet) logFile(name string) string { return filepath.Join(f.LogDir, name+".log") }

// formatModel has the format step done once, so that no start of a node waits for it.
func (f *fleet) formatModel(ctx context.Context, voter map[string]string) error {
	delete(voter, "log.dirs")
	f.model = launch.New(f.Program, filepath.Join(f.dir, "model"), voter)
	return f.model.Format(ctx)
}

func (f *fleet) add(ctx context.Context, name string, properties map[string]string) *server {
	process := launch.New(f.Program, filepath.Join(f.dir, name), properties)
	process.Model = f.model
	if f.LogDir != "" {
		process.Log = f.logFile(name)
	}
	// The fleet kills its processes itself, once the director can no longer take that for a crash.
	s := &server{ctx: context.WithoutCancel(ctx), process: process}
	f.servers = append(f.servers, s)
	return s
}

func (f *fleet) close() error {
	for _, s := range f.servers {
		s.Kill()
	}
	f.links.Close()
	return f.removeDir()
}
