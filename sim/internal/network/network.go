// Package network simulates TCP between named machines, at the level of frames.
//
// It has no flow control: a connection queues whatever its sender sends, and the sender's own limits bound that.
package network

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/sim/internal/sched"
)

const (
	loopbackLatency = 20 * time.Microsecond
	// packetBytes is what TCP carries in one Ethernet frame.
	packetBytes = 1448
)

// Config describes the links between machines.
type Config struct {
	Seed uint64
	// Link is asked once for each direction between two machines.
	Link        func(from, to string) Link
	RequestTime time.Duration
	OnFrame     func(Frame)
}

// Link is what one direction between two machines is like. Every field must be positive.
type Link struct {
	Latency, Jitter time.Duration
	BitsPerSecond   int64
}

// Frame is what Config.OnFrame sees of an arrival.
type Frame struct {
	From, To string
	Conn     uint64
	Request  bool
	Data     []byte
}

// Network is all the links of one world. It implements host.Network.
type Network struct {
	config        Config
	scheduler     *sched.Scheduler
	trace         *sched.Trace
	ports         map[string]*Port
	links         map[[2]string]*link
	interceptions []*interception
	dials         uint64
}

// New returns a network that adds each frame it delivers to the trace.
func New(s *sched.Scheduler, trace *sched.Trace, config Config) *Network {
	return &Network{config: config, scheduler: s, trace: trace, ports: map[string]*Port{}, links: map[[2]string]*link{}}
}

// link is one direction between two machines.
type link struct {
	Link
	traceID   uint32
	loopback  bool
	random    *rand.Rand
	cuts      int
	delay     time.Duration
	busyUntil time.Duration
	// lostPerMillion is whole, so that undoing a loss leaves none.
	lostPerMillion int64
}

func (n *Network) link(from, to string) *link {
	key := [2]string{from, to}
	l := n.links[key]
	if l == nil {
		name := "link " + from + " " + to
		l = &link{Link: n.config.Link(from, to), traceID: sched.Checksum([]byte(name)), loopback: from == to, random: sched.Stream(n.config.Seed, name)}
		n.links[key] = l
	}
	return l
}

// transmit books a link for a packet, and returns when its last byte leaves and when it arrives.
func (n *Network) transmit(l *link, at time.Duration, sizeBytes int) (leaves, arrives time.Duration) {
	if l.loopback {
		return at, sched.Later(at+loopbackLatency, l.delay)
	}
	l.busyUntil = max(l.busyUntil, at) + time.Duration(int64(sizeBytes)*8*int64(time.Second)/l.BitsPerSecond)
	// A packet that others follow is missed at once, and costs a round trip. Only the last waits for a timeout.
	for packets := sizeBytes / packetBytes; packets > 0 && l.lostPerMillion > 0; packets-- {
		if l.losesPacket() {
			l.busyUntil += 2 * l.Latency
		}
	}
	jitter := time.Duration(l.random.Int64N(int64(l.Jitter)))
	return l.busyUntil, sched.Later(l.busyUntil+l.Latency+jitter, l.delay)
}

// Cut implements host.Network.
func (n *Network) Cut(from, to string) (undo func()) {
	l := n.link(from, to)
	l.cuts++
	return once(func() { l.cuts-- })
}

// Delay implements host.Network.
func (n *Network) Delay(from, to string, by time.Duration) (undo func()) {
	l := n.link(from, to)
	l.delay += by
	return once(func() { l.delay -= by })
}

// Lose implements host.Network.
func (n *Network) Lose(from, to string, share float64) (undo func()) {
	l, lost := n.link(from, to), int64(math.Ceil(share*1e6))
	l.lostPerMillion += lost
	return once(func() { l.lostPerMillion -= lost })
}

func (l *link) losesPacket() bool {
	return l.lostPerMillion > 0 && l.random.Int64N(1e6) < l.lostPerMillion
}

func once(fn func()) func() {
	done := false
	return func() {
		if !done {
			done = true
			fn()
		}
	}
}

type interception struct {
	host.Interception
	fired  int
	undone bool
}

func (i *interception) spent() bool { return i.undone || i.Count > 0 && i.fired == i.Count }

// Intercept implements host.Network. Undoing it leaves alone the requests that it has already picked.
func (n *Network) Intercept(rule host.Interception) (undo func()) {
	added := &interception{Interception: rule}
	n.interceptions = append(n.interceptions, added)
	return func() { added.undone = true }
}

// intercept applies the interceptions to a request, and returns what to send and how long to hold it.
func (n *Network) intercept(dialler *conn, request []byte) (sent []byte, hold time.Duration) {
	from, to, sent := dialler.port.name, dialler.peer.port.name, request
	for _, rule := range n.interceptions {
		if rule.spent() || !rule.Matches(from, to, request) {
			continue
		}
		rule.fired++
		t := rule.Treat(from, to, slices.Clone(request)) // Whoever gets a frame may change it.
		if hold += t.Hold; t.Substitute != nil {
			sent = t.Substitute
		}
		dialler.peer.awaited.Add(t)
	}
	n.interceptions = slices.DeleteFunc(n.interceptions, (*interception).spent)
	return sent, hold
}
