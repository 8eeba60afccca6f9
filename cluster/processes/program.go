package processes

import (
	"context"
	"sync/atomic"

	"github.com/brokerlab/brokerlab/cluster/launch"
)

// program is a process as a cluster.Program. A signal fails only if the process has ended, which exited reports.
type program struct {
	ctx     context.Context
	process *launch.Process
	// killed is about the latest run.
	killed *atomic.Bool
}

func (s *program) Start(exited func(error)) {
	killed := new(atomic.Bool)
	s.killed = killed
	if err := s.process.Start(s.ctx); err != nil {
		exited(err)
		return
	}
	ending := s.process.Ending()
	go func() {
		if err := ending(); !killed.Load() {
			exited(err)
		}
	}()
}

func (s *program) Kill() {
	if s.killed != nil {
		s.killed.Store(true)
		s.process.Kill()
	}
}

func (s *program) Stop()   { _ = s.process.Terminate() }
func (s *program) Pause()  { _ = s.process.Pause() }
func (s *program) Resume() { _ = s.process.Resume() }
