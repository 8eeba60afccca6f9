package loopback

import (
	"context"
	"fmt"
)

// Shutdown lifts every fault and stops the nodes gracefully. If ctx ends first, it kills the rest and says so.
// Either way, it leaves as little as Close. The error also names the nodes that halted and did not serve again.
func (c *Cluster) Shutdown(ctx context.Context) error {
	defer c.Close()
	c.cancel()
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
	c.turn(func() { _, halts = c.inner.Halts() })
	return halts
}

// Close kills the nodes, and returns once no goroutine, descriptor, port or temporary file is left.
func (c *Cluster) Close() {
	c.closing.Do(func() {
		c.cancel()
		c.turn(func() {
			if c.inner != nil {
				c.inner.Abandon()
			}
		})
		c.target.Close()
		if c.inner != nil {
			c.inner.CancelJobs(ErrClosed) // in case the director had ended already
		}
		c.markGone()
	})
}
