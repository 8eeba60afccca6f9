package proxy_test

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/brokerlab/brokerlab/net/proxy"
	"github.com/brokerlab/brokerlab/net/tcp"
)

// patience only turns a hang into a failure.
const patience = 30 * time.Second

// rig is a proxy with one front, for the machine "server". The test plays both ends of every connection.
type rig struct {
	*proxy.Proxy
	t              *testing.T
	front, backend string
	listener       *net.TCPListener
	arrivals       func() <-chan arrival
	witness        func() (caller, served end)
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{t: t, backend: must(tcp.FreeAddrs(1))[0]}
	r.Proxy = proxy.New(func(clientID string) string {
		if strings.HasPrefix(clientID, "unknown") {
			return ""
		}
		return clientID
	})
	t.Cleanup(r.Close)
	r.startBackend()
	r.front = must(r.Front("server", "127.0.0.1:0", r.backend))
	r.witness = sync.OnceValues(func() (end, end) { return r.connect("witness") })
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) startBackend() {
	l := must(net.Listen("tcp", r.backend)).(*net.TCPListener)
	r.t.Cleanup(func() { _ = l.Close() })
	_ = l.SetDeadline(time.Now().Add(patience))
	r.listener, r.arrivals = l, sync.OnceValue(func() <-chan arrival { return firstFrames(l) })
}

func (r *rig) own(conn net.Conn, name string) end {
	r.t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	return end{conn.(*net.TCPConn), r.t, name}
}

func (r *rig) dial(name string) end { return r.own(must(net.Dial("tcp", r.front)), name) }

// accept returns the backend's next connection that brings a frame, which must be a given one.
func (r *rig) accept(name string, number int32) end {
	r.t.Helper()
	select {
	case first := <-r.arrivals():
		served := r.own(first.conn, name)
		served.check(first.frame, number)
		return served
	case <-time.After(patience):
		r.t.Fatalf("nothing of %s reached the backend", name)
		return end{}
	}
}

type arrival struct {
	conn  net.Conn
	frame []byte
}

// firstFrames passes over probes, and connections whose bytes the proxy holds back.
func firstFrames(l net.Listener) <-chan arrival {
	arrivals := make(chan arrival, 16)
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			go func() {
				if frame, err := (end{TCPConn: conn.(*net.TCPConn)}).read(); err == nil {
					arrivals <- arrival{conn, frame}
				} else {
					_ = conn.Close()
				}
			}()
		}
	}()
	return arrivals
}

func (r *rig) connect(name string) (caller, served end) {
	r.t.Helper()
	caller = r.dial(name)
	caller.send(0)
	return caller, r.accept(name, 0)
}

// settle makes round trips on a sound link, which gives whatever is wrongly on its way the time to arrive.
func (r *rig) settle() {
	r.t.Helper()
	caller, served := r.witness()
	for i := range int32(50) {
		caller.send(i)
		served.expect(i)
		served.send(i)
		caller.expect(i)
	}
}

func (r *rig) expectSilence(e end) {
	r.t.Helper()
	r.settle()
	if e.readable() {
		r.t.Fatalf("something arrived on the connection of %s", e.name)
	}
}

// end is one end of a connection. Frames in both directions look like requests, and are told apart by number.
type end struct {
	*net.TCPConn
	t    *testing.T
	name string
}

func frame(clientID string, number int32, body []byte) []byte {
	data := append(kbin.AppendString(kbin.AppendInt32(make([]byte, 8), number), clientID), body...)
	binary.BigEndian.PutUint32(data, uint32(len(data)-4))
	return data
}

func numberOf(frame []byte) int32 { return int32(binary.BigEndian.Uint32(frame[4:])) }

func (e end) send(number int32) { must(e.Write(frame(e.name, number, nil))) }

func (e end) read() ([]byte, error) {
	var size uint32
	if err := binary.Read(e, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	_, err := io.ReadFull(e, data)
	return data, err
}

func (e end) check(got []byte, number int32) {
	e.t.Helper()
	if want := frame(e.name, number, nil)[4:]; string(got) != string(want) {
		e.t.Fatalf("got frame %q, want %q", got, want)
	}
}

func (e end) expect(number int32) {
	e.t.Helper()
	got, err := e.read()
	if err != nil {
		e.t.Fatalf("want frame %d of %s: %v", number, e.name, err)
	}
	e.check(got, number)
}

func (e end) expectEnd() {
	e.t.Helper()
	if got, err := e.read(); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		e.t.Fatalf("want the end of the connection of %s, got %q, %v", e.name, got, err)
	}
}

// readable reports, without waiting, whether bytes or an end have arrived.
func (e end) readable() (ready bool) {
	_ = must(e.SyscallConn()).Control(func(fd uintptr) {
		_, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
		ready = !errors.Is(err, syscall.EAGAIN)
	})
	return ready
}
