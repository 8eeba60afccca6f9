package loopback

import (
	"context"
	"fmt"
	"os"
)

// Shutdown lifts every fault and stops the nodes gracefully. If ctx ends first, it kills the rest and says so.
// Either way, it leaves as little as Close. The error also names the nodes that halted and did not serve again.
func (c *Cluster) Shutdown(ctx context.Context) error {
	defer c.Close()
	c.beginClosing()
	stopped, done := context.WithCancel(c.gone)
	defer done()
	c.turn(func() { c.inner.Shutdown(done) })
	select {
	case <-stopped.Done():
	case <-ctx.Done():
	}
	if stopped.Err() == nil {
		return fmt.Errorf("the nodes were killed before all had stopped: %w", context.Cause(ctx))
	}
	var halts error
	c.turn(func() { halts = c.survey().halts() })
	return halts
}

// Close kills the nodes, and returns once no goroutine, descriptor, port or temporary file is left.
func (c *Cluster) Close() {
	c.closing.Do(func() {
		c.beginClosing()
		c.turn(func() {
			if c.inner != nil {
				c.inner.Abandon()
			}
		})
		c.running.Wait()
		c.director.Close()
		c.markGone()
		c.ticking.Wait()
		for _, machine := range c.machines {
			machine.Close()
		}
		c.network.close()
		if c.temporary != "" {
			_ = os.RemoveAll(c.temporary) // Nobody could do better, and the system clears its temporary files.
		}
	})
}

func (c *Cluster) beginClosing() {
	c.entering.Lock()
	defer c.entering.Unlock()
	c.cancel()
}

// enter adds one to running, unless closing has begun.
func (c *Cluster) enter() error {
	c.entering.Lock()
	defer c.entering.Unlock()
	if c.ctx.Err() != nil {
		return ErrClosed
	}
	c.running.Add(1)
	return nil
}

// background runs fn on a goroutine that Close waits for. Fn must end soon after c.ctx does.
func (c *Cluster) background(fn func()) error {
	if err := c.enter(); err != nil {
		return err
	}
	go func() {
		defer c.running.Done()
		fn()
	}()
	return nil
}
