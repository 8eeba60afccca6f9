package launch

import (
	"os/exec"
	"syscall"
	"time"
)

// sampleInterval bounds how much of a command's end the samples of its memory can miss.
const sampleInterval = 5 * time.Millisecond

// Measure runs a command that has no SysProcAttr to its end, and says what it took. RSS is zero. So is PeakRSS, for a
// small command that ends before it can be sampled.
//
// A child shares its parent's memory until it execs, and Linux counts that in the child's ru_maxrss. So the figure is
// the child's own only if it is above this process's peak. Below that, samples of the running child stand in for it.
func Measure(command *exec.Cmd) (Usage, error) {
	command.SysProcAttr = tiedToParent()
	c, err := startChild(command)
	if err != nil {
		return Usage{}, err
	}
	peak := c.samplePeakUntilExit()
	if c.err != nil {
		return Usage{}, c.err
	}
	var parent syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &parent); err != nil {
		return Usage{}, err
	}
	state := command.ProcessState
	if own, ok := state.SysUsage().(*syscall.Rusage); ok && own.Maxrss > parent.Maxrss {
		peak = own.Maxrss * maxrssUnitBytes
	}
	return Usage{CPU: state.UserTime() + state.SystemTime(), PeakRSS: peak}, nil
}

func (c *child) samplePeakUntilExit() (peak int64) {
	ticker := time.NewTicker(sampleInterval)
	defer ticker.Stop()
	for {
		if usage, err := c.usage(); err == nil { // It fails once the child is ending.
			peak = max(peak, usage.PeakRSS)
		}
		select {
		case <-c.exited:
			return peak
		case <-ticker.C:
		}
	}
}
