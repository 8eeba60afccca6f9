package cluster

import (
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
)

// restartPause is how long the supervisor waits before it restarts a server or a service that halted.
const restartPause = time.Second

// node is a name and its machine. Faults may overlap, so it counts them, and a state ends with its last fault.
type node struct {
	// Server has only a Name, if this is a client.
	Server
	cluster *Cluster
	zone    string
	family  string
	place   Place
	machine host.Machine
	// Either run is a node's first turn, or else program runs it outside this process.
	run     func(host.Host, *incarnation)
	program Program
	// service is nil unless the node is an instance of a user's.
	service Service
	// seenServing is set once a poll has found it so. Polls cannot tell one incarnation from the next.
	seenServing bool

	life         *incarnation // nil while no process runs
	incarnations int
	retired      bool
	// endedCleanly says that the last process stopped when it was asked to.
	endedCleanly bool
	// halt is why the node last ended by itself, unless a fault may have caused that, or it has served since.
	halt error

	// auditor is that of the latest incarnation in a simulator, unless the disk has been wiped since.
	auditor *broker.Auditor

	// blamedFor holds the faults that the budget charges to it, until it has recovered from them all.
	blamedFor  []*firing
	heldDownBy []*firing
	pauses     int
	diskFulls  int
	diskDelay  time.Duration
}

// incarnation is one process of a node.
type incarnation struct {
	node     *node
	number   int
	ready    bool
	stopping bool

	// These belong to the turns of the node, not those of the director.
	stop   func()
	broker *broker.Node
}

func (n *node) isClient() bool             { return !n.Broker && !n.Voter }
func (n *node) isBroker() bool             { return n.Broker }
func (n *node) isSeparateController() bool { return n.Voter && !n.Broker }
func (n *node) isUp() bool                 { return n.life != nil && !n.life.stopping }

// boot starts a process, unless one runs or a fault forbids it.
func (n *node) boot() {
	if n.life != nil || len(n.heldDownBy) > 0 || n.retired {
		return
	}
	n.incarnations++
	life := &incarnation{node: n, number: n.incarnations}
	wait := n.startTime()
	n.life, n.endedCleanly = life, false
	c := n.cluster
	n.machine.Start(host.Process{
		Boot: func(h host.Host) { n.startUp(h, life, wait) },
		Events: func(e event.Event) {
			at := c.target.Clock()
			c.post(func() { c.observe(life, at, e) })
		},
		Exited: func(err error) {
			at := c.target.Clock()
			c.post(func() { n.exited(life, at, err) })
		},
	})
	if n.pauses > 0 {
		n.machine.Pause()
	}
}

func (n *node) kill() {
	n.life = nil
	n.machine.Kill()
}

func (n *node) losePower() {
	n.life = nil
	n.machine.PowerLoss()
}

func (n *node) stop() {
	if life := n.life; n.isUp() {
		life.stopping = true
		if n.program != nil {
			n.program.Stop()
		} else {
			n.machine.Post(func() { life.stop() })
		}
	}
}

// release ends one fault's hold on the node. If that is still stopping, it starts again once it has stopped.
func (n *node) release(f *firing) {
	if i := slices.Index(n.heldDownBy, f); i >= 0 {
		n.heldDownBy = slices.Delete(n.heldDownBy, i, i+1)
		n.boot()
	}
}

func (n *node) exited(life *incarnation, at time.Duration, err error) {
	c := n.cluster
	current := n.life == life
	if current {
		n.life, n.endedCleanly = nil, err == nil
		if _, panicked := errors.AsType[*host.PanicError](err); panicked || len(c.active) == 0 {
			n.halt = err
		}
	}
	c.announce(life.entry(at, exitEvent(err)), life)
	switch {
	case !current:
		return
	case life.stopping:
		n.boot()
	case err != nil && (!n.isClient() || n.service != nil):
		n.restartLater(life)
	}
	c.onExit()
}

// restartLater does what a supervisor would for a process that halted. It waits out a full disk.
func (n *node) restartLater(halted *incarnation) {
	n.cluster.director.After(restartPause, func() {
		switch {
		case n.incarnations != halted.number:
		case n.diskFulls > 0:
			n.restartLater(halted)
		default:
			n.boot()
		}
	})
}

func exitEvent(err error) event.Event {
	if panicked, ok := errors.AsType[*host.PanicError](err); ok {
		return event.InvariantBroken{Rule: panicked.Error() + panicSite(panicked.Stack)}
	}
	if err != nil {
		return event.NodeExited{Error: err.Error()}
	}
	return event.NodeExited{}
}

// panicSite names the innermost lines of a panic's stack. It leaves out addresses and folders, which would make the
// history of one seed differ from run to run.
func panicSite(stack string) string {
	const maxLines = 4
	_, stack, _ = strings.Cut(stack, "\npanic(")
	var lines []string
	for line := range strings.Lines(stack) {
		file, _, _ := strings.Cut(line, " +0x")
		if strings.HasPrefix(line, "\t") && !strings.Contains(line, "runtime/") && len(lines) < maxLines {
			lines = append(lines, path.Base(strings.TrimSpace(file)))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return " (at " + strings.Join(lines, ", from ") + ")"
}
