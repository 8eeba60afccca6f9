package replica

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/log"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
)

const (
	// AcksAll is the acks of a write that waits for the high watermark.
	AcksAll int16 = -1
	// acksCommitted waits for it too, and does not mind how far the ISR has shrunk by then.
	acksCommitted int16 = -2
)

// Write is one batch for one partition, and then what became of it.
type Write struct {
	Partition event.TopicPartition
	Batch     batch.Batch
	Summary   batch.Summary
	// Flaw is what batch.Validate found. It counts only once the partition would take a write.
	Flaw error
	// RaisesEpoch is set on a marker whose epoch is one above that of the transaction that it ends.
	RaisesEpoch bool

	// Err wraps a *kerr.Error. A write whose Err is set beforehand is left alone.
	Err         error
	Appended    log.Appended
	StartOffset int64

	guarded bool
	guard   *Guard
	replica *Partition
	pending *delayedProduce
}

// delayedProduce is the writes of one request.
type delayedProduce struct {
	manager   *Manager
	writes    []Write
	acks      int16
	remaining int
	timer     host.Timer
	done      func()
}

// Append appends each write to the partition that it names, and calls done, perhaps before it returns, once all
// have an outcome. It does not use their batches after it has returned.
func (m *Manager) Append(writes []Write, acks int16, timeout time.Duration, done func()) {
	pending := &delayedProduce{manager: m, writes: writes, acks: acks, remaining: 1, done: done}
	for i := range writes {
		if write := &writes[i]; write.Err == nil {
			write.Err = m.append(write, pending)
		}
	}
	if pending.release(); pending.remaining > 0 && acks == AcksAll {
		pending.timer = m.host.After(timeout, pending.expire)
	}
	m.runDeferred()
}

func (m *Manager) append(write *Write, pending *delayedProduce) error {
	p, refusal := m.Partition(write.Partition)
	switch {
	case refusal != nil:
		return refusal
	case p.leading == nil:
		return kerr.NotLeaderForPartition
	}
	write.StartOffset = p.log.StartOffset()
	if pending.acks == AcksAll && p.underMinISR() {
		return kerr.NotEnoughReplicas
	}
	store := p.storeRecords
	if write.Flaw == nil && write.Batch.IsControl() {
		store = p.storeMarker
	}
	if err := store(write); err != nil {
		if errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge) || errors.Is(err, kerr.CorruptMessage) {
			write.StartOffset = -1
		}
		return err
	}
	write.Batch = nil
	p.await(write, pending)
	p.resolveWrites()
	return nil
}

func (p *Partition) storeRecords(write *Write) error {
	b, err := p.config.admit(write, p.manager.host.Wall())
	if err != nil {
		return err
	}
	if write.Appended, err = p.store(b, func() error { return p.checkGuarded(write) }); err != nil || write.Appended.Duplicate {
		return err // The answer to a retry gives the original's timestamp, of whichever type.
	}
	p.traffic.BytesIn += int64(len(b))
	if b.IsTransactional() {
		delete(p.leading.guards, b.ProducerID())
	}
	if !p.config.appendTime {
		write.Appended.Timestamp = -1
	}
	return nil
}

// store appends to the leader's log, and sets replication going.
func (p *Partition) store(b batch.Batch, verify func() error) (log.Appended, error) {
	p.creditIdleFollowers()
	appended, err := p.log.AppendVerified(b, p.leaderEpoch, verify)
	if err != nil {
		return appended, err
	}
	p.wakeWatchers(followersOnly)
	if p.log.FlushPending() {
		p.countWhenFlushed()
	} else {
		p.flushed(p.log.EndOffset())
	}
	return appended, nil
}

// countWhenFlushed lets what the log holds now count as the leader's, once the sync that is pending has ended.
func (p *Partition) countWhenFlushed() {
	l, end := p.leading, p.log.EndOffset()
	p.log.WhenFlushed(func() {
		if p.leading == l {
			p.flushed(end)
			p.resolveWrites()
			p.manager.runDeferred()
		}
	})
}

func (p *Partition) await(write *Write, pending *delayedProduce) {
	write.replica, write.pending = p, pending
	pending.remaining++
	p.leading.waiting = append(p.leading.waiting, write)
}

// admit applies the topic's rules to a batch, and returns it as it is to be stored.
func (c *TopicConfig) admit(write *Write, now time.Time) (batch.Batch, error) {
	b, summary := write.Batch, write.Summary
	if len(b) > c.maxBatchBytes && b.BaseOffset() == 0 {
		return nil, kerr.MessageTooLarge
	}
	if write.Flaw != nil {
		return nil, write.Flaw
	}
	if b.Codec() != batch.None && summary.LargestRecord > c.maxInflatedRecordBytes {
		return nil, fmt.Errorf("a record decompresses to %d bytes, and max.decompressed.message.bytes is %d: %w",
			summary.LargestRecord, c.maxInflatedRecordBytes, kerr.InvalidRecord)
	}
	nowMs := now.UnixMilli()
	rules := batch.Rules{
		NeedsKeys: c.needsKeys, AppendTime: c.appendTime, EarliestMs: nowMs - c.maxAgeMs, LatestMs: nowMs + min(c.maxAheadMs, math.MaxInt64-nowMs),
	}
	if err := rules.Check(b, summary); err != nil {
		return nil, err
	}
	codec := b.Codec()
	if c.codec != nil {
		codec = *c.codec
	}
	b, err := batch.Convert(b, summary, codec)
	if err != nil {
		return nil, err
	}
	if len(b) > c.maxBatchBytes {
		return nil, kerr.MessageTooLarge
	}
	if c.appendTime {
		b.StampAppendTime(nowMs)
	}
	return b, nil
}

func (p *Partition) flushed(end int64) {
	p.leading.flushedEnd = max(p.leading.flushedEnd, end)
	p.advanceHighWatermark()
}

// resolveWrites acknowledges the writes that have got as far as their acks ask.
func (p *Partition) resolveWrites() {
	l := p.leading
	l.waiting = slices.DeleteFunc(l.waiting, func(write *Write) bool {
		acks, reached := write.pending.acks, l.flushedEnd
		if acks < 0 {
			reached = p.log.HighWatermark()
		}
		switch {
		case write.Appended.Last >= reached:
			return false
		case acks == AcksAll && p.underMinISR():
			write.resolve(kerr.NotEnoughReplicasAfterAppend)
		default:
			write.resolve(nil)
		}
		return true
	})
}

func (w *Write) resolve(err error) {
	pending := w.pending
	w.Err, w.pending = err, nil
	pending.release()
}

func (d *delayedProduce) release() {
	if d.remaining--; d.remaining == 0 {
		d.manager.finished = append(d.manager.finished, d)
	}
}

func (d *delayedProduce) expire() {
	for i := range d.writes {
		if write := &d.writes[i]; write.pending != nil {
			l := write.replica.leading
			l.waiting = slices.DeleteFunc(l.waiting, func(other *Write) bool { return other == write })
			write.resolve(kerr.RequestTimedOut)
		}
	}
	d.manager.runDeferred()
}

func (d *delayedProduce) finish() {
	if d.timer != nil {
		d.timer.Stop()
	}
	d.done()
}
