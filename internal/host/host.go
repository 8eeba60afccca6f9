// Package host is the seam between a node and the world.
//
// A node (a broker, a controller, a client) is single-threaded code that runs in turns. Every callback in this
// package is a turn: no two turns of one node overlap, and none starts from inside the call that arranged it.
// Once a node has died, its host ignores every call and gives it no further turn.
package host

import (
	"math/rand/v2"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
)

// Host is all that one incarnation of a node can see and do. Its methods may be called only during a turn.
type Host interface {
	// Now is monotonic time since an arbitrary origin. No fault moves it.
	Now() time.Duration
	// Wall is calendar time, which may jump either way.
	Wall() time.Time
	// After runs fn in a turn of its own once d has passed.
	After(d time.Duration, fn func()) Timer
	// Rand is this incarnation's random source.
	Rand() *rand.Rand

	// Listen accepts connections on a host:port. For each one, accept runs as a turn and names its receiver.
	// A frame longer than maxFrameBytes closes its connection unread.
	Listen(addr string, maxFrameBytes int, accept func(Conn) Receiver) (Listener, error)
	// Dial returns at once. Frames sent before the connection opens are queued. A failure reaches Closed.
	Dial(addr string, r DialReceiver) Conn

	// Disk is the machine's file system.
	Disk() Disk
	// Background runs job outside the node's turns, and then done as a turn. The job may use Disk and its
	// files, and nothing else of the host or the node. Jobs may overlap one another, and a crash may cut one short.
	Background(job, done func())
	// Urgently is Background for a job that must not wait its turn behind others, of which a broker may have one for
	// each partition. The caller bounds how many it has at once.
	Urgently(job, done func())

	// Emit reports something that happened on this node. A rare.Path goes no further than the host.
	Emit(event.Event)
	// Exit ends the node as a process exit does: connections close and the page cache survives. A nil
	// error means that it was asked to stop. Exit returns, and the rest of the turn has no effect.
	Exit(err error)
}

// Timer is a turn that has been arranged for later.
type Timer interface {
	// Stop cancels the turn if it has not begun.
	Stop()
}
