package link

import "time"

const (
	firstTimeout = 250 * time.Millisecond
	minTimeout   = 2 * ackDelay
	maxTimeout   = 2 * time.Second
	// maxBackoff is how long a healed link may stay idle, unless its round trips take longer.
	maxBackoff = 400 * time.Millisecond
)

// retry decides when segments are sent again. It smooths round trips as RFC 6298 does.
type retry struct {
	measured        bool
	mean, deviation time.Duration
	// backoff is zero unless segments were sent again since the peer was last heard.
	backoff   time.Duration
	notBefore time.Duration
}

func (r *retry) timeout() time.Duration {
	if !r.measured {
		return firstTimeout
	}
	// Round trips whose acknowledgement had a ride say nothing of those where it waits.
	return min(max(r.mean+4*r.deviation+ackDelay, minTimeout), maxTimeout)
}

func (r *retry) silent() bool { return r.backoff > 0 }

func (r *retry) tried(now time.Duration) {
	r.backoff = max(r.timeout(), min(2*r.backoff, maxBackoff))
	r.notBefore = now + r.backoff
}

func (r *retry) heard(now, echo time.Duration) {
	r.backoff, r.notBefore = 0, 0
	if echo <= 0 || echo > now {
		return
	}
	trip := min(now-echo, maxTimeout)
	if !r.measured {
		r.measured, r.mean, r.deviation = true, trip, trip/2
		return
	}
	r.deviation += ((trip - r.mean).Abs() - r.deviation) / 4
	r.mean += (trip - r.mean) / 8
}
