package scenarios

import "runtime/debug"

const (
	// speedGCPercent trades memory for speed: a run makes much garbage and keeps little.
	speedGCPercent = 800
	// speedMemoryLimitBytes is where the collector gives up that trade, for scenarios that do keep much.
	speedMemoryLimitBytes = 2 << 30
)

// FavourSpeed lets the whole process's garbage collector run less often, until restore is called.
func FavourSpeed() (restore func()) {
	percent := debug.SetGCPercent(speedGCPercent)
	limit := debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), speedMemoryLimitBytes))
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
}
