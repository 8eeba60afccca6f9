package log

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/brokerlab/brokerlab/internal/host"
)

// A task is slow work on a log's files. A log runs its tasks one at a time, in order. At most one flush, one
// recovery point, one epoch file and one expired segment wait at once; every other task has a caller that waits for it.
type task struct {
	// plan runs in a turn, once the earlier tasks are over.
	plan func() []step
	// done runs in a later turn than the one that queued the task, even if the log was deleted. It may be nil.
	done func()
}

// A step runs in a turn or, if it blocks, as a background job. Steps that create or rename run in turns, because
// the log may be deleted during a job and its folder's name given to another.
type step struct {
	run    func() error
	blocks bool
}

func inTurn(run func() error) step { return step{run: run} }
func inJob(run func() error) step  { return step{run: run, blocks: true} }

func (l *Log) enqueue(plan func() []step, done func()) {
	l.tasks = append(l.tasks, task{plan, done})
	if len(l.tasks) == 1 {
		l.beginTask()
	}
}

// whenIdle runs fn after the tasks that are queued now.
func (l *Log) whenIdle(fn func()) { l.enqueue(func() []step { return nil }, fn) }

func (l *Log) beginTask() {
	var steps []step
	if !l.deleted {
		steps = l.tasks[0].plan()
	}
	if slices.ContainsFunc(steps, func(s step) bool { return s.blocks }) {
		l.runSteps(steps)
	} else {
		l.host.After(0, func() { l.runSteps(steps) })
	}
}

func (l *Log) runSteps(steps []step) {
	for ; len(steps) > 0 && !l.deleted; steps = steps[1:] {
		if steps[0].blocks {
			l.runJob(steps[0].run, steps[1:])
			return
		}
		if l.fatal(steps[0].run()) != nil {
			return
		}
	}
	// The task stays queued while done runs, so that what done queues cannot begin twice.
	if done := l.tasks[0].done; done != nil {
		done()
	}
	l.tasks[0] = task{}
	if l.tasks = l.tasks[1:]; len(l.tasks) > 0 {
		l.beginTask()
	}
}

func (l *Log) runJob(run func() error, rest []step) {
	var err error
	l.host.Background(func() { err = run() }, func() {
		if l.deleted || l.fatal(err) == nil {
			l.runSteps(rest)
		}
	})
}

func syncAll(files []host.File) error {
	for _, file := range files {
		if err := file.Sync(); err != nil {
			return err
		}
	}
	return nil
}

// removal frees the names at once, and then deletes the files. It is durable only if the folder is synced after it.
func (f folder) removal(names []string) []step {
	if len(names) == 0 {
		return nil
	}
	return []step{inTurn(func() error { return f.markForDeletion(names) }), inJob(func() error { return f.removeMarked(names) })}
}

func (f folder) markForDeletion(names []string) error {
	for _, name := range names {
		if err := f.rename(name, name+doomedSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// removeMarked blocks.
func (f folder) removeMarked(names []string) error {
	for _, name := range names {
		if err := f.disk.Remove(f.join(name + doomedSuffix)); err != nil {
			return err
		}
	}
	return nil
}

// replacement leaves a crash either the old contents or the new. It is durable only if the folder is synced after it.
func (f folder) replacement(name string, data []byte) []step {
	return f.replacementBy(name, func() []byte { return data })
}

// replacementBy is replacement for contents that an earlier step works out.
func (f folder) replacementBy(name string, contents func() []byte) []step {
	var file host.File
	return []step{
		inTurn(func() (err error) {
			file, err = f.write(name+temporarySuffix, contents())
			return err
		}),
		inJob(func() error {
			defer file.Close()
			return file.Sync()
		}),
		inTurn(func() error { return f.rename(name+temporarySuffix, name) }),
	}
}
