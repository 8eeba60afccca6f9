package guest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/sim"
	"github.com/brokerlab/brokerlab/sim/guest"
)

var probe = sync.OnceValues(func() (*guest.Module, error) { return guest.Build(context.Background(), "testdata/probe") })

// rig is a world with the probe on the machine app.
type rig struct {
	*sim.World
	t       *testing.T
	process *guest.Process
	// said is its standard output, with what the host reported.
	said    []string
	crashed event.Crashed
}

func newRig(t *testing.T, seed uint64) *rig {
	r := &rig{World: sim.NewWorld(sim.Options{Seed: seed}), t: t}
	t.Cleanup(r.Close)
	return r
}

// run lets the probe run for a time, and returns all that it said.
func (r *rig) run(limit time.Duration, args ...string) string {
	module, err := probe()
	if err != nil {
		r.t.Fatal(err)
	}
	r.said = nil
	r.Machine("app").Start(host.Process{Boot: func(h host.Host) {
		r.process, err = module.Start(h, guest.Spec{
			Args: append([]string{"probe"}, args...), Env: []string{"SHOP=tea"},
			Reaches:     func(name, port string) bool { return strings.HasPrefix(name, "server") && port != "22" },
			Unreachable: func(target string) { r.said = append(r.said, "unreachable "+target) },
			Stdout:      func(line []byte) { r.said = append(r.said, string(line)) },
			Stderr:      func([]byte) {},
			Crashed:     func(e event.Crashed) { r.crashed = e },
			Exited: func(status int) {
				r.said = append(r.said, fmt.Sprint("exit ", status))
				h.Exit(nil)
			},
		})
		if err != nil {
			r.t.Fatal(err)
		}
		r.t.Cleanup(r.process.Close)
	}})
	return r.runFor(limit)
}

func (r *rig) runFor(d time.Duration) string {
	r.RunFor(d)
	return strings.Join(r.said, "\n")
}

func expect(t *testing.T, got string, want ...string) {
	t.Helper()
	if got != strings.Join(want, "\n") {
		t.Errorf("got\n%s\nwant\n%s", got, strings.Join(want, "\n"))
	}
}

func TestAGuestSeesOnlyItsSimulatedMachine(t *testing.T) {
	expect(t, newRig(t, 1).run(2*time.Hour, "world"), "2026 1h0m0s [SHOP=tea] <nil> open /etc/passwd: No such file or directory", "exit 0")
}

// echoer answers one frame, and hangs up.
type echoer struct{ host.Conn }

func (echoer) Closed(error) {}

func (e echoer) Prepare(frame []byte) func() {
	return func() {
		e.Send(host.Part{Bytes: frame})
		e.Close()
	}
}

func TestEachFateOfADial(t *testing.T) {
	r := newRig(t, 1)
	r.Machine("server").Start(host.Process{Boot: func(h host.Host) {
		if _, err := h.Listen(":9092", 100, func(c host.Conn) host.Receiver { return echoer{c} }); err != nil {
			t.Error(err)
		}
	}})
	r.Network().Cut("app", "server-cut")
	expect(t, r.run(time.Minute, "dial", "server:9092", "server:1", "server-cut:9092", "server:22", "database:5432", "192.0.2.1:80"),
		`10.0.0.1:9092 "\x00\x00\x00\x03tea" <nil>`,
		"dial tcp 10.0.0.1:1: connect: Connection refused",
		"dial tcp 10.0.0.2:9092: i/o timeout",
		"unreachable server:22", "dial tcp 10.0.0.1:22: connect: Network is unreachable",
		"unreachable database", "dial tcp: lookup database: no such host",
		"unreachable 192.0.2.1:80", "dial tcp 192.0.2.1:80: connect: Network is unreachable",
		"exit 0")
}

func TestTheSeedDecidesTheSchedule(t *testing.T) {
	var counts []string
	for seed := range uint64(3) {
		said := newRig(t, seed).run(time.Second, "race")
		expect(t, newRig(t, seed).run(time.Second, "race"), said)
		if count, _, _ := strings.Cut(said, " "); !strings.HasSuffix(said, "exit 0") || slices.Contains(counts, count) {
			t.Errorf("seed %d gives %q, and earlier ones counted %q", seed, said, counts)
		} else {
			counts = append(counts, count)
		}
	}
}

func TestAPreemptedGoroutineStillGrowsItsStack(t *testing.T) {
	expect(t, newRig(t, 1).run(time.Minute, "frames"), "exit 0")
}

func TestSIGTERMReachesAHandlerOrElseEndsTheGuest(t *testing.T) {
	for mode, want := range map[string]string{"signal": "terminated\nexit 0", "sleep": "exit 143"} {
		r := newRig(t, 1)
		expect(t, r.run(time.Hour, mode), "")
		r.Machine("app").Post(r.process.Terminate)
		expect(t, r.runFor(time.Second), want)
	}
}

func TestFilesSurviveAKillAndOnlySyncedOnesAreSureOfAPowerLoss(t *testing.T) {
	const all = "synced=ONE two\nunsynced=three\nexit 0"
	after := func(seed uint64, end func(host.Machine)) string {
		r := newRig(t, seed)
		expect(t, r.run(time.Second, "write"), "")
		end(r.Machine("app"))
		return r.run(time.Second, "read")
	}
	expect(t, after(1, host.Machine.Kill), all)
	losses := 0
	for seed := range uint64(8) {
		if left := after(seed, host.Machine.PowerLoss); !strings.HasPrefix(left, "synced=ONE two\n") {
			t.Errorf("seed %d leaves %q", seed, left)
		} else if left != all {
			losses++
		}
	}
	if losses == 0 {
		t.Error("nothing unsynced was ever lost")
	}
}

func TestEachCrashIsReportedWithItsStack(t *testing.T) {
	for mode, want := range map[string][2]string{
		"panic": {event.Panic, "probe/main.go:"}, "deadlock": {event.Deadlock, "sync.(*Mutex).Lock"}, "loop": {event.EndlessLoop, "main.spin"}, "memory": {event.OutOfMemory, "main.main"},
	} {
		r := newRig(t, 1)
		if r.run(time.Minute, mode); r.crashed.Cause != want[0] || !strings.Contains(r.crashed.Stack, want[1]) {
			t.Errorf("%s gives %+v", mode, r.crashed)
		}
	}
}

func TestAPackageThatCannotBeAGuestIsToldWhy(t *testing.T) {
	for pkg, want := range map[string]string{"testdata/needscgo": "no cgo", ".": "not a main package", "./nowhere": "not found", "build.go": "give the folder"} {
		if _, err := guest.Build(t.Context(), pkg); err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, guest.ErrUnfit) != (want == "no cgo") {
			t.Errorf("%s: %v", pkg, err)
		}
	}
}
