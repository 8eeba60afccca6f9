// Package sched is the simulator's core: the clock, the one queue of things to come, seeded random streams and the
// trace hash.
package sched

import (
	"math"
	"time"
)

// Action is a step of the simulation.
type Action interface{ Run() }

// Func is a function as an Action.
type Func func()

// Run calls f.
func (f Func) Run() { f() }

type entry struct {
	at     time.Duration
	seq    uint64
	action Action
}

func (e *entry) before(other *entry) bool {
	return e.at < other.at || e.at == other.at && e.seq < other.seq
}

// Scheduler runs actions in order of time, and those of one instant in the order in which they were added.
type Scheduler struct {
	now   time.Duration
	seq   uint64
	steps uint64
	heap  []entry
}

// Later is t plus d, where a negative d counts as none and a sum past the end of time stays there.
func Later(t, d time.Duration) time.Duration {
	return t + min(max(d, 0), math.MaxInt64-t)
}

// Now is the simulated time.
func (s *Scheduler) Now() time.Duration { return s.now }

// Steps is the number of actions that have run.
func (s *Scheduler) Steps() uint64 { return s.steps }

// At arranges an action for a time. One in the past means now.
func (s *Scheduler) At(at time.Duration, action Action) {
	s.seq++
	added := entry{max(at, s.now), s.seq, action}
	s.heap = append(s.heap, added)
	i := len(s.heap) - 1
	for i > 0 {
		parent := (i - 1) / 2
		if !added.before(&s.heap[parent]) {
			break
		}
		s.heap[i] = s.heap[parent]
		i = parent
	}
	s.heap[i] = added
}

// Step runs the next action if it is due by the deadline. Otherwise it moves the clock there and returns false.
func (s *Scheduler) Step(deadline time.Duration) bool {
	if len(s.heap) == 0 || s.heap[0].at > deadline {
		s.now = max(s.now, deadline)
		return false
	}
	next := s.heap[0]
	s.removeFirst()
	s.now = next.at
	s.steps++
	next.action.Run()
	return true
}

func (s *Scheduler) removeFirst() {
	size := len(s.heap) - 1
	last := s.heap[size]
	s.heap[size] = entry{}
	heap := s.heap[:size]
	s.heap = heap
	if size == 0 {
		return
	}
	i := 0
	for child := 1; child < size; child = 2*i + 1 {
		if child+1 < size && heap[child+1].before(&heap[child]) {
			child++
		}
		if !heap[child].before(&last) {
			break
		}
		heap[i] = heap[child]
		i = child
	}
	heap[i] = last
}
