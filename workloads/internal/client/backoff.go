package client

import (
	"math"
	"math/rand/v2"
	"time"
)

const jitter = 0.2

// Backoff is a wait that doubles from Initial to Max, and strays by up to a fifth either way (KIP-580).
type Backoff struct {
	Initial, Max time.Duration
}

// After is the wait once the given number of earlier waits have passed in vain.
func (b Backoff) After(waits int, random *rand.Rand) time.Duration {
	if b.Max <= b.Initial {
		return b.Max
	}
	term := min(float64(b.Initial)*math.Exp2(float64(min(waits, 62))), float64(b.Max))
	return min(b.Max, time.Duration(term*(1-jitter+2*jitter*random.Float64())))
}
