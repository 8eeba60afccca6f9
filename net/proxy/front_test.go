package proxy_test

import (
	"errors"
	"io"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/internal/ports"
	"github.com/brokerlab/brokerlab/net/tcp"
)

func expectRefusal(t *testing.T, addr string) {
	t.Helper()
	if _, err := net.Dial("tcp", addr); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Fatalf("want a refusal, got %v", err)
	}
}

func TestFrontRefusesWhileItsBackendIsDown(t *testing.T) {
	r := newRig(t)
	caller, served := r.connect("a")
	_ = r.listener.Close()
	_ = served.Close()
	caller.expectEnd()
	expectRefusal(t, r.front)

	r.startBackend()
	conn, err := net.Dial("tcp", r.front)
	for deadline := time.Now().Add(patience); err != nil && time.Now().Before(deadline); {
		conn, err = net.Dial("tcp", r.front)
	}
	r.own(must(conn, err), "a").send(1)
	r.accept("a", 1)
}

func TestFirstCallerFindsOutThatAnIdleBackendDied(t *testing.T) {
	r := newRig(t)
	_ = r.listener.Close()
	if conn, err := net.Dial("tcp", r.front); err == nil { // or else the reset has come already
		r.own(conn, "a").expectEnd()
	}
	expectRefusal(t, r.front)
}

func TestFrontRefusesBeforeItsBackendStarts(t *testing.T) {
	r := newRig(t)
	expectRefusal(t, must(r.Front("late", "127.0.0.1:0", must(tcp.FreeAddrs(1))[0])))
}

func TestAnotherProtocolReachesTheBackendAtOnce(t *testing.T) {
	const request = "GET / HTTP/1.0\r\n\r\n"
	r := newRig(t)
	must(r.dial("a").Write([]byte(request)))
	got := make([]byte, len(request))
	for err := io.EOF; errors.Is(err, io.EOF); {
		_, err = io.ReadFull(r.own(must(r.listener.Accept()), "a"), got)
	}
	if string(got) != request {
		t.Errorf("got %q", got)
	}
}

func TestFrontNamesWhatIsWrong(t *testing.T) {
	r := newRig(t)
	if _, err := r.Front("b", r.front, r.backend); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("a taken address gave %v", err)
	}
	if _, err := r.Front("b", "127.0.0.1:0", "127.0.0.1"); err == nil || !strings.Contains(err.Error(), "backend of b") {
		t.Errorf("a backend with no port gave %v", err)
	}
}

func TestCloseEndsStalledConnectionsAndFreesTheAddress(t *testing.T) {
	r := newRig(t)
	caller, served := r.connect("a")
	r.Cut("a", "server")
	r.Delay("server", "a", time.Hour)
	caller.send(1)
	served.send(2)
	stalled, mute := r.dial("a"), r.dial("b")
	stalled.send(3)
	r.settle()
	r.Close()
	for _, e := range []end{caller, served, stalled, mute} {
		e.expectEnd()
	}
	_ = must(net.Listen("tcp", r.front)).Close()
	if _, err := r.Front("b", "127.0.0.1:0", r.backend); !errors.Is(err, net.ErrClosed) {
		t.Errorf("a front of a closed proxy gave %v", err)
	}
}

func TestARelayRefusesAtOnceWhenToldAndPassesOnAReset(t *testing.T) {
	r := newRig(t)
	addr, release, err := ports.Hold("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	for range 2 {
		backend := must(ports.Listen("127.0.0.1:0"))
		stop := must(r.Relay("b", addr, backend.Addr().String()))
		caller := r.own(must(net.Dial("tcp", addr.String())), "a")
		caller.send(1)
		served := must(backend.AcceptTCP())
		r.own(served, "a").expect(1)

		stop()
		expectRefusal(t, addr.String())
		if err := errors.Join(backend.Close(), served.SetLinger(0), served.Close()); err != nil {
			t.Fatal(err)
		}
		if _, err := caller.read(); !errors.Is(err, syscall.ECONNRESET) {
			t.Fatalf("the caller read %v", err)
		}
	}
}
