// Package load drives any Kafka-compatible cluster over real sockets and measures it.
//
// [Run] is a whole measurement through franz-go. [Conn] speaks to one partition on a plain socket, for measurements
// in which a client library would cost more than the broker.
package load

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

const (
	// patience bounds each step that waits on the cluster outside the measured time.
	patience = time.Minute
	// ballastBytes are held and never touched, so that the collector runs seldom though the live heap is small.
	ballastBytes = 64 << 20
)

// Outcome is what happened inside the measured window.
type Outcome struct {
	// Produced and Consumed count the records acknowledged and received. Bytes are the values of those produced.
	Produced, Consumed, Bytes int64
	Elapsed                   time.Duration
	// Ack and EndToEnd hold, for every record scheduled inside the window, the microseconds from its scheduled time.
	// Flat out, a batch's worth of records is scheduled at once, and counts as acknowledged when its last one is.
	Ack, EndToEnd *hdrhistogram.Histogram
	// Lateness is the load's own share of both: the microseconds from a record's scheduled time until it was handed
	// to the client. It is empty flat out.
	Lateness *hdrhistogram.Histogram
}

// run is the state that the producers and the consumer share. Times are measured from epoch.
type run struct {
	Spec
	epoch time.Time
	fail  context.CancelCauseFunc
	// opens and closes bound the window. They are set before the first scheduled record is made.
	opens, closes   atomic.Int64
	acked, received atomic.Int64
	ackLock         sync.Mutex
	outcome         Outcome
}

func (r *run) now() time.Duration { return time.Since(r.epoch) }

func (r *run) inWindow(due time.Duration) bool {
	return int64(due) >= r.opens.Load() && int64(due) < r.closes.Load()
}

// Run makes a topic, loads it, and deletes it. It fails unless every record was acknowledged and then arrived, once
// and in its producer's order.
func Run(ctx context.Context, spec Spec) (_ Outcome, err error) {
	if spec, err = spec.complete(); err != nil {
		return Outcome{}, err
	}
	spec.Topic += "-" + rand.Text()[:10]
	if err := CreateTopic(ctx, spec.Cluster, spec.Topic, spec.Partitions, spec.Replication, spec.TopicConfig); err != nil {
		return Outcome{}, err
	}
	defer func() { err = errors.Join(err, deleteTopic(ctx, spec.Cluster, spec.Topic)) }()
	defer runtime.KeepAlive(make([]byte, ballastBytes))

	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	r := &run{Spec: spec, epoch: time.Now(), fail: fail}
	r.outcome = Outcome{Ack: newHistogram(), EndToEnd: newHistogram(), Lateness: newHistogram()}
	err = r.play(running)
	if err = cmp.Or(context.Cause(running), err); err != nil {
		return Outcome{}, fmt.Errorf("load on %s: %w", spec.Topic, err)
	}
	return r.outcome, nil
}

func (r *run) play(ctx context.Context) error {
	producers, err := connectProducers(ctx, r)
	defer producers.close()
	if err != nil {
		return err
	}
	reader := newConsumer(r)
	defer reader.close()
	if r.Consume {
		// Once the greetings have arrived, every partition is being fetched.
		if err := reader.readUntil(ctx, r.acked.Load()); err != nil {
			return err
		}
	}

	start := r.now()
	r.opens.Store(int64(start + r.Warmup))
	r.closes.Store(int64(start + r.Warmup + r.Duration))
	following, stopFollowing := context.WithCancel(ctx)
	var sending, reading sync.WaitGroup
	if r.Consume {
		reading.Go(func() { reader.follow(following) })
	}
	sending.Go(func() { producers.send(ctx, start) })
	r.measure(ctx)
	stuck := time.AfterFunc(patience, func() { r.fail(fmt.Errorf("records were unacknowledged %v after the end", patience)) })
	sending.Wait()
	err = producers.flush(ctx)
	stuck.Stop()
	stopFollowing()
	reading.Wait()
	if err != nil {
		return err
	}
	return reader.finish(ctx, producers.sent)
}

// measure reads the counters at both ends of the window.
func (r *run) measure(ctx context.Context) {
	edge := func(at int64, start bool) (now time.Duration, acked, received int64) {
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(at) - r.now()):
		}
		now, acked, received = r.now(), r.acked.Load(), r.received.Load()
		if r.OnMeasure != nil {
			r.OnMeasure(start)
		}
		return now, acked, received
	}
	opened, ackedBefore, receivedBefore := edge(r.opens.Load(), true)
	closed, acked, received := edge(r.closes.Load(), false)
	r.outcome.Elapsed = closed - opened
	r.outcome.Produced, r.outcome.Consumed = acked-ackedBefore, received-receivedBefore
	r.outcome.Bytes = r.outcome.Produced * int64(r.RecordBytes)
}

func newHistogram() *hdrhistogram.Histogram { return hdrhistogram.New(1, time.Hour.Microseconds(), 3) }

// observe counts a delay n times. One beyond the histogram's range counts as its highest value.
func observe(h *hdrhistogram.Histogram, delay time.Duration, n int) {
	_ = h.RecordValues(min(max(delay.Microseconds(), 1), h.HighestTrackableValue()), int64(n))
}
