package stage

import (
	"context"
	"sync/atomic"

	"github.com/brokerlab/brokerlab/scenarios/internal/launch"
)

// server is a process as a cluster.Server. A signal fails only if the process has ended, which exited reports.
type server struct {
	ctx     context.Context
	process *launch.Process
	// killed is about the latest run.
	killed *atomic.Bool
}

func (s *server) Start(exited func(error)) {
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

func (s *server) Kill() {
	if s.killed != nil {
		s.killed.Store(true)
		s.process.Kill()
	}
}

func (s *server) Stop()   { _ = s.process.Terminate() }
func (s *server) Pause()  { _ = s.process.Pause() }
func (s *server) Resume() { _ = s.process.Resume() }
