package live

import (
	"context"
	"runtime"
	"sync"
	"time"
)

const (
	// probeInterval is how often an elastic clock finds out how long a goroutine waits for a processor.
	probeInterval = 20 * time.Millisecond
	// toleratedLag is the most that such a wait takes, on average, on the elastic clock.
	toleratedLag = 8 * time.Millisecond
	// longestStride is how far the clock runs without a probe. Then it stands, as it should under a debugger.
	longestStride = 100 * time.Millisecond
	// longestLag keeps one long stall from slowing the clock for long after.
	longestLag = time.Second
)

// ElasticClock is a monotonic clock that slows down while the process is short of processor time, and otherwise keeps
// real time. Nodes with short timeouts need it: on the real clock they would take starved peers for dead, and their
// retries would starve them further.
type ElasticClock struct {
	mu sync.Mutex
	// reading is the clock's time at the last probe.
	reading  time.Duration
	probedAt time.Time
	// lag is a moving average of how late probes run.
	lag time.Duration
}

// NewElasticClock returns a clock that soon stands still, unless Run is called.
func NewElasticClock() *ElasticClock { return &ElasticClock{probedAt: time.Now()} }

// Run keeps the clock going until ctx is done.
func (c *ElasticClock) Run(ctx context.Context) {
	timer := time.NewTimer(probeInterval)
	defer timer.Stop()
	for {
		select {
		case <-timer.C:
		case <-ctx.Done():
			return
		}
		runtime.Gosched() // A goroutine that a timer wakes jumps the queue, which one that a socket wakes does not.
		c.mu.Lock()
		c.probe(time.Now())
		c.mu.Unlock()
		timer.Reset(probeInterval)
	}
}

func (c *ElasticClock) probe(now time.Time) {
	late := min(now.Sub(c.probedAt)-probeInterval, longestLag)
	c.reading, c.probedAt, c.lag = c.at(now), now, c.lag+(late-c.lag)/4
}

// slowdown is how many real seconds one of the clock's takes.
func (c *ElasticClock) slowdown() float64 { return max(1, float64(c.lag)/float64(toleratedLag)) }

func (c *ElasticClock) at(now time.Time) time.Duration {
	return c.reading + min(time.Duration(float64(now.Sub(c.probedAt))/c.slowdown()), longestStride)
}

func (c *ElasticClock) now() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.at(time.Now())
}

// realTimeUntil is how long to sleep before looking again whether a time has come.
func (c *ElasticClock) realTimeUntil(due time.Duration) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.at(time.Now())
	left := due - now
	if left > 0 && now == c.reading+longestStride {
		return max(left, probeInterval)
	}
	// The clock may speed up again, so a long sleep is not stretched.
	return max(left, time.Duration(min(float64(left)*c.slowdown(), float64(longestStride))))
}
