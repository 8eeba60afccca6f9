package network

import (
	"math/rand/v2"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"

	"github.com/brokerlab/brokerlab/sim/internal/sched"
)

// maxRetransmissions is Linux's tcp_retries2: a sender gives up after about 15 minutes.
const maxRetransmissions = 15

const sizePrefixBytes = 4

type packetKind uint8

const (
	connect packetKind = iota
	accepted
	refused
	frame
	reset
	// timedOut never travels: it is a kernel's word to its own node.
	timedOut
)

type packet struct {
	kind packetKind
	data []byte
}

type flight struct {
	packet
	boot                  int
	sent, leaves, arrives time.Duration
}

// pipe is one direction of a connection. Only its first packet is in the scheduler, which keeps them in order.
type pipe struct {
	from            *conn
	number          uint64 // of the connection
	fromDialler     bool
	link            *link
	flights         sched.Queue[flight]
	scheduled       bool
	retransmissions int
	// mutedUntil is when the far end reads again.
	mutedUntil time.Duration
	// servedUntil is when the far end is done with the last request. Its time over each is charged to the flight, which saves a step.
	servedUntil time.Duration
}

// requestTime draws a time with a long tail, as a server's threads and its collector give it: one request in 100 takes
// 20 times as long as the rest, and all do under strain. It uses whole numbers, so that a seed gives the same times on every processor.
func requestTime(mean time.Duration, strained bool, random *rand.Rand) time.Duration {
	const oneIn, slower = 100, 20
	usual := mean * oneIn / (oneIn - 1 + slower)
	if random.IntN(oneIn) == 0 || strained {
		usual *= slower
	}
	return usual/2 + time.Duration(random.Int64N(int64(usual)+1))
}

func (p *pipe) send(pk packet, at, hold time.Duration) {
	port := p.from.port
	leaves, arrives := port.network.transmit(p.link, at, sizePrefixBytes+len(pk.data))
	arrives = sched.Later(arrives, hold)
	if mean := port.network.config.RequestTime; mean > 0 && p.fromDialler && pk.kind == frame {
		arrives = sched.Later(max(arrives, p.servedUntil), requestTime(mean, arrives < p.from.peer.port.StrainedUntil, p.link.random))
		p.servedUntil = arrives
	}
	p.flights.Push(flight{pk, port.boot, at, leaves, arrives})
	p.scheduleFirst()
}

func (p *pipe) scheduleFirst() {
	if !p.scheduled && p.flights.Len() > 0 {
		p.schedule(p.flights.At(0).arrives)
	}
}

func (p *pipe) schedule(at time.Duration) {
	p.scheduled = true
	p.from.port.network.scheduler.At(at, p)
}

// dropUnsent forgets what a dying process had yet to send, because its turn was still waiting for a slow disk.
// A power loss also takes what was waiting for the wire.
func (p *pipe) dropUnsent(powerLost bool) {
	now := p.from.port.network.scheduler.Now()
	for p.flights.Len() > 0 {
		last := p.flights.At(p.flights.Len() - 1)
		if last.sent <= now && (!powerLost || last.leaves <= now) {
			return
		}
		p.flights.DropLast()
	}
}

// Run is the arrival of the first packet, or of its retransmission.
func (p *pipe) Run() {
	p.scheduled = false
	network, to := p.from.port.network, p.from.peer
	now := network.scheduler.Now()
	if p.retransmissions > 0 {
		p.dropForgotten()
	}
	switch {
	case p.flights.Len() == 0 || p.flights.At(0).arrives > now:
		p.scheduleFirst()
	case p.mutedUntil > now:
		p.schedule(p.mutedUntil)
	case p.link.cuts > 0 || to.port.off || p.link.losesPacket():
		p.retransmit(now)
	default:
		p.retransmissions = 0
		arrived := p.flights.Pop().packet
		p.scheduleFirst()
		network.trace.Add(now, p.link.traceID+uint32(arrived.kind), arrived.data)
		if see := network.config.OnFrame; see != nil && arrived.kind == frame {
			see(Frame{From: p.from.port.name, To: to.port.name, Conn: p.number, Request: p.fromDialler, Data: arrived.data})
		}
		to.arrive(arrived)
	}
}

// dropForgotten drops the packets that nobody is left to retransmit, since their machine lost power.
func (p *pipe) dropForgotten() {
	for p.flights.Len() > 0 && p.flights.At(0).boot != p.from.port.boot {
		p.flights.Pop()
		p.retransmissions = 0
	}
}

func (p *pipe) retransmit(now time.Duration) {
	if p.retransmissions == maxRetransmissions {
		p.flights, p.retransmissions = sched.Queue[flight]{}, 0
		p.from.giveUp()
		return
	}
	p.schedule(now + host.RetransmissionTimeout(p.retransmissions))
	p.retransmissions++
}
