package host

import "time"

// Alarm is a timer that can be set again and again, with at most one turn outstanding. Moving it later or clearing
// it costs the host nothing, which suits timeouts that are renewed far more often than they fire.
type Alarm struct {
	host     Host
	ring     func()
	wake     func()
	set      bool
	due      time.Duration
	timer    Timer
	timerDue time.Duration
}

// NewAlarm returns an alarm that is not set.
func NewAlarm(h Host, ring func()) *Alarm {
	a := &Alarm{host: h, ring: ring}
	a.wake = a.check
	return a
}

// Set makes the alarm ring after d, whatever it was set to before.
func (a *Alarm) Set(d time.Duration) {
	a.set, a.due = true, a.host.Now()+d
	if a.timer != nil {
		if a.timerDue <= a.due {
			return
		}
		a.timer.Stop()
	}
	a.timer, a.timerDue = a.host.After(d, a.wake), a.due
}

// SetIfSooner makes the alarm ring after d, unless it is set to ring before then.
func (a *Alarm) SetIfSooner(d time.Duration) {
	if !a.set || a.host.Now()+d < a.due {
		a.Set(d)
	}
}

// Clear keeps the alarm from ringing.
func (a *Alarm) Clear() { a.set = false }

// Stop clears the alarm and gives its timer back, so that the host no longer keeps the alarm's owner alive.
func (a *Alarm) Stop() {
	a.set = false
	if a.timer != nil {
		a.timer.Stop()
		a.timer = nil
	}
}

// IsSet reports whether the alarm is yet to ring.
func (a *Alarm) IsSet() bool { return a.set }

func (a *Alarm) check() {
	a.timer = nil
	if !a.set {
		return
	}
	if left := a.due - a.host.Now(); left > 0 {
		a.Set(left)
		return
	}
	a.set = false
	a.ring()
}

// Every runs fn once a period, starting a period from now, until the returned alarm is stopped.
func Every(h Host, period time.Duration, fn func()) *Alarm {
	var a *Alarm
	a = NewAlarm(h, func() {
		a.Set(period)
		fn()
	})
	a.Set(period)
	return a
}
