package external

import (
	"context"
	"time"

	"github.com/brokerlab/brokerlab/internal/fault"
)

// server is a broker as the director sees it. A command may take long, so it runs outside the director's turns,
// after that broker's earlier ones. Faults on different brokers go on at once.
type server struct {
	broker *broker
	// run is done once the run is over, and fail ends it.
	run  context.Context
	fail context.CancelCauseFunc

	// These belong to the director's turns.
	exited func(error)
	// idle is closed when the last command that was queued has returned.
	idle chan struct{}
	// faults counts those that overlap, since an effect lasts until the last of them is undone.
	faults map[effect]int
}

func newServer(run context.Context, fail context.CancelCauseFunc, b *broker) *server {
	s := &server{broker: b, run: run, fail: fail, idle: make(chan struct{}), faults: map[effect]int{}}
	close(s.idle)
	return s
}

// enqueue drops a job whose turn comes after the end of the run, and leaves it to restore to undo what was done.
func (s *server) enqueue(job func() error) {
	earlier, done := s.idle, make(chan struct{})
	s.idle = done
	go func() {
		defer close(done)
		if <-earlier; s.run.Err() != nil {
			return
		}
		if err := job(); err != nil {
			s.fail(err)
		}
	}()
}

func (s *server) apply(e effect) { s.enqueue(func() error { return s.broker.apply(e) }) }
func (s *server) undo(e effect)  { s.enqueue(func() error { return s.broker.undo(e) }) }

// Start runs no command for a broker that no fault has taken down.
func (s *server) Start(exited func(error)) {
	s.exited = exited
	s.undo(effect{verb: fault.Kill})
}

func (s *server) Stop() {
	exited := s.exited
	s.enqueue(func() error {
		err := s.broker.apply(effect{verb: fault.Stop})
		if err == nil {
			exited(nil)
		}
		return err
	})
}

func (s *server) Kill()   { s.apply(effect{verb: fault.Kill}) }
func (s *server) Pause()  { s.apply(effect{verb: fault.Pause}) }
func (s *server) Resume() { s.undo(effect{verb: fault.Pause}) }

// Do implements cluster.Commanded.
func (s *server) Do(verb string, by time.Duration) (undo func()) {
	e := effect{verb, by}
	s.apply(e)
	s.faults[e]++
	return func() {
		if s.faults[e]--; s.faults[e] == 0 && !isDown(e) {
			s.undo(e)
		}
	}
}

// restore undoes all that is still in force. The director must have ended.
func (s *server) restore() error {
	<-s.idle
	return s.broker.undoAll()
}
