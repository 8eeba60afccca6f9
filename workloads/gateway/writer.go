package gateway

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads/internal/producer"
)

const (
	// stallAfter is how long a partition may leave writes unanswered before it is given no more.
	stallAfter = time.Second
	// shortPatience replaces Patience while any partition is stalled, since this node may be the one cut off.
	shortPatience = 500 * time.Millisecond
)

var errUnacknowledged = errors.New("the write was not acknowledged in time, and may yet land")

func unavailable(why string) error { return fmt.Errorf("%w: %s", ErrUnavailable, why) }

// writer gives up on behalf of callers, while its producer never does. So the writes that stalled a partition are
// also what finds out that it is back.
type writer struct {
	host     host.Host
	producer *producer.Producer
	lanes    []lane
	// queue holds records while the producer is blocked.
	queue   []producer.Record
	callers map[int64]caller
	lastTag int64
}

// lane is the writes to one partition that have no result.
type lane struct {
	outstanding int
	// movedAt is when the last result came, or the wait for one began.
	movedAt time.Duration
}

type caller struct {
	done    func(int64, error)
	timeout host.Timer
}

func newWriter(h host.Host, config producer.Config, partitions int32) *writer {
	w := &writer{host: h, lanes: make([]lane, partitions), callers: map[int64]caller{}}
	w.producer = producer.New(h, config, producer.Hooks{Done: w.settle, Unblocked: w.feed})
	return w
}

func (w *writer) isStalled(l lane) bool {
	return l.outstanding > 0 && w.host.Now()-l.movedAt >= stallAfter
}

// write's done must not write again in the same turn.
func (w *writer) write(record producer.Record, done func(int64, error)) {
	l := &w.lanes[record.Partition]
	if w.isStalled(*l) {
		done(-1, unavailable(fmt.Sprintf("partition %d takes no writes from this node", record.Partition)))
		return
	}
	patience := Patience
	if slices.ContainsFunc(w.lanes, w.isStalled) {
		patience = shortPatience
	}
	if l.outstanding++; l.outstanding == 1 {
		l.movedAt = w.host.Now()
	}
	w.lastTag++
	record.Tag = w.lastTag
	w.callers[record.Tag] = caller{done, w.host.After(patience, func() { w.answer(record.Tag, -1, errUnacknowledged) })}
	w.queue = append(w.queue, record)
	w.feed()
}

func (w *writer) feed() {
	for len(w.queue) > 0 && !w.producer.Blocked() {
		record := w.queue[0]
		w.queue = w.queue[1:]
		w.producer.Send(record)
	}
}

func (w *writer) settle(tag int64, result producer.Result) {
	l := &w.lanes[result.Partition]
	l.outstanding, l.movedAt = l.outstanding-1, w.host.Now()
	err := result.Err
	switch {
	case err != nil && !result.MaybeAppended:
		err = unavailable(err.Error())
	case err == nil && result.Offset < 0:
		err = errors.New("the broker has the write, but did not say where")
	}
	w.answer(tag, result.Offset, err)
}

func (w *writer) answer(tag, offset int64, err error) {
	if c, waiting := w.callers[tag]; waiting {
		delete(w.callers, tag)
		c.timeout.Stop()
		c.done(offset, err)
	}
}
