package sched

import "time"

// Thread gives one node its turns: one at a time, in order, none while it is paused or waits for a slow disk, and
// none once it has ended.
type Thread struct {
	scheduler *Scheduler
	panicked  func(value any)
	// backlog holds the turns that fell due while the thread could not take them: at most one for each timer,
	// connection and job.
	backlog   Queue[Action]
	draining  bool
	busyUntil time.Duration
	paused    bool
	ended     bool
}

// NewThread returns a running thread. If a turn panics, panicked is called while its stack still stands.
func NewThread(s *Scheduler, panicked func(value any)) *Thread {
	return &Thread{scheduler: s, panicked: panicked}
}

// Now is the thread's own time, which runs ahead of the scheduler's by what the present turn has been charged.
func (t *Thread) Now() time.Duration { return max(t.scheduler.now, t.busyUntil) }

// Charge makes the present turn take d longer.
func (t *Thread) Charge(d time.Duration) { t.busyUntil = Later(t.Now(), d) }

// Ended reports whether End was called.
func (t *Thread) Ended() bool { return t.ended }

// End drops every turn, present and future.
func (t *Thread) End() { t.ended, t.backlog = true, Queue[Action]{} }

// Pause withholds turns until Resume.
func (t *Thread) Pause() { t.paused = true }

// Resume undoes Pause.
func (t *Thread) Resume() {
	t.paused = false
	t.drainLater()
}

// Offer runs a turn now if the thread is free, and otherwise when it is. It must be called from outside any turn.
func (t *Thread) Offer(turn Action) {
	switch {
	case t.ended:
	case t.free() && t.backlog.Len() == 0:
		t.take(turn)
	default:
		t.backlog.Push(turn)
		t.drainLater()
	}
}

func (t *Thread) free() bool { return !t.paused && t.busyUntil <= t.scheduler.now }

func (t *Thread) take(turn Action) {
	defer func() {
		if value := recover(); value != nil {
			t.panicked(value)
		}
	}()
	turn.Run()
}

func (t *Thread) drainLater() {
	if !t.draining && !t.paused && t.backlog.Len() > 0 {
		t.draining = true
		t.scheduler.At(t.busyUntil, (*drain)(t))
	}
}

// drain is the step that takes one turn from a thread's backlog.
type drain Thread

func (d *drain) Run() {
	t := (*Thread)(d)
	t.draining = false
	if t.free() && t.backlog.Len() > 0 {
		t.take(t.backlog.Pop())
	}
	t.drainLater()
}

// Timer is a turn arranged for later.
type Timer struct {
	thread *Thread
	fn     func()
}

// At arranges a turn for a time.
func (t *Thread) At(at time.Duration, fn func()) *Timer {
	timer := &Timer{t, fn}
	if !t.ended {
		t.scheduler.At(at, (*timerDue)(timer))
	}
	return timer
}

// Stop cancels the turn if it has not begun.
func (t *Timer) Stop() { t.fn = nil }

type (
	timerDue  Timer
	timerTurn Timer
)

func (t *timerDue) Run() {
	if t.fn != nil {
		t.thread.Offer((*timerTurn)(t))
	}
}

func (t *timerTurn) Run() {
	if t.fn != nil {
		t.fn()
	}
}
