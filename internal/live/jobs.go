package live

// maxWorkers bounds the jobs that run at once, since each may block a thread in the kernel.
const maxWorkers = 32

type job struct{ work, done func() }

// jobs is guarded by the node's lock. It is as long as the node's own code makes it.
type jobs struct {
	waiting []job
	workers int
}

func (n *node) Background(work, done func()) {
	switch {
	case n.dead.Load():
	case n.jobs.workers == maxWorkers:
		n.jobs.waiting = append(n.jobs.waiting, job{work, done})
	default:
		n.jobs.workers++
		n.machine.goroutines.Go(func() { n.workOn(job{work, done}) })
	}
}

// workOn runs a job, and then waiting ones for as long as there are any.
func (n *node) workOn(j job) {
	for more := true; more && !n.dead.Load(); {
		failure := catch(j.work)
		if !n.enter() {
			return
		}
		if failure != nil {
			n.Exit(failure)
		} else if j.done != nil {
			n.run(j.done)
		}
		if more = len(n.jobs.waiting) > 0; more {
			j, n.jobs.waiting[0] = n.jobs.waiting[0], job{}
			n.jobs.waiting = n.jobs.waiting[1:]
		} else {
			n.jobs.workers--
		}
		n.leave()
	}
}
