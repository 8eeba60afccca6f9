// Package quota measures rates as Kafka's quotas do, and holds clients to theirs.
//
// A rate is an amount over a few recent windows. After a quiet time it lets through, in one burst, what all but one of the
// windows allow. For example, at 1 MB/s with 11 windows of 1 s, the first 10 MB pass at once. A client that then sends 2 MB more
// is told to wait 2 s, which brings its average back to the quota, and its connection is not read for that long.
package quota

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/settings"
)

// Windows is the time over which a rate is measured.
type Windows struct {
	Count  int
	Length time.Duration
}

// Rate is what has been used lately.
type Rate struct {
	// samples are the windows in which something was recorded, oldest first.
	samples []sample
}

type sample struct {
	began  time.Duration
	amount float64
}

// Record adds to what was used, or with a negative amount takes back the last record.
func (r *Rate) Record(now time.Duration, w Windows, amount float64) {
	r.forget(now, w)
	if n := len(r.samples); n == 0 || now-r.samples[n-1].began >= w.Length {
		r.samples = append(r.samples, sample{began: now})
	}
	r.samples[len(r.samples)-1].amount += amount
}

func (r *Rate) forget(now time.Duration, w Windows) {
	r.samples = slices.DeleteFunc(r.samples, func(s sample) bool { return int((now-s.began)/w.Length) >= w.Count })
}

// Excess is how long it would take, with no more use, for the rate to come down to an amount a second. It is 0 if it is there.
func (r *Rate) Excess(now time.Duration, w Windows, perSecond float64) time.Duration {
	if r.forget(now, w); len(r.samples) == 0 {
		return 0
	}
	var amount float64
	for _, s := range r.samples {
		amount += s.amount
	}
	elapsed := now - r.samples[0].began
	missingWindows := max(0, w.Count-1-int(elapsed/w.Length))
	seconds := amount/perSecond - elapsed.Seconds() - float64(missingWindows)*w.Length.Seconds()
	if seconds > 0 {
		return time.Duration(min(seconds, settings.Forever.Seconds()) * float64(time.Second))
	}
	return 0
}
