package wire_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
	"github.com/brokerlab/brokerlab/sim"
)

const addr, timeout = "server:9092", 10 * time.Second

// pair is a simulated server and the machine of its clients.
type pair struct {
	t              *testing.T
	world          *sim.World
	server, client host.Host
	listener       *wire.Server
	warnings       []string
	recycled       int
}

func serve(t *testing.T, service wire.Service) *pair {
	p := &pair{t: t, world: sim.NewWorld(sim.Options{Seed: 1})}
	t.Cleanup(p.world.Close)
	p.world.Machine("client").Start(host.Process{Boot: func(h host.Host) { p.client = h }})
	p.world.Machine("server").Start(host.Process{
		Boot: func(h host.Host) {
			var err error
			p.server = h
			if p.listener, err = wire.Serve(recyclingHost{h, p}, ":9092", service); err != nil {
				t.Error(err)
			}
		},
		Events: func(e event.Event) {
			if warning, ok := e.(event.Warning); ok {
				p.warnings = append(p.warnings, warning.Text)
			}
		},
	})
	p.world.RunFor(time.Second)
	return p
}

// recyclingHost spoils each frame that it is given back, as a live host does when it reads the next one into it.
type recyclingHost struct {
	host.Host
	pair *pair
}

type recyclingConn struct {
	host.Conn
	pair *pair
}

func (h recyclingHost) Listen(addr string, maxBytes int, accept func(host.Conn) host.Receiver) (host.Listener, error) {
	return h.Host.Listen(addr, maxBytes, func(conn host.Conn) host.Receiver { return accept(recyclingConn{conn, h.pair}) })
}

func (c recyclingConn) Recycle(frame []byte) {
	clear(frame)
	c.pair.recycled++
}

func (p *pair) dial() *wire.Client { return wire.NewClient(p.client, addr, "test") }

type outcome struct {
	resp kmsg.Response
	err  error
	came bool
}

// send gives a request a second to be answered.
func (p *pair) send(client *wire.Client, req kmsg.Request) *outcome {
	o := &outcome{}
	p.world.Machine("client").Post(func() {
		client.Do(req, timeout, func(resp kmsg.Response, err error) { *o = outcome{resp, err, true} })
	})
	p.world.RunFor(time.Second)
	return o
}

func (p *pair) onServer(fn func()) {
	p.world.Machine("server").Post(fn)
	p.world.RunFor(time.Second)
}

func ask[R kmsg.Response](p *pair, client *wire.Client, req kmsg.Request) R {
	p.t.Helper()
	o := p.send(client, req)
	if !o.came || o.err != nil {
		p.t.Fatalf("%s got no answer: %v", kmsg.NameForKey(req.Key()), o.err)
	}
	return o.resp.(R)
}

func require[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func answerMetadata(call *wire.Call, _ *kmsg.MetadataRequest) { call.Reply(&kmsg.MetadataResponse{}) }

// holding keeps each Heartbeat for the test to end.
func holding(calls *[]*wire.Call) wire.Route {
	return wire.Handle(0, 4, func(call *wire.Call, _ *kmsg.HeartbeatRequest) { *calls = append(*calls, call) })
}
