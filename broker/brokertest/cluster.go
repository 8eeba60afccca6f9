package brokertest

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/cluster/loopback"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// A Cluster is a set of running brokers and controllers. Get one from [New] or [Start].
type Cluster struct {
	live    *loopback.Cluster
	started time.Time
	timeout time.Duration
	// t is told of failures. If it is nil, they panic.
	t testing.TB
	// injected collects the faults to undo when the test of a With ends. It is nil if nobody will undo them.
	injected *faultList
	// notice is about the settings of the options.
	notice settings.Notice
}

// New returns a cluster that is already serving, and closes it when the test ends. If the test has failed by then, it
// logs the cluster's [Cluster.Timeline].
func New(t testing.TB, options ...Option) *Cluster {
	t.Helper()
	c, err := Start(options...)
	if err != nil {
		t.Fatal(err)
	}
	c.t = t
	c.warn(c.notice)
	t.Cleanup(func() {
		t.Helper()
		defer c.Close()
		c.logIfFailed()
	})
	return c
}

// Start is [New] for code that has no test, such as TestMain and examples. The caller must call [Cluster.Close].
func Start(options ...Option) (*Cluster, error) {
	c, err := start(newSetup(options))
	if err != nil {
		return nil, failure{fmt.Errorf("start the cluster: %w", err)}
	}
	return c, nil
}

func start(s setup) (*Cluster, error) {
	if s.timeout <= 0 {
		return nil, fmt.Errorf("the timeout must be more than 0, not %s", s.timeout)
	}
	if isInBubble() {
		return nil, errors.New("it cannot run inside synctest.Test, whose clock stands still while the brokers wait on real sockets: " +
			"use it in a plain test, or run a scenario in the simulator")
	}
	ctx, cancel := context.WithTimeout(context.Background(), max(s.timeout, defaultTimeout))
	defer cancel()
	started := time.Now()
	live, err := loopback.Start(ctx, loopback.Options{
		Spec:        s.Spec,
		Links:       true,
		SkipFsync:   true,
		ElasticTime: true,
	})
	if err != nil {
		return nil, err
	}
	c := &Cluster{live: live, started: started, timeout: s.timeout, notice: settings.Broker.Notice(s.Config)}
	for _, config := range s.NodeConfig {
		c.notice = settings.Join(c.notice, settings.Broker.Notice(config))
	}
	for _, topic := range s.topics {
		c.notice = settings.Join(c.notice, settings.Topic.Notice(topic.Config))
		if err := c.createTopic(ctx, topic); err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, nil
}

// isInBubble recognises synctest's clock, which alone gives times with no monotonic reading.
func isInBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal would ignore the reading.
}

// Addrs returns the brokers' addresses as host:port, in the order of their ids. A broker keeps its address through
// every fault.
func (c *Cluster) Addrs() []string { return c.live.Addrs() }

// Close ends every node, frees the ports and deletes the data. Calling it again does nothing.
func (c *Cluster) Close() { c.live.Close() }

// With lends the cluster to a subtest, or to one of the tests that share a cluster from [Start]. The result reports
// its failures to t. When t ends, the faults injected through it are undone, and if t has failed, the timeline since
// this call is logged. The cluster goes on running: call [Cluster.WaitForReady] to see it recover.
func (c *Cluster) With(t testing.TB) *Cluster {
	t.Helper()
	lent := *c
	lent.t, lent.started, lent.injected = t, time.Now(), &faultList{}
	if c.t == nil {
		lent.warn(c.notice)
	}
	t.Cleanup(func() {
		t.Helper()
		lent.logIfFailed()
		lent.injected.undoAll()
	})
	return &lent
}

func (c *Cluster) warn(notice settings.Notice) {
	if c.t == nil {
		return
	}
	c.t.Helper()
	for _, warning := range notice.Warnings() {
		c.t.Logf("brokertest: %s", warning)
	}
}

func (c *Cluster) logIfFailed() {
	c.t.Helper()
	if c.t.Failed() {
		c.t.Logf("brokertest: the cluster's timeline:\n%s", c.Timeline())
	}
}

// WaitForReady waits until every broker and controller serves.
func (c *Cluster) WaitForReady() {
	c.test().Helper()
	c.must(c.live.WaitForReady)
}
