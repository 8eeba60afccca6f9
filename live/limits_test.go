package live

import (
	"bytes"
	"errors"
	"io"
	"net"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
)

// moreThanSocketsHold is larger than the kernel's buffers at both ends of a loopback connection.
const moreThanSocketsHold = 24 << 20

func memoryInUse() (stats runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}

func TestABareClaimOfALargeFrameGetsASmallBuffer(t *testing.T) {
	frames := newFrameReader(newConn(nil, "", 1<<30), bytes.NewReader(sized(1<<30, []byte("little"))))
	before := memoryInUse().TotalAlloc
	if _, err := frames.next(); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatalf("got %v", err)
	}
	if allocated := memoryInUse().TotalAlloc - before; allocated > 1<<20 {
		t.Fatalf("allocated %d bytes", allocated)
	}
}

func TestIdleConnectionsAreCheap(t *testing.T) {
	const count = 400
	addr := newRig(t, Options{}).serve(echo)
	before := memoryInUse()
	for range count {
		connect(t, addr).roundTrip(pattern(100 << 10))
	}
	after := memoryInUse()
	each := (int64(after.HeapAlloc+after.StackInuse) - int64(before.HeapAlloc+before.StackInuse)) / count
	if t.Logf("%d bytes a connection", each); each > 24<<10 {
		t.Fail()
	}
}

func TestAPeerThatDoesNotReadIsNotRead(t *testing.T) {
	answer, handled := pattern(moreThanSocketsHold), make(chan struct{}, 3)
	r := newRig(t, Options{})
	p := connect(t, r.serve(func(c host.Conn, _ []byte) { handled <- struct{}{}; echo(c, answer) }))
	p.write(bytes.Repeat(sized(0, nil), 3))
	<-handled
	connect(t, r.serve(echo)).roundTrip(answer)
	if len(handled) > 0 {
		t.Fatal("a second request was handled while the first answer was unread")
	}
	for range 3 {
		p.expect(answer)
	}
}

func TestThePeerThatHasBeenBehindLongestIsGivenUp(t *testing.T) {
	answer, ended := pattern(moreThanSocketsHold), make(chan string, 2)
	r := newRig(t, Options{MaxUnsentBytes: 1 << 20})
	addr := r.listenOn("127.0.0.1:0", func(c host.Conn) host.Receiver {
		return receiver{frame: func([]byte) { echo(c, answer) }, closed: func(error) { ended <- c.RemoteAddr() }}
	})
	stalled, later := connect(t, addr), connect(t, addr)
	stalled.send(nil)
	for budget, charged := &r.host.(*node).unsent, false; !charged; runtime.Gosched() {
		budget.mu.Lock()
		charged = budget.usedBytes > 0
		budget.mu.Unlock()
	}
	later.send(nil)
	if got := <-ended; got != stalled.LocalAddr().String() {
		t.Fatalf("%s was given up", got)
	}
	later.expect(answer)
}

func TestAClosedConnectionDoesNotWaitForEverForItsPeer(t *testing.T) {
	r, closed := newRig(t, Options{StallTimeout: time.Millisecond}), make(chan *conn)
	p := connect(t, r.serve(func(c host.Conn, _ []byte) {
		echo(c, make([]byte, moreThanSocketsHold))
		c.Close()
		closed <- c.(*conn)
	}))
	p.send(nil)
	for c := <-closed; c.isBehind(); {
		<-c.wake
	}
	p.expectEnd()
}

func TestLargeFramesTakeTurnsWhenMemoryIsShort(t *testing.T) {
	addr := newRig(t, Options{MaxUnreadBytes: 200 << 10}).serve(echo)
	frame := pattern(1 << 20)
	var peers []peer
	var senders sync.WaitGroup
	for range 8 {
		p := connect(t, addr)
		peers = append(peers, p)
		senders.Go(func() { _, _ = p.Write(sized(len(frame), frame)) })
	}
	for _, p := range peers {
		p.expect(frame)
	}
	senders.Wait()
}

func TestAFrameThatStallsWhileMemoryIsShortLosesItsConnection(t *testing.T) {
	addr := newRig(t, Options{MaxUnreadBytes: 1, StallTimeout: time.Millisecond}).serve(echo)
	stalled := connect(t, addr)
	stalled.write(sized(1<<20, pattern(smallFrameBytes)))
	stalled.expectEnd()
	connect(t, addr).roundTrip(pattern(smallFrameBytes))
}

func TestConnectionsPastTheLimitAreReset(t *testing.T) {
	addr := newRig(t, Options{MaxConnections: 1}).serve(echo)
	first := connect(t, addr)
	first.roundTrip([]byte("in"))
	if second, err := net.Dial("tcp", addr); err == nil { // The reset may come before Dial returns.
		defer second.Close()
		peer{second.(*net.TCPConn), t}.expectEnd()
	}
	first.roundTrip([]byte("still in"))
}
