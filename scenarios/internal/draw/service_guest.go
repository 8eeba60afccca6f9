package draw

import (
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"
)

// These rounds need a simulated machine.

func (w *windows) losePower() {
	f := do(fault.PowerLoss, w.instance)
	if w.Group != "" {
		f = w.onAnswer(w.commitAPI(), f)
	}
	w.add(w.millis(0, 1500), f, w.millis(300, 800))
}

func (w *windows) jumpClock() {
	f := do(fault.ClockJump, w.instance)
	f.By = oneOf(w.dice, -time.Minute, -time.Second, time.Second, time.Minute)
	w.add(w.millis(0, 500), f, w.millis(1000, 2000))
	if w.chance(50) {
		w.failBroker()
	}
}
