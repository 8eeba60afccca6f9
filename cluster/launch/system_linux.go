package launch

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// tiedToParent has the kernel kill a child however its parent ends. A process group of its own keeps Ctrl-C from
// starting a graceful shutdown that the parent did not ask for.
func tiedToParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}

// maxrssUnitBytes is the unit of ru_maxrss.
const maxrssUnitBytes = 1 << 10

// peakMemory reads the kernel's high-water mark, which gopsutil does not give.
type peakMemory struct{}

func (*peakMemory) peak(pid int, resident int64) (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, mark, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	if _, err := fmt.Sscan(mark, &kibibytes); err != nil {
		return 0, fmt.Errorf("no high-water mark of memory: %w", err)
	}
	return max(resident, kibibytes<<10), nil
}
