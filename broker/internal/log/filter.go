package log

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/net/batch"
)

type keyDigest [16]byte

func digestOf(key []byte) keyDigest {
	sum := sha256.Sum256(key)
	return keyDigest(sum[:len(keyDigest{})])
}

// recordFilter alone decides what a round of compaction keeps. It shares nothing with its log, so jobs may use it.
type recordFilter struct {
	// offsetMap has the last offset of each key, from where the log was clean up to end.
	offsetMap map[keyDigest]int64
	end       int64
	maxKeys   int
	// start is the log's. As in Kafka, a record below it supersedes none.
	start int64

	nowMs, newHorizonMs int64
	// producerEnds has the last offset of each live producer.
	producerEnds map[int64]int64
	cleanedTransactions

	droppedTombstones bool
}

func newRecordFilter(l *Log) *recordFilter {
	l.expireProducers()
	nowMs := l.host.Wall().UnixMilli()
	f := &recordFilter{
		offsetMap: map[keyDigest]int64{}, start: l.StartOffset(), end: max(l.cleaning.upTo, l.firstBase()), maxKeys: max(l.store.config.Cleaner.MaxKeys, 1),
		nowMs: nowMs, newHorizonMs: nowMs + l.config.DeleteRetention.Milliseconds(),
		producerEnds: map[int64]int64{}, cleanedTransactions: cleanedTransactionsOf(l),
	}
	for id, p := range l.producers.byID {
		f.producerEnds[id] = p.last().lastOffset
	}
	return f
}

func (f *recordFilter) isFull() bool { return len(f.offsetMap) >= f.maxKeys }

// mapOffsets notes the keys of the next batch, unless the map is full.
func (f *recordFilter) mapOffsets(b batch.Batch) error {
	if b.LastOffset() < f.end || f.isFull() {
		return nil
	}
	records, err := b.Records()
	supersedes := !b.IsControl() && !f.isAborted(b)
	for _, r := range records {
		if r.Key != nil && supersedes && r.Offset >= f.start {
			f.offsetMap[digestOf(r.Key)] = r.Offset
		}
	}
	f.end = b.LastOffset() + 1
	return err
}

// apply returns what stays of a batch: all of it, a part, its bare header, or nil.
func (f *recordFilter) apply(b batch.Batch) (batch.Batch, error) {
	if b.LastOffset() >= f.end {
		return b, nil
	}
	if b.IsControl() {
		return f.filterMarker(b)
	}
	records, err := b.Records()
	if err != nil {
		return nil, err
	}
	horizonMs, aborted := b.DeleteHorizon(), f.isAborted(b)
	records = slices.DeleteFunc(records, func(r batch.Record) bool { return aborted || !f.keepsRecord(r, horizonMs) })
	if b.IsTransactional() {
		f.surviving[b.ProducerID()] = true
	}
	if horizonMs == batch.NoDeleteHorizon && slices.ContainsFunc(records, isTombstone) {
		horizonMs = f.newHorizonMs
	}
	switch {
	case len(records) == 0 && !f.keepsHeader(b):
		return nil, nil
	case len(records) == b.Count() && horizonMs == b.DeleteHorizon():
		return b, nil
	}
	return b.Retain(records, horizonMs), nil
}

// keepsRecord keeps the last record of a key. A tombstone stays until its delete horizon, so that a reader who saw the
// value sees it go. For example, of a=1, b=1, a=2 and b=null, the first round keeps a=2 and b=null, and a round
// delete.retention.ms later keeps only a=2.
func (f *recordFilter) keepsRecord(r batch.Record, horizonMs int64) bool {
	if r.Key == nil || r.Offset < f.offsetMap[digestOf(r.Key)] {
		return false
	}
	expired := isTombstone(r) && horizonMs != batch.NoDeleteHorizon && f.nowMs >= horizonMs
	f.droppedTombstones = f.droppedTombstones || expired
	return !expired
}

// keepsHeader is true of the batch from which a new replica learns a producer's sequence.
func (f *recordFilter) keepsHeader(b batch.Batch) bool {
	last, live := f.producerEnds[b.ProducerID()]
	return live && last == b.LastOffset()
}

func isTombstone(r batch.Record) bool { return r.Value == nil }

// eachBatch passes on a sealed segment's batches, and reports as damage any that are not where they belong.
func (v *view) eachBatch(visit func(batch.Batch) error) error {
	next := v.base
	err := v.scan(0, scanReadBytes, func(in *scanner) error {
		for {
			b, err := in.whole()
			if b == nil || err != nil || checkOffsets(b, next) != nil {
				return err
			}
			if err := visit(b); err != nil {
				return err
			}
			next, in.position = b.LastOffset()+1, in.position+int64(len(b))
		}
	})
	if err == nil && next != v.end {
		return fmt.Errorf("the segment of offsets %d to %d breaks off at %d: %w", v.base, v.end-1, next, kerr.CorruptMessage)
	}
	return err
}
