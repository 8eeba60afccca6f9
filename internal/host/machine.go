package host

import (
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
)

// Machine is a host seen from outside: the thing that faults act on. It outlives the nodes that run on it, and runs
// one at a time. Its methods may be called from another machine's turn, or from outside any turn. Those that do
// not apply to the machine's present state do nothing.
type Machine interface {
	// Start boots a node on a machine that has none running.
	Start(Process)
	// Post runs fn as a later turn of the running node. It never waits for a turn, so it is safe anywhere.
	Post(fn func())
	// Kill ends the node at once. Its connections are reset, and the page cache survives.
	Kill()
	// PowerLoss ends the node without a word to its peers, and loses some or all of what was not synced.
	PowerLoss()
	// Pause withholds the node's turns until Resume. Its kernel still accepts connections and bytes.
	Pause()
	// Resume undoes Pause.
	Resume()

	// SetDiskFull makes writes fail with ErrDiskFull.
	SetDiskFull(full bool)
	// SetDiskDelay charges each read, write and sync that much more time. Zero undoes it.
	SetDiskDelay(time.Duration)
	// JumpClock moves the wall clock.
	JumpClock(by time.Duration)
	// Disk is the file system as it stands, for looking at and for wiping: its calls never wait and never fault.
	Disk() Disk
	// FlipByte damages one byte of a file, on the disk and in the page cache.
	FlipByte(path string, offset int64) error
}

// Process is one incarnation of a node.
type Process struct {
	// Boot is the node's first turn.
	Boot func(Host)
	// Events receives what the node emits, during the node's turn. It may be nil.
	Events func(event.Event)
	// Exited is called when the node ends by itself: through Host.Exit, or by a panic that the host
	// reports as a *PanicError. It is not called for Kill and PowerLoss. It may be nil.
	Exited func(error)
}

// PanicError is a panic in a node's turn or job.
type PanicError struct {
	Message string
	Stack   string
}

func (e *PanicError) Error() string { return "panic: " + e.Message }

// Network is the links between machines, which it knows by name. Faults may overlap, and each call returns the
// function that undoes its own.
type Network interface {
	// Cut stalls the bytes that go from one machine to another, in that direction.
	Cut(from, to string) (undo func())
	// Delay adds to the latency from one machine to another, in that direction.
	Delay(from, to string, by time.Duration) (undo func())
	// Lose drops a share of the packets from one machine to another, in that direction. TCP sends each again after
	// RetransmissionTimeout, and all that follows it waits. Shares add up.
	Lose(from, to string, share float64) (undo func())
	// Intercept acts on single requests.
	Intercept(Interception) (undo func())
}

// RetransmissionTimeout is how long Linux waits before it sends a packet again, after so many earlier tries at that.
func RetransmissionTimeout(retransmissions int) time.Duration {
	return min(200*time.Millisecond<<min(retransmissions, 10), 2*time.Minute)
}
