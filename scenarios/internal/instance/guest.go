package instance

import (
	"errors"
	"fmt"
	"net"
	"path"
	"slices"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
	"github.com/brokerlab/brokerlab/scenarios/internal/director"
	"github.com/brokerlab/brokerlab/sim/guest"
)

// GuestDir is a guest's own folder, in which it starts.
const GuestDir = "/data"

// GuestCode is a Go program and all that it is given.
type GuestCode struct {
	Module    *guest.Module
	Args, Env []string
	// Files are on each instance's disk at its first start.
	Files []File
}

// File has its path on a guest's disk.
type File struct {
	Path     string
	Contents []byte
}

// Guest is an instance that runs on its simulated machine. It implements cluster.Program.
type Guest struct {
	director.Instance
	*GuestCode

	current *guestRun
	booted  bool
}

// guestRun is the host of one process, which overhears its connections.
type guestRun struct {
	host.Host
	*Guest
	told          director.Process
	process       *guest.Process
	conversations []*wire.Conversation
	stopping      bool
}

func (g *Guest) machine() host.Machine { return g.Target.Machine(g.Name) }

func (g *Guest) Start(exited func(error)) {
	r := &guestRun{Guest: g, told: g.Begin()}
	g.current = r
	g.machine().Start(host.Process{Boot: r.boot, Exited: func(crash error) {
		r.end(crash)
		exited(crash)
	}})
}

// Stop kills a process that outlasts its grace.
func (g *Guest) Stop() {
	r := g.current
	g.post(func(p *guest.Process) {
		r.stopping = true
		r.After(stopGrace, func() { r.Exit(nil) })
		p.Terminate()
	})
}

func (g *Guest) Kill() {
	if g.machine().Kill(); g.current != nil {
		g.current.end(nil)
	}
}

func (g *Guest) Pause()  { g.machine().Pause() }
func (g *Guest) Resume() { g.machine().Resume() }

// PrintStacks puts its goroutines in its output.
func (g *Guest) PrintStacks() { g.post((*guest.Process).PrintStacks) }

func (g *Guest) post(turn func(*guest.Process)) {
	if r := g.current; r != nil {
		g.machine().Post(func() { turn(r.process) })
	}
}

func (g *Guest) furnishDisk() error {
	disk := g.machine().Disk()
	err := errors.Join(disk.MkdirAll(GuestDir), disk.MkdirAll("/tmp"))
	if g.booted {
		return err
	}
	g.booted = true
	for _, f := range g.Files {
		failure := disk.MkdirAll(path.Dir(f.Path))
		var file host.File
		if failure == nil {
			file, failure = disk.Create(f.Path)
		}
		if failure == nil {
			failure = file.Append(f.Contents)
		}
		err = errors.Join(err, failure)
	}
	return err
}

func (r *guestRun) boot(h host.Host) {
	r.Host = wire.Secured(h, r.Target.Client(fault.UserOf(r.Name)), nil)
	args, env := fillIn(r.Args, r.Bootstrap, r.Number, GuestDir, security.Login{})
	own, _ := fillIn(r.Env, r.Bootstrap, r.Number, GuestDir, security.Login{})
	err := r.furnishDisk()
	if err == nil {
		r.process, err = r.Module.Start(r, guest.Spec{
			Args: append([]string{r.Module.Name}, args...), Env: slices.Concat(own, env, []string{"PWD=" + GuestDir, "HOME=" + GuestDir}),
			Reaches: isBroker, Unreachable: r.reportUnreachable, Stdout: r.traced(r.told.Stdout), Stderr: r.traced(r.told.Stderr), Exited: r.exit,
			Crashed: func(e event.Crashed) { r.told.Trouble(e) },
		})
	}
	if err != nil {
		h.Exit(err)
	}
}

// traced makes the run's trace hash cover a stream.
func (r *guestRun) traced(take func([]byte)) func([]byte) {
	return func(line []byte) {
		r.Emit(event.Printed{Text: string(line)})
		take(line)
	}
}

func isBroker(name, port string) bool {
	place, _ := cluster.OwnMachine(cluster.Server{Name: name})
	_, named := fault.BrokerID(name)
	return named && (port == "" || net.JoinHostPort(name, port) == place.Addr)
}

func (r *guestRun) reportUnreachable(target string) {
	r.told.Trouble(event.Unreachable{Target: fmt.Sprintf("%.300s", target)})
}

func (r *guestRun) exit(status int) {
	if r.stopping {
		r.Exit(nil)
	} else {
		r.Exit(fmt.Errorf("exit status %d", status))
	}
}

func (r *guestRun) end(crash error) {
	if r.current = nil; r.process != nil {
		r.process.Close()
	}
	for _, c := range r.conversations {
		c.Close()
	}
	r.told.Ended(crash)
}

func (r *guestRun) Dial(addr string, receiver host.DialReceiver) host.Conn {
	broker, _, _ := net.SplitHostPort(addr)
	c := &overheard{run: r, DialReceiver: receiver}
	c.Conversation = wire.Conversation{Clock: r.Target.Clock, Observe: func(e wire.Exchange) { r.told.Observe(broker, e) }}
	c.Conn, r.conversations = r.Host.Dial(addr, c), append(r.conversations, &c.Conversation)
	return c
}

// overheard is both ends of a guest's connection.
type overheard struct {
	host.Conn
	host.DialReceiver
	wire.Conversation
	run *guestRun
}

func (c *overheard) Send(parts ...host.Part) {
	c.Request(slices.Clone(parts[0].Bytes))
	c.Conn.Send(parts...)
}

func (c *overheard) Prepare(frame []byte) func() {
	return func() { c.DialReceiver.Prepare(c.Answer(frame))() }
}

func (c *overheard) Closed(err error) {
	c.endConversation()
	c.DialReceiver.Closed(err)
}

func (c *overheard) Close() {
	c.endConversation()
	c.Conn.Close()
}

func (c *overheard) endConversation() {
	c.Conversation.Close()
	c.run.conversations = slices.DeleteFunc(c.run.conversations, func(other *wire.Conversation) bool { return other == &c.Conversation })
}
