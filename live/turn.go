package live

import (
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/brokerlab/brokerlab/internal/host"
)

// enter takes the node's lock once the node is not paused. It reports false, without the lock, if the node is dead.
func (n *node) enter() bool {
	for {
		n.turn.Lock()
		resumed, dead := n.paused.Load(), n.dead.Load()
		if resumed == nil && !dead {
			return true
		}
		n.turn.Unlock()
		if dead || !n.await(*resumed) {
			return false
		}
	}
}

// run is one turn, between enter and leave.
func (n *node) run(fn func()) {
	if err := catch(fn); err != nil {
		n.Exit(err)
	}
}

// leave gives up the lock, and then writes what the turns queued.
func (n *node) leave() {
	if n.timers.anyImmediate {
		n.runDueTimers()
	}
	n.timers.arm(n)
	var few [8]*conn
	conns := append(few[:0], n.unflushed...)
	for _, c := range conns {
		c.unflushed = false
	}
	clear(n.unflushed)
	n.unflushed = n.unflushed[:0]
	announceExit := n.announceExit
	n.announceExit = nil
	n.turn.Unlock()

	for _, c := range conns {
		c.flush()
	}
	if announceExit != nil {
		announceExit()
	}
}

// take runs fn as a turn on the calling goroutine.
func (n *node) take(fn func()) {
	if n.enter() {
		n.run(fn)
		n.leave()
	}
}

func catch(fn func()) (err *host.PanicError) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &host.PanicError{Message: fmt.Sprint(cause), Stack: string(debug.Stack())}
		}
	}()
	fn()
	return nil
}

// mailbox holds posted turns. Only the machine's owner posts, so no peer can make it grow.
type mailbox struct {
	mu     sync.Mutex
	turns  []func()
	filled chan struct{}
}

func (n *node) post(fn func()) {
	n.mailbox.mu.Lock()
	n.mailbox.turns = append(n.mailbox.turns, fn)
	n.mailbox.mu.Unlock()
	signal(n.mailbox.filled)
}

// loop gives the node the turns that no connection or job brings: posted ones and timers.
func (n *node) loop() {
	defer n.timers.clock.Stop()
	for {
		select {
		case <-n.mailbox.filled:
			n.mailbox.mu.Lock()
			turns := n.mailbox.turns
			n.mailbox.turns = nil
			n.mailbox.mu.Unlock()
			for _, fn := range turns {
				n.take(fn)
			}
		case <-n.timers.clock.C:
			n.take(func() {
				n.timers.armedFor = never
				n.runDueTimers()
			})
		case <-n.life.Done():
			return
		}
	}
}
