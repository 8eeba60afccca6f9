package sim

import (
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/sim/internal/disk"
	"github.com/brokerlab/brokerlab/sim/internal/network"
	"github.com/brokerlab/brokerlab/sim/internal/sched"
)

// machine implements host.Machine.
type machine struct {
	world        *World
	name         string
	traceID      uint32
	port         *network.Port
	disk         *disk.Disk
	clockSkew    time.Duration
	incarnations int
	running      *node
}

func newMachine(w *World, name string) *machine {
	return &machine{
		world:   w,
		name:    name,
		traceID: sched.Checksum([]byte(name)),
		port:    w.network.Port(name),
		disk:    disk.New(&w.scheduler, sched.Stream(w.seed, "disk "+name), w.writebackAfter),
	}
}

func (m *machine) Start(process host.Process) {
	if m.running != nil {
		return
	}
	m.incarnations++
	m.port.PowerOn()
	n := newNode(m, process)
	m.running = n
	m.Post(func() { process.Boot(n) })
}

func (m *machine) Post(fn func()) {
	if m.running != nil {
		m.running.thread.At(m.world.Now(), fn)
	}
}

func (m *machine) Kill() {
	if n := m.running; n != nil {
		m.running = nil
		n.thread.End()
		m.port.CloseAll()
		n.stopJobs()
	}
}

func (m *machine) PowerLoss() {
	m.port.PowerOff()
	m.Kill()
	m.disk.PowerLoss()
}

func (m *machine) Pause() {
	if m.running != nil {
		m.running.thread.Pause()
	}
}

func (m *machine) Resume() {
	if m.running != nil {
		m.running.thread.Resume()
	}
}

func (m *machine) SetDiskFull(full bool) { m.disk.Full = full }

// ConnectionsTo counts those that the machine has dialled to an address, and not closed.
func (m *machine) ConnectionsTo(addr string) int { return m.port.ConnectionsTo(addr) }

// Strain makes every request that comes within d a slow one.
func (m *machine) Strain(d time.Duration) { m.port.StrainedUntil = m.world.Now() + d }

func (m *machine) SetDiskDelay(d time.Duration) { m.disk.Delay = max(d, 0) }

func (m *machine) JumpClock(by time.Duration) { m.clockSkew += by }

func (m *machine) Disk() host.Disk { return m.disk.Direct() }

func (m *machine) FlipByte(path string, offset int64) error { return m.disk.FlipByte(path, offset) }
