// Package producer is a deterministic Kafka producer that behaves as the Java producer does.
package producer

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// AnyPartition leaves the choice to the partitioner.
const AnyPartition = -1

// The failures that come from the producer itself. A broker's are *kerr.Error.
var (
	ErrNoMetadata      = errors.New("no metadata for the partition within max.block.ms")
	ErrBufferExhausted = errors.New("buffer.memory stayed full for max.block.ms")
	ErrTooLarge        = errors.New("the record is larger than max.request.size or buffer.memory")
	ErrExpired         = errors.New("delivery.timeout.ms passed")
	ErrClosed          = errors.New("the producer was closed")
)

// Record is a record to send. The producer copies its bytes by the time that it takes the next record.
type Record struct {
	Topic      string
	Partition  int32
	Key, Value []byte
	Headers    []batch.Header
	// Tag comes back with the result.
	Tag int64
}

// Result is what became of a record.
type Result struct {
	Topic string
	// Partition is AnyPartition if none was chosen. Offset is -1 on failure, and if the broker told none.
	Partition int32
	Offset    int64
	// Batch numbers, from 1, the batches that were acknowledged.
	Batch int64
	// Attempts is how many times the record reached a socket. The last went to Node, as leader in Epoch.
	Attempts    int
	Node, Epoch int32
	Err         error
	// MaybeAppended is whether a record that failed could be in the log nonetheless.
	MaybeAppended bool
}

// Hooks are how a producer calls its application.
type Hooks struct {
	// Done is called once for each record, possibly from inside Send. It must not call the producer.
	Done func(tag int64, r Result)
	// Unblocked is called when the record that blocked has been taken, or has failed.
	Unblocked func()
}

// Producer sends records in batches. All that it holds counts against buffer.memory.
type Producer struct {
	host   host.Host
	config Config
	hooks  Hooks
	client *client.Client

	topics []*topic
	named  map[string]*topic
	// active is the partitions that have batches, queued or in flight.
	active    []*partition
	freeBytes int
	blocked   *blockedSend
	flushed   func()
	// expiry rings no later than the oldest batch's delivery timeout.
	expiry     *host.Alarm
	identity   identity
	fatal      error
	ackedCount int64
	drainTurn  int
	waiting    []nodeWait
	// txn is nil unless the producer is transactional.
	txn *transactor
}

// blockedSend is a Send in which Java's application thread would be waiting.
type blockedSend struct {
	record    Record
	deadline  time.Duration
	forMemory bool
}

// New returns a producer that starts to connect in a later turn.
func New(h host.Host, config Config, hooks Hooks) *Producer {
	p := &Producer{host: h, config: config, hooks: hooks, freeBytes: config.bufferBytes, named: map[string]*topic{}}
	p.identity.current = noProducer()
	p.client = client.New(h, config.Config, p.step)
	p.expiry = host.NewAlarm(h, p.expire)
	return p
}

// Send takes a record, or blocks for want of metadata or memory. While it is Blocked, Send must not be called.
func (p *Producer) Send(r Record) {
	if blocked, forMemory := p.accept(&r); blocked {
		p.blocked = &blockedSend{r, p.host.Now() + p.config.MaxBlock, forMemory}
		p.client.WakeIn(0)
	}
}

// Blocked reports whether a Send is waiting.
func (p *Producer) Blocked() bool { return p.blocked != nil }

// Flush sends without lingering, and calls done in a later turn once every record has its result.
func (p *Producer) Flush(done func()) {
	p.flushed = done
	p.client.WakeIn(0)
}

// Close fails every record that has no result yet, and ends the connections.
func (p *Producer) Close() {
	p.client.Close()
	p.expiry.Stop()
	p.abort(ErrClosed)
	if b := p.blocked; b != nil {
		p.blocked = nil
		p.refuse(&b.record, ErrClosed)
	}
}

// accept appends a record to a batch or refuses it, unless it has to wait. It notes its choice of partition in r.
func (p *Producer) accept(r *Record) (blocked, forMemory bool) {
	t := p.topic(r.Topic)
	worstBytes := worstBatchBytes(r)
	switch {
	case p.fatal != nil:
		p.refuse(r, p.fatal)
	case p.txn != nil && p.txn.doomed:
		p.refuse(r, ErrAborted)
	case t.Err != nil && !client.IsRetriable(t.Err):
		p.refuse(r, t.Err)
	case !t.Known || len(t.partitions) == 0 || int(r.Partition) >= len(t.partitions):
		p.client.RequestMetadata()
		return true, false
	case worstBytes > p.config.maxRequestBytes || max(worstBytes, p.config.batchBytes) > p.config.bufferBytes:
		p.refuse(r, ErrTooLarge)
	default:
		return !p.append(t, r), true
	}
	return false, false
}

func (p *Producer) refuse(r *Record, err error) {
	if p.txn != nil {
		p.txn.doomed = true
	}
	p.hooks.Done(r.Tag, Result{Topic: r.Topic, Partition: r.Partition, Offset: -1, Err: err})
}

func (p *Producer) retryBlocked() {
	b := p.blocked
	if b == nil {
		return
	}
	var blocked bool
	if blocked, b.forMemory = p.accept(&b.record); blocked {
		switch {
		case !p.client.Reached(b.deadline):
			return
		case b.forMemory:
			p.refuse(&b.record, ErrBufferExhausted)
		default:
			p.refuse(&b.record, ErrNoMetadata)
		}
	}
	p.blocked = nil
	p.hooks.Unblocked()
}

func (p *Producer) step() {
	p.retryBlocked()
	switch {
	case p.fatal != nil:
		p.abort(p.fatal)
	case p.txn != nil:
		p.stepTransaction()
	case !p.config.idempotent || p.settleIdentity():
		p.sendReady()
	}
	p.active = slices.DeleteFunc(p.active, func(part *partition) bool {
		part.active = len(part.queue)+len(part.inFlight) > 0
		return !part.active
	})
	if done := p.flushed; done != nil && len(p.active) == 0 && p.blocked == nil {
		p.flushed = nil
		done()
	}
	if p.txn != nil {
		p.returnIfOver()
	}
}

// finish gives each record of a batch its result. The batch has left its partition's lists.
func (p *Producer) finish(b *pending, baseOffset int64, err error) {
	b.done = true
	p.freeBytes += b.memoryBytes
	meta := b.partition.Partition
	r := Result{
		Topic: meta.Topic.Name, Partition: meta.Index, Offset: baseOffset,
		Attempts: b.sends, Node: b.node, Epoch: b.leaderEpoch, Err: err, MaybeAppended: b.maybeAppended,
	}
	if err == nil {
		p.ackedCount++
		r.Batch = p.ackedCount
	}
	for _, tag := range b.tags {
		p.hooks.Done(tag, r)
		if baseOffset >= 0 {
			r.Offset++
		}
	}
}

// abandon fails the batches for which doomed holds, queued or in flight, and returns them.
func (p *Producer) abandon(err error, doomed func(*pending) bool) []*pending {
	var abandoned []*pending
	take := func(b *pending) bool {
		if !doomed(b) {
			return false
		}
		abandoned = append(abandoned, b)
		return true
	}
	for _, part := range p.active {
		from := len(abandoned)
		part.inFlight = slices.DeleteFunc(part.inFlight, take)
		for _, b := range abandoned[from:] {
			b.maybeAppended = true
		}
		part.queue = slices.DeleteFunc(part.queue, take)
	}
	for _, b := range abandoned {
		b.partition.forget(b)
		if p.txn != nil {
			p.txn.noteLostBatch()
		}
		cause := err
		if b.lastErr != nil {
			cause = fmt.Errorf("%w after %s", err, client.Reason(b.lastErr))
		}
		p.finish(b, -1, cause)
	}
	return abandoned
}

func (p *Producer) abort(err error) { p.abandon(err, func(*pending) bool { return true }) }

func (p *Producer) expire() {
	expired := p.abandon(ErrExpired, func(b *pending) bool {
		left := b.created + p.config.DeliveryTimeout - p.host.Now()
		if left > 0 {
			p.expiry.SetIfSooner(left)
		}
		return left <= 0
	})
	for _, b := range expired {
		if b.sequenced && b.retries > 0 {
			b.partition.markUnresolved(b)
		}
	}
	p.client.Step()
}

// isFatal reports whether an error leaves an idempotent producer unable to go on.
func isFatal(err error) bool {
	return client.IsAny(err, kerr.ClusterAuthorizationFailed, kerr.ProducerFenced, kerr.UnsupportedVersion,
		kerr.InvalidProducerIDMapping)
}
