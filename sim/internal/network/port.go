package network

import (
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/sim/internal/sched"
)

const (
	firstEphemeralPort = 32768
	ephemeralPorts     = 28232
)

// Port is one machine's attachment to the network: the part of its kernel that speaks TCP.
type Port struct {
	// StrainedUntil is when the machine's requests stop being slow.
	StrainedUntil time.Duration

	network   *Network
	name      string
	listeners map[string]*listener
	conns     []*conn
	ephemeral int
	off       bool
	// boot counts from 1, and rises at each power loss. The kernel knows nothing of what an earlier boot sent.
	boot int
}

// Port returns a machine's attachment. A machine that nothing ever ran on refuses connections.
func (n *Network) Port(name string) *Port {
	p := n.ports[name]
	if p == nil {
		p = &Port{network: n, name: name, listeners: map[string]*listener{}, boot: 1}
		n.ports[name] = p
	}
	return p
}

// PowerOn makes the machine answer again.
func (p *Port) PowerOn() { p.off = false }

// PowerOff forgets every connection without a word, and answers nothing until PowerOn.
func (p *Port) PowerOff() {
	p.off = true
	p.boot++
	p.CloseAll()
}

// CloseAll closes the listeners and connections of a process that has ended.
func (p *Port) CloseAll() {
	clear(p.listeners)
	for len(p.conns) > 0 {
		c := p.conns[len(p.conns)-1]
		c.out.dropUnsent(p.off)
		c.shut(p.network.scheduler.Now())
	}
}

// ConnectionsTo counts the open connections whose far end has an address.
func (p *Port) ConnectionsTo(addr string) (count int) {
	for _, c := range p.conns {
		if c.remoteAddr == addr {
			count++
		}
	}
	return count
}

func (p *Port) nextEphemeral() string {
	p.ephemeral = (p.ephemeral + 1) % ephemeralPorts
	return strconv.Itoa(firstEphemeralPort + p.ephemeral)
}

func (p *Port) attach(c *conn, thread *sched.Thread) {
	c.thread, c.index = thread, len(p.conns)
	p.conns = append(p.conns, c)
}

func (p *Port) detach(c *conn) {
	last := len(p.conns) - 1
	p.conns[c.index] = p.conns[last]
	p.conns[c.index].index = c.index
	p.conns[last] = nil
	p.conns = p.conns[:last]
}

type listener struct {
	port          *Port
	number        string
	thread        *sched.Thread
	maxFrameBytes int
	accept        func(host.Conn) host.Receiver
}

func (l *listener) Addr() string { return net.JoinHostPort(l.port.name, l.number) }

func (l *listener) open() bool { return l.port.listeners[l.number] == l }

func (l *listener) Close() {
	if l.open() {
		delete(l.port.listeners, l.number)
	}
}

// Listen is host.Host's Listen for the node that runs on thread.
func (p *Port) Listen(
	thread *sched.Thread, addr string, maxFrameBytes int, accept func(host.Conn) host.Receiver,
) (host.Listener, error) {
	name, number, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, fmt.Errorf("listen: %w", err)
	}
	if name != "" && name != "0.0.0.0" && name != p.name {
		return nil, fmt.Errorf("listen on %s: this machine is %s", addr, p.name)
	}
	if number == "0" {
		number = p.nextEphemeral()
	}
	l := &listener{p, number, thread, maxFrameBytes, accept}
	if thread.Ended() {
		return l, nil
	}
	if p.listeners[number] != nil {
		return nil, fmt.Errorf("listen on %s: address already in use", addr)
	}
	p.listeners[number] = l
	return l, nil
}

// Dial is host.Host's Dial for the node that runs on thread.
func (p *Port) Dial(thread *sched.Thread, addr string, r host.DialReceiver) host.Conn {
	if thread.Ended() {
		return &conn{closed: true, remoteAddr: addr}
	}
	name, number, err := net.SplitHostPort(addr)
	if err != nil {
		name, number = p.name, addr // nobody listens there, so the dial is refused
	}
	far := p.network.Port(name)
	dialler := &conn{port: p, remoteAddr: addr, receiver: r, dialled: r}
	acceptor := &conn{port: far, remoteAddr: net.JoinHostPort(p.name, p.nextEphemeral()), number: number}
	dialler.peer, acceptor.peer = acceptor, dialler
	p.network.dials++
	dialler.out = pipe{from: dialler, number: p.network.dials, fromDialler: true, link: p.network.link(p.name, name)}
	acceptor.out = pipe{from: acceptor, number: p.network.dials, link: p.network.link(name, p.name)}
	p.attach(dialler, thread)
	dialler.out.send(packet{kind: connect}, thread.Now(), 0)
	return dialler
}
