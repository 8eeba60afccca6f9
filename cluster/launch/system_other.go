//go:build !linux

package launch

import (
	"sync"
	"syscall"
)

// tiedToParent leaves a child in its parent's process group, so that Ctrl-C and a closed terminal end both.
// Only Linux can also end a child whose parent is killed outright.
func tiedToParent() *syscall.SysProcAttr { return nil }

// maxrssUnitBytes is the unit of ru_maxrss on macOS.
const maxrssUnitBytes = 1

// peakMemory remembers the most that it has been shown.
type peakMemory struct {
	mu   sync.Mutex
	most int64
}

func (m *peakMemory) peak(_ int, resident int64) (int64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.most = max(m.most, resident)
	return m.most, nil
}
