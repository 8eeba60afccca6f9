package live

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/live/internal/files"
	"github.com/brokerlab/brokerlab/net/transport"
)

// node is one incarnation. It implements host.Host.
type node struct {
	machine *Machine
	process host.Process
	disk    *files.Disk
	random  *rand.Rand

	dead atomic.Bool
	// life is done once the node is dead.
	life   context.Context
	cancel context.CancelFunc
	// paused, if set, is closed on resumption.
	paused atomic.Pointer[chan struct{}]

	// turn is held through each turn, and guards the fields of this paragraph.
	turn   sync.Mutex
	timers timers
	// unflushed holds the connections that were sent to or closed since the lock was taken.
	unflushed []*conn
	// announceExit is set by Exit, and called once the lock is free.
	announceExit func()

	mailbox mailbox
	jobs    jobs
	sockets sockets
	unread  unreadBudget
	unsent  unsentBudget
}

func newNode(m *Machine, process host.Process) *node {
	n := &node{
		machine: m,
		process: process,
		disk:    m.files.NewDisk(&m.diskFaults),
		random:  rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())),
		timers:  newTimers(),
		mailbox: mailbox{filled: make(chan struct{}, 1)},
		sockets: sockets{conns: map[*conn]struct{}{}, listeners: map[*listener]struct{}{}},
		unread:  unreadBudget{limitBytes: m.options.MaxUnreadBytes},
		unsent:  unsentBudget{limitBytes: m.options.MaxUnsentBytes},
	}
	n.life, n.cancel = context.WithCancel(context.Background())
	return n
}

func (n *node) Rand() *rand.Rand { return n.random }
func (n *node) Disk() host.Disk  { return n.disk }

func (n *node) Now() time.Duration {
	if clock := n.machine.options.Clock; clock != nil {
		return clock.now()
	}
	return time.Since(n.machine.origin)
}

func (n *node) realTimeUntil(due time.Duration) time.Duration {
	if clock := n.machine.options.Clock; clock != nil {
		return clock.realTimeUntil(due)
	}
	return due - n.Now()
}

func (n *node) Wall() time.Time {
	return time.Now().Round(0).Add(time.Duration(n.machine.clockJumps.Load()))
}

func (n *node) Emit(e event.Event) {
	if _, isPath := e.(rare.Path); !isPath && n.process.Events != nil && !n.dead.Load() {
		n.process.Events(e)
	}
}

func (n *node) Exit(err error) {
	for _, c := range n.unflushed {
		c.flush()
	}
	if n.machine.end(n, transport.Stream.Close) && n.process.Exited != nil {
		n.announceExit = func() { n.process.Exited(err) }
	}
}

// signal wakes the goroutine that waits, or next waits, on a channel of capacity one.
func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// await waits for a channel, and reports false if the node dies first.
func (n *node) await(wake <-chan struct{}) bool {
	select {
	case <-wake:
		return true
	case <-n.life.Done():
		return false
	}
}
