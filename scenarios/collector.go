package scenarios

import (
	"runtime/debug"

	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

const (
	// speedGCPercent trades memory for speed: a run makes much garbage and keeps little.
	speedGCPercent = 800
	// speedMemoryLimitBytes is where the collector gives up that trade, for scenarios that do keep much.
	speedMemoryLimitBytes = 2 << 30
	// A run that keeps more than smallRunBytes is left garbage of only thriftGCPercent of that.
	smallRunBytes   = 32 << 20
	thriftGCPercent = 50
)

// FavourSpeed lets the whole process's garbage collector run less often, until restore is called.
func FavourSpeed() (restore func()) { return setCollector(speedGCPercent, speedMemoryLimitBytes) }

// SuitCollector sets the whole process's garbage collector for one run of a valid scenario, until restore is called.
func SuitCollector(s *Scenario) (restore func()) {
	if spec.SizeOf(spec.WithDefaults(*s)).KeptBytes() <= smallRunBytes {
		return FavourSpeed()
	}
	return setCollector(thriftGCPercent, spec.MaxMemoryBytes/16*15)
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
