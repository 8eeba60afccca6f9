package files

import (
	"sync/atomic"
	"time"
)

// freshFor is how long appended bytes are taken to stay in the page cache. Linux leaves them dirty for 30 s.
const freshFor = 5 * time.Second

// freshTail is the end of a file that was appended lately. It is a guess, and a wrong one costs only time.
type freshTail struct{ from, until atomic.Int64 }

func (t *freshTail) noteAppend(offset int64, now time.Duration) {
	if int64(now) >= t.until.Load() {
		t.from.Store(offset)
		t.until.Store(int64(now + freshFor))
	}
}

func (t *freshTail) holds(offset int64, now time.Duration) bool {
	return int64(now) < t.until.Load() && offset >= t.from.Load()
}
