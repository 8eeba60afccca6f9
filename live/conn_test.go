package live

import (
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/brokerlab/brokerlab/internal/host"
)

func TestFramesOfEverySizeComeBackWhole(t *testing.T) {
	p := connect(t, newRig(t, Options{}).serve(echo))
	for _, size := range []int{0, 1, readAheadBytes - 4, readAheadBytes, smallFrameBytes + 1, 20 << 20, 3} {
		p.roundTrip(pattern(size))
	}
}

func TestAFrameMayHaveMorePartsThanOneSystemCallTakes(t *testing.T) {
	p := connect(t, newRig(t, Options{}).serve(func(c host.Conn, frame []byte) {
		parts := []host.Part{{}}
		for piece := range slices.Chunk(frame, 3) {
			parts = append(parts, host.Part{Bytes: piece})
		}
		c.Send(parts...)
	}))
	p.roundTrip(pattern(10_000))
}

func TestQueuedRangesOutliveTheirFileAndTheConnectionsClose(t *testing.T) {
	r, dir, data := newRig(t, Options{MaxOpenFiles: 1}), t.TempDir(), pattern(24<<20)
	first, second := r.create(dir+"/first", data), r.create(dir+"/second", []byte("second"))
	queued := make(chan struct{})
	p := connect(t, r.serve(func(c host.Conn, _ []byte) {
		c.Send(host.Part{Bytes: []byte("<")}, host.Part{Range: host.Range{File: first, Offset: 5, Length: len(data) - 7}},
			host.Part{Range: host.Range{File: second, Length: 3}}, host.Part{Bytes: []byte(">")})
		c.Close()
		first.Close()
		second.Close()
		close(queued)
	}))
	p.send(nil)
	<-queued
	check(t, r.Disk().Remove(dir))

	p.expect(slices.Concat([]byte("<"), data[5:len(data)-2], []byte("sec>")))
	if _, err := p.next(); !errors.Is(err, io.EOF) {
		t.Fatalf("got %v, want an orderly end", err)
	}
}

func TestARangePastTheEndOfACutFileEndsTheConnection(t *testing.T) {
	r := newRig(t, Options{})
	file := r.create(t.TempDir()+"/log", pattern(100))
	check(t, file.Truncate(10))
	p := connect(t, r.serve(func(c host.Conn, _ []byte) { c.Send(host.Part{Range: host.Range{File: file, Length: 100}}) }))
	p.send(nil)
	p.expectEnd()
}

func TestAnOversizedFrameClosesOnlyItsConnection(t *testing.T) {
	closed := make(chan error, 3)
	addr := newRig(t, Options{}).listenOn("127.0.0.1:0", func(c host.Conn) host.Receiver {
		return receiver{frame: func(frame []byte) { echo(c, frame) }, closed: func(err error) { closed <- err }}
	})
	bystander := connect(t, addr)
	for _, size := range []int{testMaxFrameBytes + 1, -1} {
		p := connect(t, addr)
		p.write(sized(size, nil))
		p.expectEnd()
		if err := <-closed; !errors.Is(err, host.ErrFrameTooLarge) {
			t.Fatalf("a size of %d closed with %v", size, err)
		}
	}
	bystander.roundTrip([]byte("still here"))
}

type touchyReceiver struct{ receiver }

func (r touchyReceiver) Prepare(frame []byte) func() { return r.receiver.Prepare(frame[1:]) }

func TestAPanicInPrepareClosesOnlyItsConnection(t *testing.T) {
	addr := newRig(t, Options{}).listenOn("127.0.0.1:0", func(c host.Conn) host.Receiver {
		return touchyReceiver{receiver{frame: func(frame []byte) { echo(c, frame) }}}
	})
	p, bystander := connect(t, addr), connect(t, addr)
	p.send(nil)
	p.expectEnd()
	bystander.send([]byte("xyz"))
	bystander.expect([]byte("yz"))
}

func TestHoldKeepsBackFramesAndTheCloseUntilResume(t *testing.T) {
	r, heard := newRig(t, Options{}), make(chan string, 4)
	var held host.Conn
	p := connect(t, r.listenOn("127.0.0.1:0", func(c host.Conn) host.Receiver {
		held = c
		return receiver{
			frame:  func(frame []byte) { c.Hold(); heard <- string(frame) },
			closed: func(error) { heard <- "closed" },
		}
	}))
	p.write(slices.Concat(sized(1, []byte("a")), sized(1, []byte("b"))))
	check(t, p.CloseWrite())
	for _, want := range []string{"a", "b", "closed"} {
		if got := <-heard; got != want {
			t.Fatalf("heard %q, want %q", got, want)
		}
		r.turn(func(host.Host) {
			if len(heard) > 0 {
				t.Errorf("the connection was heard from while held after %q", want)
			}
			held.Resume()
		})
	}
}

func TestFramesSentBeforeADialOpensFollowOpened(t *testing.T) {
	server, client, heard := newRig(t, Options{}), newRig(t, Options{}), make(chan string, 3)
	addr := server.serve(func(c host.Conn, frame []byte) { echo(c, frame); c.Close() })
	client.turn(func(h host.Host) {
		h.Dial(addr, receiver{
			opened: func() { heard <- "opened" },
			frame:  func(frame []byte) { heard <- string(frame) },
			closed: func(err error) { heard <- err.Error() },
		}).Send(host.Part{Bytes: []byte("early")})
	})
	got, want := []string{<-heard, <-heard, <-heard}, []string{"opened", "early", host.ErrReset.Error() + " (EOF)"}
	if !slices.Equal(got, want) {
		t.Fatalf("heard %q, want %q", got, want)
	}
}

func TestADialThatIsClosedBeforeItOpensSendsNothing(t *testing.T) {
	server, client, heard := newRig(t, Options{}), newRig(t, Options{}), make(chan string, 2)
	addr := server.serve(func(_ host.Conn, frame []byte) { heard <- string(frame) })
	client.turn(func(h host.Host) {
		abandoned := h.Dial(addr, receiver{opened: func() { t.Error("a closed connection opened") }})
		abandoned.Send(host.Part{Bytes: []byte("abandoned")})
		abandoned.Close()
		h.Dial(addr, receiver{opened: func() {}}).Send(host.Part{Bytes: []byte("kept")})
	})
	first := <-heard
	client.Close()
	server.Close()
	if first != "kept" || len(heard) > 0 {
		t.Fatalf("the server heard %q and %d more", first, len(heard))
	}
}

func TestADialToAClosedListenerIsRefused(t *testing.T) {
	r, closed := newRig(t, Options{}), make(chan error, 1)
	r.turn(func(h host.Host) {
		l, err := h.Listen("127.0.0.1:0", 1, nil)
		if err != nil {
			closed <- err
			return
		}
		l.Close()
		h.Dial(l.Addr(), receiver{closed: func(err error) { closed <- err }})
	})
	if err := <-closed; !errors.Is(err, host.ErrRefused) {
		t.Fatalf("got %v", err)
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	p, request := connect(b, newRig(b, Options{}).serve(echo)), sized(100, pattern(100))
	b.ReportAllocs()
	for b.Loop() {
		p.write(request)
		_, err := io.ReadFull(p, request)
		check(b, err)
	}
}

func BenchmarkSendRange(b *testing.B) {
	const length = 1 << 20
	r := newRig(b, Options{})
	file := r.create(b.TempDir()+"/log", pattern(length))
	p := connect(b, r.serve(func(c host.Conn, _ []byte) { c.Send(host.Part{Range: host.Range{File: file, Length: length}}) }))
	answer := make([]byte, 4+length)
	b.SetBytes(length)
	for b.Loop() {
		p.send(nil)
		_, err := io.ReadFull(p, answer)
		check(b, err)
	}
}
