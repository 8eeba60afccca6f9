package live

import (
	"errors"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
)

func openDescriptors(t *testing.T) int {
	folder, err := os.Open("/dev/fd")
	check(t, err)
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	check(t, err)
	return len(names)
}

func TestTimersFireInOrderAndNeverInsideTheirCall(t *testing.T) {
	r, done := newRig(t, Options{}), make(chan struct{})
	var order []string
	note := func(name string) func() { return func() { order = append(order, name) } }
	r.turn(func(h host.Host) {
		h.After(never, note("never"))
		h.After(0, note("first"))
		h.After(0, note("stopped")).Stop()
		h.After(0, note("second"))
		h.After(time.Millisecond, func() { h.After(0, func() { h.After(0, func() { close(done) }) }) })
		note("call")()
	})
	<-done
	if want := []string{"call", "first", "second"}; !slices.Equal(order, want) {
		t.Fatalf("got %q, want %q", order, want)
	}
}

func TestJobsRunBesideTurnsAndAllFinish(t *testing.T) {
	r, release, finished := newRig(t, Options{}), make(chan struct{}), make(chan struct{})
	left := 3 * maxWorkers
	r.turn(func(h host.Host) {
		for range left {
			h.Background(func() { <-release }, func() {
				if left--; left == 0 {
					close(finished)
				}
			})
		}
	})
	r.turn(func(host.Host) { close(release) })
	<-finished
}

func TestAnUrgentJobPassesThoseThatWait(t *testing.T) {
	r, release, finished := newRig(t, Options{}), make(chan struct{}), make(chan struct{})
	defer close(release)
	r.turn(func(h host.Host) {
		for range 2 * maxWorkers {
			h.Background(func() { <-release }, nil)
		}
		h.Urgently(func() {}, func() { close(finished) })
	})
	<-finished
}

func TestAPanicEndsTheNodeAndIsReported(t *testing.T) {
	r := newRig(t, Options{})
	for _, cause := range []func(){
		func() { panic("oops") },
		func() { r.host.After(0, func() { panic("oops") }) },
		func() { r.host.Background(func() { panic("oops") }, func() {}) },
	} {
		r.Post(cause)
		failure, ok := errors.AsType[*host.PanicError](<-r.exited)
		if !ok || failure.Message != "oops" || !strings.Contains(failure.Stack, "machine_test.go") {
			t.Fatalf("got %+v", failure)
		}
		r.boot()
	}
}

func TestExitSendsWhatCameBeforeItAndNothingAfter(t *testing.T) {
	r, path := newRig(t, Options{}), t.TempDir()+"/log"
	file := r.create(path, []byte("before"))
	p := connect(t, r.serve(func(c host.Conn, _ []byte) {
		echo(c, []byte("before"))
		r.host.Exit(nil)
		echo(c, []byte("after"))
		_ = file.Append([]byte("after"))
		_ = r.host.Disk().Remove(path)
		r.host.After(0, func() { t.Error("a dead node got a turn") })
	}))
	p.send(nil)
	check(t, <-r.exited)
	p.expect([]byte("before"))
	p.expectEnd()
	expectFile(t, path, "before")
}

func TestANodeCanBeKilledFromItsOwnEvent(t *testing.T) {
	m, done, events := NewMachine("test", Options{}), make(chan struct{}), 0
	m.Start(host.Process{
		Boot: func(h host.Host) {
			h.Emit(event.Warning{})
			h.Emit(event.Warning{})
			close(done)
		},
		Events: func(event.Event) { events++; m.Kill() },
		Exited: func(error) { t.Error("a kill was reported as an exit") },
	})
	<-done
	if m.Close(); events != 1 {
		t.Fatalf("got %d events", events)
	}
}

func TestKillFreesPortsAndDescriptorsAndKeepsUnsyncedBytes(t *testing.T) {
	r, path := newRig(t, Options{}), t.TempDir()+"/log"
	r.create(path, nil).Close() // The runtime opens its poller on first use.
	before := openDescriptors(t)
	file := r.create(path, pattern(moreThanSocketsHold))
	addr := r.serve(func(c host.Conn, _ []byte) {
		c.Send(host.Part{Range: host.Range{File: file, Length: moreThanSocketsHold}})
		c.Hold()
	})
	p := connect(t, addr)
	p.send(nil)
	_, err := p.Read(make([]byte, 4))
	check(t, err)

	r.Pause()
	r.Kill()
	r.boot()
	r.listenOn(addr, nil)
	r.Close()
	check(t, p.Close())
	if after := openDescriptors(t); after != before {
		t.Fatalf("%d descriptors are open, and %d were before", after, before)
	}
	expectFile(t, path, string(pattern(moreThanSocketsHold)))
}

func TestAPausedNodeAcceptsBytesAndAnswersOnResume(t *testing.T) {
	r := newRig(t, Options{})
	var paused atomic.Bool
	addr := r.serve(func(c host.Conn, frame []byte) {
		if paused.Load() {
			t.Error("a paused node got a turn")
		}
		echo(c, frame)
	})
	r.Pause()
	paused.Store(true)
	p := connect(t, addr)
	p.send([]byte("hello"))
	connect(t, newRig(t, Options{}).serve(echo)).roundTrip(pattern(1 << 20))
	paused.Store(false)
	r.Resume()
	p.expect([]byte("hello"))
}

func TestAPowerLossIsSilentUntilTheNextStart(t *testing.T) {
	r := newRig(t, Options{})
	p := connect(t, r.serve(echo))
	p.roundTrip([]byte("alive"))
	r.PowerLoss()
	p.send([]byte("anyone?"))
	r.boot()
	if _, err := p.next(); !errors.Is(err, syscall.ECONNRESET) {
		t.Fatalf("got %v, want a reset", err)
	}
}

func TestAClockJumpMovesWallTimeOnly(t *testing.T) {
	r := newRig(t, Options{})
	r.turn(func(h host.Host) {
		wall, now := h.Wall(), h.Now()
		r.JumpClock(-48 * time.Hour)
		if !h.Wall().Before(wall.Add(-24*time.Hour)) || h.Now() < now {
			t.Errorf("wall time went from %v to %v, and monotonic time from %v to %v", wall, h.Wall(), now, h.Now())
		}
	})
}
