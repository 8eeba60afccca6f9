package live

import (
	"container/heap"
	"math"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
)

const never = time.Duration(math.MaxInt64)

// timers keeps a node's timers behind one of the runtime's. That way they fire in order, and one that is stopped in
// time, as nearly every timeout is, wakes no thread.
type timers struct {
	pending  timerHeap
	created  uint64
	clock    *time.Timer
	armedFor time.Duration
	// anyImmediate says that a timer with no delay is pending. Those run before the lock is given up.
	anyImmediate bool
}

func newTimers() timers { return timers{clock: time.NewTimer(never), armedFor: never} }

type timer struct {
	owner    *timers
	fn       func()
	due      time.Duration
	sequence uint64
	// index is the timer's place in the heap, or -1.
	index int
}

func (t *timer) Stop() {
	if t.index >= 0 {
		heap.Remove(&t.owner.pending, t.index)
	}
}

func (n *node) After(d time.Duration, fn func()) host.Timer {
	now := n.Now()
	n.timers.created++
	t := &timer{owner: &n.timers, fn: fn, due: now + min(max(d, 0), never-now), sequence: n.timers.created}
	heap.Push(&n.timers.pending, t)
	n.timers.anyImmediate = n.timers.anyImmediate || d <= 0
	return t
}

// runDueTimers leaves out the timers that it gives rise to, so that a chain of them cannot keep the lock.
func (n *node) runDueTimers() {
	ts := &n.timers
	ts.anyImmediate = false
	now, last := n.Now(), ts.created
	for len(ts.pending) > 0 && ts.pending[0].due <= now && ts.pending[0].sequence <= last {
		if n.dead.Load() || n.paused.Load() != nil {
			return
		}
		n.run(heap.Pop(&ts.pending).(*timer).fn)
	}
}

// arm makes sure that the loop wakes no later than the first timer is due.
func (ts *timers) arm(n *node) {
	if len(ts.pending) > 0 && ts.pending[0].due < ts.armedFor && !n.dead.Load() {
		ts.armedFor = ts.pending[0].due
		ts.clock.Reset(n.realTimeUntil(ts.armedFor))
	}
}

type timerHeap []*timer

func (h timerHeap) Len() int { return len(h) }

func (h timerHeap) Less(i, j int) bool {
	return h[i].due < h[j].due || h[i].due == h[j].due && h[i].sequence < h[j].sequence
}

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *timerHeap) Push(x any) {
	t := x.(*timer)
	t.index = len(*h)
	*h = append(*h, t)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], t.index = nil, -1
	*h = (*h)[:last]
	return t
}
