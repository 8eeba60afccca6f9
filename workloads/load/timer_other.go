//go:build !linux

package load

import "time"

// fineTimer is Go's own timer where there is no timerfd. Outcome.Lateness shows how fine that is.
type fineTimer struct{}

func newFineTimer() (*fineTimer, error) { return &fineTimer{}, nil }

func (*fineTimer) sleep(d time.Duration) error {
	time.Sleep(d)
	return nil
}

func (*fineTimer) close() {}
