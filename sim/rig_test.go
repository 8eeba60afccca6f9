package sim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/sim"
)

const ms = time.Millisecond

// rig is a world with a latency of exactly 1 ms, and a transcript of what its nodes saw.
type rig struct {
	*sim.World
	t     *testing.T
	lines []string
}

func newRig(t *testing.T, options sim.Options) *rig {
	options.Latency, options.Jitter = ms, 1
	r := &rig{World: sim.NewWorld(options), t: t}
	t.Cleanup(r.Close)
	return r
}

func (r *rig) note(format string, args ...any) {
	r.lines = append(r.lines, fmt.Sprintf("%dms ", r.Now().Milliseconds())+fmt.Sprintf(format, args...))
}

// expect lets d pass, and compares what was noted since the last call.
func (r *rig) expect(d time.Duration, want ...string) {
	r.t.Helper()
	r.RunFor(d)
	if !slices.Equal(r.lines, want) {
		r.t.Fatalf("got:\n  %s\nwant:\n  %s", strings.Join(r.lines, "\n  "), strings.Join(want, "\n  "))
	}
	r.lines = nil
}

func (r *rig) boot(name string, boot func(host.Host)) {
	r.Machine(name).Start(host.Process{Boot: boot, Exited: func(err error) { r.note("%s exited: %v", name, err) }})
}

// end is a receiver that notes what it hears.
type end struct {
	rig   *rig
	name  string
	conn  host.Conn
	echos bool
}

func (e *end) Opened()          { e.rig.note("%s opened", e.name) }
func (e *end) Closed(err error) { e.rig.note("%s: %v", e.name, err) }
func (e *end) Prepare(frame []byte) func() {
	return func() {
		e.rig.note("%s got %.12s", e.name, frame)
		if e.echos {
			e.send("re:" + string(frame))
		}
	}
}

func (e *end) send(frames ...string) {
	for _, frame := range frames {
		e.conn.Send(host.Part{Bytes: []byte(frame)})
	}
}

// serve starts an echo server, and returns the end of its latest connection.
func (r *rig) serve() *end {
	server := &end{rig: r, name: "server", echos: true}
	r.boot("server", func(h host.Host) {
		_, err := h.Listen(":1", 1<<20, func(c host.Conn) host.Receiver {
			server.conn = c
			return server
		})
		must(r.t, err)
	})
	return server
}

// dial starts a client that sends frames without waiting for its connection to open.
func (r *rig) dial(frames ...string) *end {
	client := &end{rig: r, name: "client"}
	r.boot("client", func(h host.Host) {
		client.conn = h.Dial("server:1", client)
		client.send(frames...)
	})
	return client
}

// connected returns a rig at 10 ms, with an open connection.
func connected(t *testing.T, options sim.Options) (r *rig, client, server *end) {
	r = newRig(t, options)
	server, client = r.serve(), r.dial()
	r.expect(10*ms, "2ms client opened")
	return r, client, server
}

func (r *rig) say(e *end, frames ...string) { r.Machine(e.name).Post(func() { e.send(frames...) }) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
