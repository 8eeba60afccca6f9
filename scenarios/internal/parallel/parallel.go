// Package parallel spreads simulated runs over every core.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Each does jobs 0 to count-1, until one fails or ctx ends. It calls done after each, one call at a time.
func Each(ctx context.Context, count int, do func(ctx context.Context, job int) error, done func()) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	var taken atomic.Int64
	var telling sync.Mutex
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for job := int(taken.Add(1)) - 1; job < count; job = int(taken.Add(1)) - 1 {
				if err := do(ctx, job); err != nil {
					abort(err)
					return
				}
				telling.Lock()
				done()
				telling.Unlock()
			}
		})
	}
	workers.Wait()
	return context.Cause(ctx)
}
