package live

import (
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
)

// Machines is the machines of one world, by name, with the clock that they share. It is safe for concurrent use.
type Machines struct {
	// Origin is when Clock read 0.
	Origin  time.Time
	options func(name string) Options

	mu      sync.Mutex
	byName  map[string]*Machine
	inOrder []*Machine
}

// NewMachines asks for the options of each machine once.
func NewMachines(options func(name string) Options) *Machines {
	return &Machines{Origin: time.Now(), options: options, byName: map[string]*Machine{}}
}

// Clock is real, monotonic time.
func (m *Machines) Clock() time.Duration { return time.Since(m.Origin) }

// Machine returns the same machine each time that it is given the same name.
func (m *Machines) Machine(name string) host.Machine {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byName[name] == nil {
		m.byName[name] = NewMachine(name, m.options(name))
		m.inOrder = append(m.inOrder, m.byName[name])
	}
	return m.byName[name]
}

// Close closes them in the order in which they were made, so that one which starts the others goes first.
func (m *Machines) Close() {
	for i := 0; ; i++ {
		m.mu.Lock()
		all := m.inOrder
		m.mu.Unlock()
		if i == len(all) {
			return
		}
		all[i].Close()
	}
}
