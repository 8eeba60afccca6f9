package live

// maxWorkers bounds the jobs that run at once, urgent ones aside, since each may block a thread in the kernel.
const maxWorkers = 32

type job struct{ work, done func() }

// jobs is guarded by the node's lock. It is as long as the node's own code makes it.
type jobs struct {
	waiting []job
	workers int
}

func (n *node) Background(work, done func()) { n.submit(&n.jobs, job{work, done}) }

// Urgently gives the job a queue to itself.
func (n *node) Urgently(work, done func()) { n.submit(&jobs{}, job{work, done}) }

func (n *node) submit(queue *jobs, j job) {
	switch {
	case n.dead.Load():
	case queue.workers == maxWorkers:
		queue.waiting = append(queue.waiting, j)
	default:
		queue.workers++
		n.machine.goroutines.Go(func() { n.workOn(queue, j) })
	}
}

// workOn runs a job, and then waiting ones for as long as there are any.
func (n *node) workOn(queue *jobs, j job) {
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
		if more = len(queue.waiting) > 0; more {
			j, queue.waiting[0] = queue.waiting[0], job{}
			queue.waiting = queue.waiting[1:]
		} else {
			queue.workers--
		}
		n.leave()
	}
}
