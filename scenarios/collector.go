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
	// One run may take roomyBytes. Past that, it has what it keeps, thriftPercent of that for garbage, and runtimeBytes.
	roomyBytes    = 512 << 20
	runtimeBytes  = 48 << 20
	thriftPercent = 25
)

// FavourSpeed lets the whole process's garbage collector run less often, until restore is called.
func FavourSpeed() (restore func()) { return setCollector(speedGCPercent, speedMemoryLimitBytes) }

// SuitCollectorToRun sets the whole process's garbage collector for one run, until restore is called. What a run keeps
// only grows, so to collect often at first would cost time and not lower its peak.
func SuitCollectorToRun() (restore func()) {
	restoreSettings := setCollector(speedGCPercent, spec.MaxMemoryBytes/16*15)
	mostBytes := debug.SetMemoryLimit(-1)
	var mutex sync.Mutex
	restored := false
	var afterCollection func(struct{})
	afterCollection = func(struct{}) {
		mutex.Lock()
		defer mutex.Unlock()
		if restored {
			return
		}
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		// A limit, unlike a percentage, also has free pages given back before a large array takes new ones.
		debug.SetMemoryLimit(min(max(int64(live[0].Value.Uint64())/100*(100+thriftPercent)+runtimeBytes, roomyBytes), mostBytes))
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
// restore is called. The checkers keep nearly as much as the file holds, so it may not succeed.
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
