package log

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/sim"
)

const ordersDir = "/data/orders-0/"

var orders = event.TopicPartition{Topic: "orders"}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// rig is a store with one log, on a simulated machine.
type rig struct {
	t        failer
	world    *sim.World
	machine  host.Machine
	config   Config
	cleaner  CleanerConfig
	schedule Schedule
	store    *Store
	log      *Log
	events   []event.Event
	exit     error
	// settled is the offset below which the log may take markers as replicated.
	settled int64
}

func newRig(t failer, seed uint64, tune func(*Config)) *rig {
	r := &rig{t: t, world: sim.NewWorld(sim.Options{Seed: seed}), config: defaultConfig()}
	r.machine = r.world.Machine("broker")
	tune(&r.config)
	r.start()
	return r
}

// enableCleaner restarts the store with a cleaner that looks for work every second.
func (r *rig) enableCleaner(maxKeys int) {
	r.stop()
	r.cleaner, r.config.Compact = CleanerConfig{Enabled: true, Backoff: time.Second, MaxKeys: maxKeys}, true
	r.start()
}

func (r *rig) restartWith(s Schedule) {
	r.stop()
	r.schedule = s
	r.start()
}

func (r *rig) stored() (batches []batch.Batch) {
	r.turn(func() { batches = r.storedNow() })
	return batches
}

// storedNow reads every batch, in a turn.
func (r *rig) storedNow() (batches []batch.Batch) {
	var data []byte
	for offset := r.log.StartOffset(); offset < r.log.EndOffset(); {
		if !batch.HasNext(data) {
			found, _ := r.log.Read(offset, r.log.EndOffset(), 300, true)
			data, _ = found.Read()
		}
		b, rest, err := batch.Next(data)
		if err != nil || b.CheckCRC() != nil || b.LastOffset() < offset {
			panic(fmt.Sprint("no sound batch at or after offset ", offset))
		}
		batches, data, offset = append(batches, b), rest, b.LastOffset()+1
	}
	return batches
}

func smallSegments(c *Config) { c.SegmentBytes, c.IndexIntervalBytes = 1000, 150 }

func (r *rig) boot() {
	r.store, r.log, r.events = nil, nil, nil
	r.machine.Start(host.Process{
		Boot: func(h host.Host) {
			OpenStore(h, StoreConfig{Dir: "/data", Broker: 1, Cleaner: r.cleaner, Schedule: r.schedule}, func(s *Store) {
				if r.store, r.log = s, s.Log(orders); r.log == nil {
					r.log, _ = s.Create(orders, [16]byte{1}, r.config)
				}
				r.log.Configure(r.config)
			})
		},
		Events: func(e event.Event) {
			if _, routine := e.(event.LogSyncing); !routine {
				r.events = append(r.events, e)
			}
		},
		Exited: func(err error) { r.exit = err },
	})
}

func (r *rig) start() {
	r.boot()
	r.until(func() bool { return r.log != nil })
	r.settled = r.log.EndOffset()
}

func (r *rig) until(done func() bool) {
	r.t.Helper()
	if !r.world.RunUntil(func() bool { return done() || r.exit != nil }, time.Minute) {
		r.t.Fatalf("it never finished")
	}
	if panicked, ok := r.exit.(*host.PanicError); ok { //nolint:errorlint // the host does not wrap it
		r.t.Fatalf("%v\n%s", panicked, panicked.Stack)
	}
	if !done() {
		r.t.Fatalf("the node ended: %v", r.exit)
	}
}

// await runs fn in a turn, and the world until fn calls done.
func (r *rig) await(fn func(done func())) {
	r.t.Helper()
	finished := false
	r.machine.Post(func() { fn(func() { finished = true }) })
	r.until(func() bool { return finished })
}

func (r *rig) turn(fn func()) {
	r.t.Helper()
	r.await(func(done func()) { fn(); done() })
}

func (r *rig) sync() {
	r.await(func(done func()) { r.log.requestFlush(); r.log.whenIdle(done) })
}

func (r *rig) stop() {
	r.await(func(done func()) { r.store.Close(7, done) })
	r.machine.Kill()
}

func (r *rig) append(b batch.Batch, epoch int32) (a Appended, err error) {
	r.turn(func() { a, err = r.log.AppendAsLeader(b, epoch) })
	return a, err
}

func (r *rig) fill(batches int) {
	for range batches {
		if _, err := r.append(build(batch.NoProducer, 50, 1000), 0); err != nil {
			r.t.Fatalf("append: %v", err)
		}
	}
}

func (r *rig) read(offset, limit int64, maxBytes int, atLeastOne bool) (data []byte, err error) {
	r.turn(func() {
		var found host.Range
		if found, err = r.log.Read(offset, limit, maxBytes, atLeastOne); err == nil {
			data, err = found.Read()
		}
	})
	return data, err
}

func (r *rig) files(suffix string) (names []string) {
	entries, _ := r.machine.Disk().List(ordersDir)
	for _, e := range entries {
		if strings.HasSuffix(e.Name, suffix) {
			names = append(names, ordersDir+e.Name)
		}
	}
	return names
}

func (r *rig) file(name string) string {
	data, _ := host.ReadFile(r.machine.Disk(), name)
	return string(data)
}

func build(o batch.Options, valueBytes int, timestamps ...int64) batch.Batch {
	var b batch.Builder
	for _, ms := range timestamps {
		b.Append(ms, nil, bytes.Repeat([]byte{'v'}, valueBytes), nil)
	}
	return b.Build(o)
}

func expect[T comparable](t failer, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}
