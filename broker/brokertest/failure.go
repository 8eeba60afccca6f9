package brokertest

import (
	"context"
	"errors"
	"fmt"
)

// failure is what a method could not do, and why.
type failure struct{ cause error }

func (f failure) Error() string { return "brokertest: " + f.cause.Error() }
func (f failure) Unwrap() error { return f.cause }

// Try calls fn with a cluster whose first failure ends fn, and not the test. It returns that failure, or nil. Use it
// where failing is an answer, and on goroutines other than the test's own.
func (c *Cluster) Try(fn func(c *Cluster)) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r
		default:
			panic(r)
		}
	}()
	trying := *c
	trying.t = nil
	fn(&trying)
	return nil
}

// helper is the part of a test that keeps this package's lines out of its log.
type helper interface{ Helper() }

type noTest struct{}

func (noTest) Helper() {}

// test returns something to call Helper on. That call marks its direct caller, so it cannot be made here.
func (c *Cluster) test() helper {
	if c.t == nil {
		return noTest{}
	}
	return c.t
}

// must runs work under the cluster's timeout, and does not return if it fails. The error must say what the work was.
func (c *Cluster) must(work func(context.Context) error) {
	c.test().Helper()
	ctx, cancel := context.WithTimeout(context.Background(), c.timeout)
	defer cancel()
	err := work(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("gave up after %s: %w", c.timeout, err)
	}
	switch {
	case err == nil:
	case c.t == nil:
		panic(failure{err})
	default:
		c.t.Fatal(failure{err})
	}
}
