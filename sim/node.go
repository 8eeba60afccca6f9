package sim

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/sim/internal/sched"
)

// wallOriginSeconds is the calendar time at which every world begins: 2026-01-01 00:00 UTC.
const wallOriginSeconds = 1767225600

// node is one incarnation on a machine. It implements host.Host.
type node struct {
	machine *machine
	process host.Process
	thread  *sched.Thread
	random  *rand.Rand
	disk    host.Disk
	jobs    []*job
	// working is the job whose code is running, or nil in a turn.
	working *job
}

func newNode(m *machine, process host.Process) *node {
	n := &node{machine: m, process: process}
	n.thread = sched.NewThread(&m.world.scheduler, func(value any) { n.crash(panicError(value)) })
	n.random = sched.Stream(m.world.seed, "node "+m.name+" "+strconv.Itoa(m.incarnations))
	n.disk = m.disk.For(n)
	return n
}

func (n *node) Now() time.Duration { return n.thread.Now() }

func (n *node) Wall() time.Time {
	return time.Unix(wallOriginSeconds, int64(n.Now()+n.machine.clockSkew)).UTC()
}

func (n *node) After(d time.Duration, fn func()) host.Timer {
	return n.thread.At(sched.Later(n.Now(), d), fn)
}

func (n *node) Rand() *rand.Rand { return n.random }

func (n *node) Listen(addr string, maxFrameBytes int, accept func(host.Conn) host.Receiver) (host.Listener, error) {
	return n.machine.port.Listen(n.thread, addr, maxFrameBytes, accept)
}

func (n *node) Dial(addr string, r host.DialReceiver) host.Conn {
	return n.machine.port.Dial(n.thread, addr, r)
}

func (n *node) Disk() host.Disk { return n.disk }

func (n *node) Emit(e event.Event) {
	if n.thread.Ended() {
		return
	}
	w := n.machine.world
	if path, ok := e.(rare.Path); ok {
		w.reached[path] = true
		return
	}
	w.trace.Add(w.Now(), n.machine.traceID, []byte(e.String()))
	if n.process.Events != nil {
		n.process.Events(e)
	}
}

func (n *node) Exit(err error) {
	if n.thread.Ended() {
		return
	}
	n.machine.Kill()
	if n.process.Exited != nil {
		n.process.Exited(err)
	}
}

// panicError must be called while the panicking stack still stands.
func panicError(value any) *host.PanicError {
	return &host.PanicError{Message: fmt.Sprint(value), Stack: string(debug.Stack())}
}

// crash ends the node after a panic. One in what was left of a turn after the node's end has no effect.
func (n *node) crash(err *host.PanicError) {
	if n.process.Exited == nil && !n.thread.Ended() {
		panic(fmt.Errorf("%s: %w\n%s", n.machine.name, err, err.Stack))
	}
	n.Exit(err)
}
