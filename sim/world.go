// Package sim is the simulated host: machines with clocks, disks and a network between them, all driven by one seed.
//
// A world runs on the goroutine that calls it and shares nothing with other worlds, so seeds can run in parallel.
// Turns take no simulated time, except for what a slow disk charges. The package knows nothing of Kafka.
package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/sim/internal/network"
	"github.com/brokerlab/brokerlab/sim/internal/sched"
)

// Options describes a world. A field that is not positive takes its default.
type Options struct {
	Seed uint64
	// Latency is the one-way time between two machines: 0.5 ms by default.
	Latency time.Duration
	// Jitter bounds the random time that is added to each frame's latency: 0.1 ms by default. 1 ns means none.
	Jitter time.Duration
	// BitsPerSecond is the bandwidth from one machine to another: 1 Gbit/s by default.
	BitsPerSecond int64
	// Link, unless it is nil, may change those three for one direction between two machines.
	Link func(from, to string) Link
	// RequestTime is the mean time that the end which accepted a connection takes over each frame, before its node
	// hears of it: none by default. A connection's frames wait for one another, and those of different ones do not.
	RequestTime time.Duration
	// WritebackAfter is how long a change stays in the page cache alone if nothing syncs it: 30 s by default.
	WritebackAfter time.Duration
	// OnFrame, unless it is nil, sees each frame as it arrives at a machine.
	OnFrame func(Frame)
}

// Link is what sets one link apart. A field that is not positive is as on every link.
type Link = network.Link

// Frame is a frame on its arrival. From and To name machines, Conn numbers the connection within the world, and
// Request says that the end which dialled sent it. Data must be neither changed nor kept.
type Frame = network.Frame

// World is one simulation. Its methods must not be called concurrently, nor from a goroutine locked to its thread.
type World struct {
	seed           uint64
	writebackAfter time.Duration
	scheduler      sched.Scheduler
	trace          sched.Trace
	network        *network.Network
	machines       []*machine
	named          map[string]*machine
	reached        map[rare.Path]bool
}

// NewWorld returns a world at time zero with no machines.
func NewWorld(options Options) *World {
	w := &World{seed: options.Seed, writebackAfter: cmp.Or(max(options.WritebackAfter, 0), host.DefaultWriteback)}
	w.named, w.reached = map[string]*machine{}, map[rare.Path]bool{}
	w.network = network.New(&w.scheduler, &w.trace, network.Config{Seed: options.Seed, Link: options.link, RequestTime: options.RequestTime, OnFrame: options.OnFrame})
	return w
}

func (o Options) link(from, to string) (own Link) {
	if o.Link != nil {
		own = o.Link(from, to)
	}
	return Link{
		Latency:       cmp.Or(max(own.Latency, 0), max(o.Latency, 0), 500*time.Microsecond),
		Jitter:        cmp.Or(max(own.Jitter, 0), max(o.Jitter, 0), 100*time.Microsecond),
		BitsPerSecond: cmp.Or(max(own.BitsPerSecond, 0), max(o.BitsPerSecond, 0), 1e9),
	}
}

// Machine returns the machine of that name, and creates it on first use. Others reach it at "NAME:port".
// A panic on it that no Process.Exited is there to hear leaves RunFor or RunUntil as a panic.
func (w *World) Machine(name string) host.Machine {
	if w.named[name] == nil {
		w.named[name] = newMachine(w, name)
		w.machines = append(w.machines, w.named[name])
	}
	return w.named[name]
}

// Network returns the links between the machines.
func (w *World) Network() host.Network { return w.network }

// Now is the simulated time since the world began.
func (w *World) Now() time.Duration { return w.scheduler.Now() }

// After runs fn once d has passed, outside any node's turn.
func (w *World) After(d time.Duration, fn func()) {
	w.scheduler.At(sched.Later(w.Now(), d), sched.Func(fn))
}

// RunFor lets d pass.
func (w *World) RunFor(d time.Duration) { w.RunUntil(func() bool { return false }, d) }

// RunUntil runs until done, which it asks between any two steps, or until limit has passed from now.
// It reports whether done came true.
func (w *World) RunUntil(done func() bool, limit time.Duration) bool {
	deadline := sched.Later(w.Now(), limit)
	for !done() {
		if !w.scheduler.Step(deadline) {
			return done()
		}
	}
	return true
}

// TraceHash sums up every frame delivered and every event emitted so far, with its time and place.
func (w *World) TraceHash() string { return w.trace.String() }

// Reached names the rare paths that nodes have taken so far, in alphabetical order.
func (w *World) Reached() []string {
	var names []string
	for path := range w.reached {
		names = append(names, string(path))
	}
	slices.Sort(names)
	return names
}

// Steps is how many steps the world has taken: turns, arrivals of packets, and stretches of background jobs.
func (w *World) Steps() uint64 { return w.scheduler.Steps() }

// Close kills every node. That ends their background jobs, which the garbage collector would never free.
func (w *World) Close() {
	for _, m := range w.machines {
		m.Kill()
	}
}
