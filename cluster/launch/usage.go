package launch

import (
	"fmt"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// Usage is what a process has taken: for a node, since its latest start.
type Usage struct {
	// CPU is user and system time together. Linux counts it in hundredths of a second.
	CPU time.Duration
	// RSS is resident memory in bytes, and PeakRSS the most there has been. Only Linux keeps that mark:
	// elsewhere it is the most that a call of Usage has seen.
	RSS, PeakRSS int64
}

// Usage fails if the node is not running.
func (p *Process) Usage() (Usage, error) {
	if err := p.requireRunning(); err != nil {
		return Usage{}, err
	}
	usage, err := p.current.usage()
	if err != nil {
		return Usage{}, fmt.Errorf("cannot read what %s uses: %w", p, err)
	}
	return usage, nil
}

func (c *child) usage() (Usage, error) {
	pid := c.command.Process.Pid
	probe := process.Process{Pid: int32(pid)}
	times, err := probe.Times()
	if err != nil {
		return Usage{}, err
	}
	memory, err := probe.MemoryInfo()
	if err != nil {
		return Usage{}, err
	}
	peak, err := c.memory.peak(pid, int64(memory.RSS))
	return Usage{CPU: time.Duration((times.User + times.System) * float64(time.Second)), RSS: int64(memory.RSS), PeakRSS: peak}, err
}
