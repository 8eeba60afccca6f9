package proxy

import (
	"context"
	"net"
	"regexp"
	"strconv"

	"github.com/brokerlab/brokerlab/net/wire"

	"github.com/brokerlab/brokerlab/net/tcp"
	"github.com/brokerlab/brokerlab/net/transport"
)

// Identify names the machine that calls, from the client id in a connection's first request. It returns "" if it
// cannot. It is called from many goroutines.
type Identify func(clientID string) (machine string)

var nodeClientID = regexp.MustCompile(
	`^(?:(\d+)|(?:broker|voter)-(\d+)-[a-z].*|` +
		`(?:raft|AddPartitionsManager|Persister|ShareGroupDLQManager|NetworkPartitionMetadataClient)-client-(\d+))$`)

// NodeID returns the node.id in a client id that a node of Apache Kafka or of brokerlab uses towards other nodes.
func NodeID(clientID string) (id int32, ok bool) {
	match := nodeClientID.FindStringSubmatch(clientID)
	if match == nil {
		return 0, false
	}
	number, err := strconv.ParseInt(match[1]+match[2]+match[3], 10, 32)
	return int32(number), err == nil
}

func (p *Proxy) nameCaller(request []byte) string {
	clientID := wire.ClientIDOf(request)
	if machine := p.identify(clientID); machine != "" {
		return machine
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.unknownCallers) < maxUnknownCallers {
		p.unknownCallers[clientID] = true
	}
	return Stranger
}

// Transport is TCP for a machine in this process. The fronts know its connections whatever their client ids, and its
// dials wait for as long as a link is cut.
func (p *Proxy) Transport(machine string) transport.Transport {
	return namedTransport{proxy: p, machine: machine}
}

type namedTransport struct {
	tcp.Transport
	proxy   *Proxy
	machine string
}

func (t namedTransport) Dial(ctx context.Context, addr string) (transport.Stream, error) {
	f := t.proxy.frontAt(addr)
	if f == nil {
		return t.Transport.Dial(ctx, addr)
	}
	conn, err := f.dialAs(ctx, t.machine)
	if err != nil {
		return nil, err
	}
	return t.Adopt(conn)
}

// frontAt is nil if no front has the address.
func (p *Proxy) frontAt(addr string) *front {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.fronts[addr]
}

func (f *front) dialAs(ctx context.Context, machine string) (*net.TCPConn, error) {
	if out := (link{machine, f.machine}); !f.proxy.cross(ctx, out, out.back()) {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: f.addr, Err: context.Cause(ctx)}
	}
	conn, err := dial(ctx, f.addr.String())
	if err == nil {
		f.introduce(conn.LocalAddr().String(), machine)
	}
	return conn, err
}
