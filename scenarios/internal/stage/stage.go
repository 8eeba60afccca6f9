// Package stage plays a scenario in real time. The lab's clients run in this program, and the servers outside it.
package stage

import (
	"context"
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/live"
	"github.com/brokerlab/brokerlab/scenarios/internal/director"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// Play gives a world its machines and its clock, and plays a valid scenario in it. Once it has returned, nothing
// calls the world's servers or its network.
func Play(ctx context.Context, s spec.Scenario, world director.World) (*history.History, error) {
	return play(ctx, s, world, func(string) live.Options { return live.Options{} })
}

// play asks connect for the options of each machine, once.
func play(ctx context.Context, s spec.Scenario, world director.World, connect func(name string) live.Options) (*history.History, error) {
	type ending struct {
		history *history.History
		err     error
	}
	ended, began := make(chan ending, 1), time.Now()
	machines := &machines{byName: map[string]*live.Machine{}, connect: connect}
	defer machines.close()
	world.Machine, world.Clock = machines.named, func() time.Duration { return time.Since(began) }
	var once sync.Once
	director.Start(s, world, func(h *history.History, err error) { once.Do(func() { ended <- ending{h, err} }) })
	select {
	case end := <-ended:
		return end.history, end.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

type machines struct {
	connect func(name string) live.Options

	mutex   sync.Mutex
	byName  map[string]*live.Machine
	inOrder []*live.Machine
}

func (m *machines) named(name string) host.Machine {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	machine, ok := m.byName[name]
	if !ok {
		machine = live.NewMachine(name, m.connect(name))
		m.byName[name], m.inOrder = machine, append(m.inOrder, machine)
	}
	return machine
}

// close begins with the director's machine, which is the first, and the only one that adds others or starts nodes.
func (m *machines) close() {
	m.all()[0].Close()
	for _, machine := range m.all()[1:] {
		machine.Close()
	}
}

func (m *machines) all() []*live.Machine {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.inOrder
}
