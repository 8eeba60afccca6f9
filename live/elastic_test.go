package live

import (
	"testing"
	"time"
)

func TestAnElasticClockSlowsOnlyWhileProbesAreLate(t *testing.T) {
	clock := NewElasticClock()
	// run returns how far the clock moves in 50 probes that are each late by so much.
	run := func(late time.Duration) time.Duration {
		before := clock.reading
		for range 50 {
			clock.probe(clock.probedAt.Add(probeInterval + late))
		}
		return clock.reading - before
	}
	const busy, starved = toleratedLag / 2, 10 * toleratedLag
	if moved := run(busy); moved != 50*(probeInterval+busy) {
		t.Errorf("a busy process's clock moved %v", moved)
	}
	if moved, passed := run(starved), 50*(probeInterval+starved); moved < passed/10 || moved > passed/7 {
		t.Errorf("a starved process's clock moved %v in %v", moved, passed)
	}
	run(0)
	if moved := run(0); moved != 50*probeInterval {
		t.Errorf("after recovering, the clock moved %v", moved)
	}
	if moved := clock.at(clock.probedAt.Add(time.Hour)) - clock.reading; moved != longestStride {
		t.Errorf("a stopped process's clock moved %v", moved)
	}
}
