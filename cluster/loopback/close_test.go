package loopback

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// leftovers returns a check that the process holds no more than it does now. Its caller must not be parallel.
func leftovers(t *testing.T) (check func()) {
	t.Helper()
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	count := func(dir string) int {
		folder, err := os.Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		defer folder.Close()
		names, err := folder.Readdirnames(0)
		if err != nil {
			t.Fatal(err)
		}
		return len(names)
	}
	goroutines, descriptors := runtime.NumGoroutine(), count("/dev/fd")
	return func() {
		t.Helper()
		if files, more := count(temporary), count("/dev/fd")-descriptors; files > 0 || more > 0 {
			t.Errorf("%d temporary folders and %d descriptors are left", files, more)
		}
		// A goroutine is still counted for a moment after it has said that it is done.
		for deadline := time.Now().Add(30 * time.Second); runtime.NumGoroutine() > goroutines; runtime.Gosched() {
			if time.Now().After(deadline) {
				stacks := make([]byte, 1<<20)
				t.Fatalf("goroutines are left:\n%s", stacks[:runtime.Stack(stacks, true)])
			}
		}
	}
}

func TestClosingLeavesNothingWhateverTheFaults(t *testing.T) {
	for _, graceful := range []bool{false, true} {
		t.Run(fmt.Sprint("graceful=", graceful), func(t *testing.T) {
			check := leftovers(t)
			options := quickOptions(nil)
			options.Spec.Brokers = 5
			r := newRig(t, options)
			r.must(r.CreateTopic(r.ctx, admin.Topic{Name: orders, Partitions: 3, Replication: 3}))
			client := r.client()
			r.produce(client, 0, 3)
			r.inject("pause", "broker-1")
			r.inject("isolate", "broker-2")
			r.inject("kill", "broker-3")
			r.inject("power-loss", "broker-4")
			if !graceful {
				r.request(fault.Fault{Verb: "disk-slow", Who: []string{"broker-5"}, By: time.Hour, For: time.Hour})
			}
			client.Close()
			waited := make(chan error, 1)
			go func() { waited <- r.WaitForFullISR(r.ctx, "others") }()

			if graceful {
				r.must(r.Shutdown(r.ctx))
			} else {
				r.Close()
			}
			_, injecting := r.Inject(r.ctx, fault.Fault{Verb: "start", Who: []string{"broker-3"}})
			if waiting := <-waited; !errors.Is(waiting, ErrClosed) || !errors.Is(injecting, ErrClosed) {
				t.Errorf("a wait ended with %v, and a fault with %v", waiting, injecting)
			}
			check()
			r.must(r.Shutdown(r.ctx))
		})
	}
}

func TestAFailedStartLeavesNothing(t *testing.T) {
	taken, err := net.Listen("tcp", anyPort)
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	damaged := t.TempDir()
	if err := errors.Join(os.Mkdir(filepath.Join(damaged, "broker-2"), 0o755),
		os.WriteFile(filepath.Join(damaged, "broker-2", broker.StampFile), []byte("nonsense"), 0o644)); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(o *Options, cancel func()){
		syscall.EADDRINUSE.Error(): func(o *Options, _ func()) { o.Port = taken.Addr().(*net.TCPAddr).Port },
		"controller 1001: listen":  func(o *Options, _ func()) { o.Quorum = []string{taken.Addr().String()} },
		"but 2 addresses":          func(o *Options, _ func()) { o.Quorum = []string{anyPort, anyPort} },
		"no port 65536":            func(o *Options, _ func()) { o.Port = 65536 },
		"1 to 100 brokers":         func(o *Options, _ func()) { o.Spec.Brokers = 0 },
		"num.partitions":           func(o *Options, _ func()) { o.Spec.Config["num.partitions"] = "many" },
		"broker-2 halted":          func(o *Options, _ func()) { o.Dir = damaged },
		context.Canceled.Error():   func(o *Options, cancel func()) { o.Record = func(history.Entry) { cancel() } },
	} {
		t.Run(want, func(t *testing.T) {
			check := leftovers(t)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			options := quickOptions(nil)
			spoil(&options, cancel)
			if _, err := Start(ctx, options); err == nil || !strings.Contains(err.Error(), want) {
				t.Fatalf("got %v", err)
			}
			check()
		})
	}
}

func TestHaltedClosesWhenNoBrokerCanRun(t *testing.T) {
	t.Parallel()
	options := quickOptions(nil)
	options.Spec.Brokers, options.Dir = 1, t.TempDir()
	r := newRig(t, options)
	killed := r.inject("kill", "broker-1")
	r.must(os.WriteFile(filepath.Join(options.Dir, "broker-1", broker.StampFile), []byte("nonsense"), 0o644))
	r.must(r.Undo(killed.ID))
	select {
	case <-r.Halted():
	case <-r.ctx.Done():
	}
	for _, err := range []error{r.Err(), r.Shutdown(r.ctx)} {
		if err == nil || !strings.Contains(err.Error(), "broker-1 halted") {
			t.Errorf("got %v", err)
		}
	}
}
