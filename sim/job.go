package sim

import (
	"iter"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/sim/internal/sched"
)

const jobStartDelay = 20 * time.Microsecond

// job is a background job. It is a coroutine that parks at each disk call that takes time, so that turns, other jobs
// and crashes can land in the middle of it.
type job struct {
	node   *node
	index  int // in node.jobs
	done   func()
	resume func() (wait time.Duration, parked bool)
	stop   func()
	park   func(wait time.Duration) bool
	failed *host.PanicError
}

func (n *node) Background(work, done func()) {
	if n.thread.Ended() {
		return
	}
	j := &job{node: n, index: len(n.jobs), done: done}
	j.resume, j.stop = iter.Pull(func(yield func(time.Duration) bool) {
		defer func() {
			if value := recover(); value != nil {
				j.failed = panicError(value)
			}
		}()
		j.park = yield
		work()
	})
	n.jobs = append(n.jobs, j)
	n.machine.world.scheduler.At(n.Now()+jobStartDelay, j)
}

// Urgently needs no queue to jump: all jobs run at once.
func (n *node) Urgently(work, done func()) { n.Background(work, done) }

// Run takes the job up to its next wait, or to its end.
func (j *job) Run() {
	n, w := j.node, j.node.machine.world
	if n.thread.Ended() {
		return
	}
	n.working = j
	wait, parked := j.resume()
	n.working = nil
	if parked {
		w.scheduler.At(sched.Later(w.Now(), wait), j)
		return
	}
	if last := len(n.jobs) - 1; last >= 0 { // A node that has ended has no jobs.
		n.jobs[last].index, n.jobs[j.index] = j.index, n.jobs[last]
		n.jobs = slices.Delete(n.jobs, last, last+1)
	}
	if j.failed != nil {
		n.crash(j.failed)
	} else {
		n.thread.At(w.Now(), j.done)
	}
}

// Spend implements disk.Process. A job waits by itself, while a turn holds up its whole node.
func (n *node) Spend(d time.Duration) bool {
	switch {
	case d == 0 || n.thread.Ended():
	case n.working != nil:
		n.working.park(d)
	default:
		n.thread.Charge(d)
	}
	return !n.thread.Ended()
}

// stopJobs lets the parked jobs of a dead node run out. Every disk call fails them, so they have no effect.
func (n *node) stopJobs() {
	for _, j := range n.jobs {
		if j != n.working {
			j.stop()
		}
	}
	n.jobs = nil
}
