// Package live is the real host: nodes run on the machine's own clock, sockets and file system.
//
// A turn runs under the node's lock, on whichever goroutine has cause for it. A connection's goroutine reads a
// frame, prepares it, takes the turn, and after letting go of the lock writes what the turn queued, as far as that
// goes without waiting. So a request is read, handled and answered with no hand-over between goroutines.
//
// Faults never take that lock, which makes them safe to inject from any turn, the victim's own included.
package live

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/live/internal/files"
	"github.com/brokerlab/brokerlab/net/transport"
)

// Machine implements host.Machine. Machines share the file system, so give each one's nodes folders of their own.
type Machine struct {
	name       string
	options    Options
	origin     time.Time
	clockJumps atomic.Int64
	files      *files.Table
	diskFaults files.Faults
	goroutines sync.WaitGroup

	running atomic.Pointer[node]

	// mu is held while a node starts or ends, so that the next one finds the ports and the files free.
	mu sync.Mutex
	// muted holds the connections that a power loss left open. Their peers learn the truth at the next start.
	muted []transport.Stream
}

var _ host.Machine = (*Machine)(nil)

// NewMachine returns a machine with no node on it.
func NewMachine(name string, options Options) *Machine {
	options = options.withDefaults()
	table := files.NewTable(options.MaxOpenFiles)
	table.SkipFsync = options.SkipFsync
	return &Machine{name: name, options: options, origin: time.Now(), files: table}
}

// Start boots a node, and does not wait for its first turn.
func (m *Machine) Start(process host.Process) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.running.Load() != nil {
		return
	}
	m.resetMuted()
	n := newNode(m, process)
	n.post(func() { process.Boot(n) })
	m.running.Store(n)
	m.goroutines.Go(n.loop)
}

// Post runs fn as a later turn. Posted turns keep their order.
func (m *Machine) Post(fn func()) {
	if n := m.running.Load(); n != nil {
		n.post(fn)
	}
}

// Kill ends the node. A turn that is under way runs on, but to no effect.
func (m *Machine) Kill() { m.end(m.running.Load(), transport.Stream.Reset) }

// PowerLoss ends the node and cuts each file back to its durable length. Open connections go silent until the next
// Start, and new ones are refused.
func (m *Machine) PowerLoss() {
	mute := func(s transport.Stream) {
		s.Mute()
		m.muted = append(m.muted, s)
	}
	m.end(m.running.Load(), mute)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.running.Load() != nil {
		return
	}
	if err := m.files.LoseUnsynced(); err != nil {
		slog.Warn("a power loss left unsynced bytes in place", "machine", m.name, "error", err)
	}
}

// end frees all that n holds, and reports whether n was running until then.
func (m *Machine) end(n *node, endStream func(transport.Stream)) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if n == nil || !m.running.CompareAndSwap(n, nil) {
		return false
	}
	n.dead.Store(true)
	n.cancel()
	n.sockets.closeAll(endStream)
	n.disk.Revoke()
	return true
}

func (m *Machine) resetMuted() {
	for _, s := range m.muted {
		s.Reset()
	}
	m.muted = nil
}

// Close kills the node, and waits until the machine has no goroutine or descriptor left. Since that includes any
// turn under way, it must not be called from one, nor from Process.Exited.
func (m *Machine) Close() {
	m.Kill()
	m.mu.Lock()
	m.resetMuted()
	m.mu.Unlock()
	m.goroutines.Wait()
	m.files.Wait()
}

// Pause withholds every turn that has not begun.
func (m *Machine) Pause() {
	if n := m.running.Load(); n != nil {
		resumed := make(chan struct{})
		n.paused.CompareAndSwap(nil, &resumed)
	}
}

// Resume undoes Pause.
func (m *Machine) Resume() {
	if n := m.running.Load(); n != nil {
		if resumed := n.paused.Swap(nil); resumed != nil {
			close(*resumed)
		}
	}
}

// SetDiskFull makes appends and the creation of files fail.
func (m *Machine) SetDiskFull(full bool) { m.diskFaults.SetFull(full) }

// SetDiskDelay makes each read, write and sync wait. One made in a turn holds up the whole node.
func (m *Machine) SetDiskDelay(delay time.Duration) { m.diskFaults.SetDelay(delay) }

// JumpClock moves the wall clock that this machine's nodes see.
func (m *Machine) JumpClock(by time.Duration) { m.clockJumps.Add(int64(by)) }

// Disk is the real file system, free of faults.
func (m *Machine) Disk() host.Disk { return m.files.NewDisk(new(files.Faults)) }

// FlipByte inverts one byte of a file.
func (m *Machine) FlipByte(path string, offset int64) error { return files.FlipByte(path, offset) }
