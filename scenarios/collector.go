package scenarios

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"

	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

const (
	// speedGCPercent trades memory for speed: a run makes much garbage and keeps little.
	speedGCPercent = 800
	// speedMemoryLimitBytes is where the collector gives up that trade, for scenarios that do keep much.
	speedMemoryLimitBytes = 2 << 30
	// One run's heap may grow to roomyHeapBytes. Past that, it is left garbage of only thriftGCPercent of what it keeps.
	roomyHeapBytes  = 256 << 20
	thriftGCPercent = 30
)

// FavourSpeed lets the whole process's garbage collector run less often, until restore is called.
func FavourSpeed() (restore func()) { return setCollector(speedGCPercent, speedMemoryLimitBytes) }

// SuitCollectorToRun sets the whole process's garbage collector for one run, until restore is called. What a run keeps
// only grows, so to collect often at first would cost time and not lower its peak.
func SuitCollectorToRun() (restore func()) {
	restoreSettings := setCollector(speedGCPercent, spec.MaxMemoryBytes/16*15)
	var mutex sync.Mutex
	restored := false
	var afterCollection func(struct{})
	afterCollection = func(struct{}) {
		mutex.Lock()
		defer mutex.Unlock()
		if restored {
			return
		}
		kept := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(kept)
		percent := 100*roomyHeapBytes/int64(kept[0].Value.Uint64()+1) - 100
		debug.SetGCPercent(int(min(max(percent, thriftGCPercent), speedGCPercent)))
		runtime.AddCleanup(new(*byte), afterCollection, struct{}{})
	}
	afterCollection(struct{}{})
	return func() {
		mutex.Lock()
		defer mutex.Unlock()
		restored = true
		restoreSettings()
	}
}

// SuitCollectorToHistory has the whole process's garbage collector try to keep it smaller than a history's file, until
// restore is called. What the checkers keep of a history is smaller than that.
func SuitCollectorToHistory(fileBytes int64) (restore func()) {
	const leastBytes = 128 << 20
	return setCollector(100, max(fileBytes/8*7, leastBytes))
}

func setCollector(percent int, limitBytes int64) (restore func()) {
	percent = debug.SetGCPercent(percent)
	limitBytes = debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), limitBytes))
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limitBytes)
	}
}
