package loopback

import (
	"context"
	"fmt"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// Do runs fn as a turn of the director, and waits for it. Fn must not call a method of c that waits for a turn.
func (c *Cluster) Do(fn func(*cluster.Cluster)) error {
	return c.try(func() error {
		fn(c.inner)
		c.announceChange()
		return nil
	})
}

// try runs fn as a turn of the director, unless closing has begun.
func (c *Cluster) try(fn func() error) error {
	err := ErrClosed
	c.turn(func() {
		if c.ctx.Err() == nil {
			err = fn()
		}
	})
	return err
}

// turn returns once fn has run as a turn of the director, or never will.
func (c *Cluster) turn(fn func()) {
	done := make(chan struct{})
	c.director().Post(func() {
		fn()
		close(done)
	})
	select {
	case <-done:
	case <-c.gone.Done():
	}
}

// directorExited follows a panic in one of the director's turns.
func (c *Cluster) directorExited(err error) {
	c.halt(fmt.Errorf("the cluster's director ended: %w", err))
	c.cancel()
	c.markGone()
}

// Halted is closed once every broker has halted by itself, and none has served since. Halts during a fault do not count.
func (c *Cluster) Halted() <-chan struct{} { return c.halted.Done() }

// Err is why Halted is closed, or nil.
func (c *Cluster) Err() error { return context.Cause(c.halted) }

var phaseWords = map[history.Phase]string{history.Undone: "undo ", history.NeverFired: "never fired: "}

func (c *Cluster) record(entry history.Entry) {
	switch entry.Type {
	case history.Event:
		c.timeline.AddEvent(entry.Client, entry.Event)
		switch entry.Event.(type) {
		case event.NodeExited, event.InvariantBroken:
			if all, halts := c.inner.Halts(); all {
				c.halt(halts)
			}
		}
	case history.Fault:
		c.timeline.AddFault(phaseWords[entry.Fault.Phase] + entry.Fault.Text)
	}
	c.announceChange()
	if c.options.Record != nil {
		c.options.Record(entry)
	}
}

func (c *Cluster) announceChange() {
	if c.changed != nil {
		close(c.changed)
		c.changed = nil
	}
}

// await waits until lack, which is asked in the director's turns, has no objection.
func (c *Cluster) await(ctx context.Context, what string, lack func() error) error {
	for {
		var changed <-chan struct{}
		var objection error
		err := c.try(func() error {
			if c.changed == nil {
				c.changed = make(chan struct{})
			}
			changed, objection = c.changed, lack()
			return nil
		})
		if err != nil || objection == nil {
			return err
		}
		select {
		case <-changed:
		case <-c.ctx.Done():
			return ErrClosed
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return fmt.Errorf("waiting for %s: %w; last seen: %w", what, ctx.Err(), objection)
		}
	}
}

// Call begins something in a turn of the director, and waits until it calls done. If ctx ends or the cluster closes
// first, it calls the cancel that begin returned, after which done must come within that turn.
func (c *Cluster) Call(ctx context.Context, begin func(inner *cluster.Cluster, done func(error)) (cancel func(cause error))) error {
	ended := make(chan error, 1)
	var cancel func(error)
	err := ctx.Err()
	if err == nil {
		err = c.Do(func(inner *cluster.Cluster) { cancel = begin(inner, func(err error) { ended <- err }) })
	}
	if err != nil {
		return err
	}
	select {
	case err = <-ended:
	case <-c.ctx.Done():
		c.turn(func() { cancel(ErrClosed) })
		return ErrClosed
	case <-ctx.Done():
		c.turn(func() { cancel(ctx.Err()) })
		select {
		case err = <-ended:
		case <-c.gone.Done():
			return ErrClosed
		}
	}
	if err != nil && c.ctx.Err() != nil {
		return ErrClosed
	}
	return err
}

// administer runs an administrator's job, and waits for it.
func (c *Cluster) administer(ctx context.Context, work func(*admin.Client) error) error {
	return c.Call(ctx, func(inner *cluster.Cluster, done func(error)) func(error) { return inner.Run(work, done).Cancel })
}
