package load

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// fineTimer sleeps on a timerfd. An idle Go program rounds its own timers up to a millisecond, which is more than
// the latency being measured, while a descriptor wakes it at once and no core is spent on spinning.
type fineTimer struct {
	file *os.File
	raw  syscall.RawConn
}

func newFineTimer() (*fineTimer, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "timer")
	raw, err := file.SyscallConn()
	return &fineTimer{file, raw}, err
}

// sleep may return early. Setting the timer clears its count, so it never needs reading.
func (t *fineTimer) sleep(d time.Duration) error {
	var set bool
	var setErr error
	err := t.raw.Read(func(fd uintptr) bool {
		if set {
			return true
		}
		set = true
		setErr = unix.TimerfdSettime(int(fd), 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil)
		return setErr != nil
	})
	if err != nil {
		return err
	}
	return setErr
}

func (t *fineTimer) close() { _ = t.file.Close() }
