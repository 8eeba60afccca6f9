package sim_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/sim"
)

func TestTimersRunByTimeAndThenByArrangement(t *testing.T) {
	r := newRig(t, sim.Options{Seed: 3})
	fired, lastAt, last := 0, time.Duration(0), 0
	r.boot("a", func(h host.Host) {
		for i := range 2000 {
			at := time.Duration(h.Rand().IntN(100)) * ms
			h.After(at, func() {
				if h.Now() != at || at < lastAt || at == lastAt && i < last {
					t.Errorf("timer %d for %v ran at %v, after timer %d for %v", i, at, h.Now(), last, lastAt)
				}
				fired, lastAt, last = fired+1, at, i
			})
			h.After(at, func() { t.Error("a stopped timer ran") }).Stop()
		}
		h.After(1<<63-1, func() { t.Error("the end of time came") })
	})
	if !r.RunUntil(func() bool { return fired == 2000 }, time.Second) || r.Now() != 99*ms {
		t.Errorf("%d timers had run at %v", fired, r.Now())
	}
	if r.RunUntil(func() bool { return false }, time.Second) || r.Now() != 1099*ms {
		t.Errorf("the limit ended at %v", r.Now())
	}
}

func TestAPauseWithholdsTurnsWhichCanStillBeStopped(t *testing.T) {
	r := newRig(t, sim.Options{})
	r.boot("a", func(h host.Host) {
		second := h.After(20*ms, func() { r.note("second") })
		h.After(10*ms, func() { r.note("first"); second.Stop() })
		h.After(30*ms, func() { r.note("third") })
	})
	r.RunFor(ms)
	r.Machine("a").Pause()
	r.expect(99 * ms)
	r.Machine("a").Resume()
	r.expect(ms, "100ms first", "100ms third")
}

func TestAJumpMovesOnlyTheWallClock(t *testing.T) {
	r := newRig(t, sim.Options{})
	r.boot("a", func(h host.Host) {
		h.After(time.Second, func() { r.note("%v %s", h.Now(), h.Wall().Format(time.DateTime)) })
	})
	r.Machine("a").JumpClock(-time.Hour)
	r.expect(time.Minute, "1000ms 1s 2025-12-31 23:00:01")
}

func TestARarePathIsTalliedAndLeavesNoOtherMark(t *testing.T) {
	r := newRig(t, sim.Options{})
	before := r.TraceHash()
	r.Machine("a").Start(host.Process{
		Events: func(e event.Event) { t.Errorf("heard %v", e) },
		Boot: func(h host.Host) {
			h.Emit(rare.NobodyToElect)
			h.Emit(rare.DuplicateBatch)
			h.Emit(rare.NobodyToElect)
		},
	})
	r.RunFor(ms)
	if got := r.Reached(); len(got) != 2 || got[0] != "duplicate-batch" || got[1] != "nobody-to-elect" || r.TraceHash() != before {
		t.Errorf("reached %v, and the trace hash went from %s to %s", got, before, r.TraceHash())
	}
}

func TestTheRestOfATurnAfterExitHasNoEffect(t *testing.T) {
	r := newRig(t, sim.Options{})
	r.serve()
	r.Machine("a").Start(host.Process{
		Events: func(e event.Event) { r.note("%v", e) },
		Exited: func(err error) { r.note("exited: %v", err) },
		Boot: func(h host.Host) {
			file := write(t, h.Disk(), "f", "before")
			h.Exit(errors.New("first"))
			h.Exit(errors.New("second"))
			_ = file.Append([]byte("after"))
			_, _ = h.Disk().Create("g")
			h.Emit(event.Warning{Text: "ghost"})
			h.After(0, func() { r.note("timer") })
			h.Background(func() { r.note("job") }, func() { r.note("done") })
			h.Dial("server:1", &end{rig: r, name: "a"}).Send(host.Part{Bytes: []byte("x")})
			panic("unheard")
		},
	})
	r.expect(time.Second, "0ms exited: first")
	if got := dump(t, r.Machine("a").Disk(), "/"); got != "f=before" {
		t.Errorf("the disk holds %q", got)
	}
}

func TestAPanicEndsItsNodeAlone(t *testing.T) {
	r := newRig(t, sim.Options{})
	for name, boot := range map[string]func(host.Host){
		"turn": func(host.Host) { panic("boom") },
		"job":  func(h host.Host) { h.Background(func() { panic("boom") }, func() { r.note("done") }) },
	} {
		var exit error
		r.Machine(name).Start(host.Process{Boot: boot, Exited: func(err error) { exit = err }})
		r.expect(time.Second)
		if p, ok := errors.AsType[*host.PanicError](exit); !ok || p.Message != "boom" || !strings.Contains(p.Stack, t.Name()+".func") {
			t.Errorf("a panic in a %s gave %#v", name, exit)
		}
	}
}

func TestAPanicThatNobodyHearsReachesTheCaller(t *testing.T) {
	defer func() {
		if got := fmt.Sprint(recover()); !strings.HasPrefix(got, "a: panic: boom") {
			t.Errorf("recovered %s", got)
		}
	}()
	w := sim.NewWorld(sim.Options{})
	w.Machine("a").Start(host.Process{Boot: func(host.Host) { panic("boom") }})
	w.RunFor(ms)
}

func TestCloseEndsParkedJobs(t *testing.T) {
	r := newRig(t, sim.Options{})
	r.Machine("a").SetDiskDelay(time.Hour)
	r.boot("a", func(h host.Host) {
		h.Background(func() { r.note("%v", h.Disk().SyncDir("/")) }, func() { r.note("done") })
	})
	r.expect(time.Second)
	r.Close()
	r.expect(2*time.Hour, "1000ms sync /: the process has ended")
}

// pingPong sends each frame straight back.
type pingPong struct {
	conn   host.Conn
	frames *int
}

func (*pingPong) Opened()      {}
func (*pingPong) Closed(error) {}
func (p *pingPong) Prepare(frame []byte) func() {
	return func() {
		*p.frames++
		p.conn.Send(host.Part{Bytes: frame})
	}
}

// rally starts a frame going back and forth between two machines, and returns the count of its arrivals.
func rally(w *sim.World, pair, frame string) *int {
	frames := new(int)
	w.Machine(pair + "-server").Start(host.Process{Boot: func(h host.Host) {
		_, _ = h.Listen(":1", len(frame), func(c host.Conn) host.Receiver { return &pingPong{c, frames} })
	}})
	w.Machine(pair + "-client").Start(host.Process{Boot: func(h host.Host) {
		p := &pingPong{frames: frames}
		p.conn = h.Dial(pair+"-server:1", p)
		p.conn.Send(host.Part{Bytes: []byte(frame)})
	}})
	return frames
}

func TestTheTraceHashCoversSeedFramesAndEvents(t *testing.T) {
	hash := func(seed uint64, frame, warning string) string {
		w := sim.NewWorld(sim.Options{Seed: seed})
		rally(w, "a", frame)
		w.Machine("b").Start(host.Process{Boot: func(h host.Host) { h.Emit(event.Warning{Text: warning}) }})
		w.RunFor(100 * ms)
		return w.TraceHash()
	}
	base := hash(1, "x", "w")
	if again := hash(1, "x", "w"); again != base {
		t.Errorf("one seed gave %s and %s", base, again)
	}
	if hash(2, "x", "w") == base || hash(1, "y", "w") == base || hash(1, "x", "v") == base {
		t.Error("different runs share a hash")
	}
}

func TestOneLinksTrafficLeavesAnothersTimingAlone(t *testing.T) {
	timeOf100Frames := func(pairs ...string) time.Duration {
		w := sim.NewWorld(sim.Options{Seed: 1})
		var frames *int
		for _, pair := range pairs {
			frames = rally(w, pair, "x")
		}
		w.RunUntil(func() bool { return *frames == 100 }, time.Second)
		return w.Now()
	}
	if alone, crowded := timeOf100Frames("a"), timeOf100Frames("b", "a"); alone != crowded || alone > 100*ms {
		t.Errorf("alone it took %v, and in company %v", alone, crowded)
	}
}

func BenchmarkFrame(b *testing.B) {
	w := sim.NewWorld(sim.Options{})
	for pair := range 32 {
		rally(w, fmt.Sprint(pair), strings.Repeat("x", 200))
	}
	b.ReportAllocs()
	w.RunUntil(func() bool { return w.Steps() >= uint64(b.N) }, 1<<62)
}
