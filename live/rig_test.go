package live

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"testing"

	"github.com/brokerlab/brokerlab/internal/host"
)

const testMaxFrameBytes = 32 << 20

// rig is a machine with a node on it that tests script turn by turn.
type rig struct {
	*Machine
	t      testing.TB
	host   host.Host
	exited chan error
}

func newRig(t testing.TB, options Options) *rig {
	r := &rig{Machine: NewMachine("test", options), t: t, exited: make(chan error, 1)}
	t.Cleanup(r.Close)
	r.boot()
	return r
}

func (r *rig) boot() {
	booted := make(chan host.Host)
	r.Start(host.Process{Boot: func(h host.Host) { booted <- h }, Exited: func(err error) { r.exited <- err }})
	r.host = <-booted
}

// turn runs fn as a turn, and waits for it.
func (r *rig) turn(fn func(h host.Host)) {
	done := make(chan struct{})
	r.Post(func() {
		defer close(done)
		fn(r.host)
	})
	<-done
}

// receiver turns functions into a host.DialReceiver.
type receiver struct {
	opened func()
	frame  func([]byte)
	closed func(error)
}

func (r receiver) Opened()                     { r.opened() }
func (r receiver) Prepare(frame []byte) func() { return func() { r.frame(frame) } }

func (r receiver) Closed(err error) {
	if r.closed != nil {
		r.closed(err)
	}
}

func (r *rig) listenOn(addr string, accept func(host.Conn) host.Receiver) string {
	var l host.Listener
	var err error
	r.turn(func(h host.Host) { l, err = h.Listen(addr, testMaxFrameBytes, accept) })
	check(r.t, err)
	return l.Addr()
}

// serve listens, and handles each frame in a turn.
func (r *rig) serve(handle func(host.Conn, []byte)) string {
	return r.listenOn("127.0.0.1:0", func(c host.Conn) host.Receiver {
		return receiver{frame: func(frame []byte) { handle(c, frame) }}
	})
}

func echo(c host.Conn, frame []byte) { c.Send(host.Part{Bytes: frame}) }

// create writes a file through the node's disk.
func (r *rig) create(path string, data []byte) host.File {
	file, err := r.host.Disk().Create(path)
	check(r.t, err)
	check(r.t, file.Append(data))
	return file
}

// peer is the far end of a connection, on a plain socket.
type peer struct {
	*net.TCPConn
	t testing.TB
}

func connect(t testing.TB, addr string) peer {
	conn, err := net.Dial("tcp", addr)
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return peer{conn.(*net.TCPConn), t}
}

func sized(size int, data []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(size)), data...)
}

func (p peer) write(data []byte) {
	p.t.Helper()
	_, err := p.Write(data)
	check(p.t, err)
}

func (p peer) send(frame []byte) { p.write(sized(len(frame), frame)) }

func (p peer) next() ([]byte, error) {
	var prefix [4]byte
	if _, err := io.ReadFull(p, prefix[:]); err != nil {
		return nil, err
	}
	frame := make([]byte, binary.BigEndian.Uint32(prefix[:]))
	_, err := io.ReadFull(p, frame)
	return frame, err
}

func (p peer) expect(want []byte) {
	p.t.Helper()
	got, err := p.next()
	check(p.t, err)
	if !bytes.Equal(got, want) {
		p.t.Fatalf("got %d bytes %.20q, want %d bytes %.20q", len(got), got, len(want), want)
	}
}

func (p peer) roundTrip(frame []byte) {
	p.t.Helper()
	p.send(frame)
	p.expect(frame)
}

func (p peer) expectEnd() {
	p.t.Helper()
	if frame, err := p.next(); err == nil {
		p.t.Fatalf("got a frame of %d bytes, want the end of the connection", len(frame))
	}
}

// pattern is bytes in which any shift shows.
func pattern(length int) []byte {
	data := make([]byte, length)
	for i := range data {
		data[i] = byte(i ^ i>>8 ^ i>>16)
	}
	return data
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
