package log

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/batch"
)

// The simulator calls what is in this file between a node's turns. It reads the batches anew, and shares no logic with
// the code that keeps the state which it checks.

// MayBeDurable is the offset below which the log has been synced. While its first sync since a crash is pending it
// cannot know that, and the process that saved its high watermark answers for the records below the mark.
func (l *Log) MayBeDurable() int64 {
	if l.FlushPending() {
		return max(l.flush.durable, l.flush.loadedWatermark)
	}
	return l.flush.durable
}

// Cuts counts the log's truncations. While its files are being worked on, the log is not settled, and cannot be audited.
func (l *Log) Cuts() (count int, settled bool) {
	return l.cuts, l.cuts == l.settledCuts && len(l.tasks) == 0
}

// Synced gives the durable offset of each log that has synced records.
func (s *Store) Synced() map[event.TopicPartition]int64 {
	synced := map[event.TopicPartition]int64{}
	for name, l := range s.logs {
		if l.flush.durable > l.StartOffset() {
			synced[name] = l.flush.durable
		}
	}
	return synced
}

// LoadedEnd is where a log ended when the store opened it, or 0 if there was none.
func (s *Store) LoadedEnd(name event.TopicPartition) int64 { return s.loadedEnds[name] }

// AuditOffsets checks the order of a log's offsets, and that its start has not moved unseen by fetch sessions and the checkers.
func (l *Log) AuditOffsets() error {
	offsets := [...]int64{l.StartOffset(), l.LastStableOffset(), l.HighWatermark(), l.EndOffset()}
	if !slices.IsSorted(offsets[:]) {
		return fmt.Errorf("its start, last stable offset, high watermark and end are out of order: %v", offsets)
	}
	if l.StartOffset() > l.announcedStart {
		return fmt.Errorf("its start has risen from %d to %d, and no event says so", l.announcedStart, l.StartOffset())
	}
	if n := len(l.epochs.starts); n > 0 && l.epochs.starts[n-1].offset > l.EndOffset() {
		return fmt.Errorf("its epoch %d begins past its end", l.LastEpoch())
	}
	return nil
}

// Audit checks what the log knows against its batches: their epochs, where to find them, the fate of their
// transactions, and how to recognise their retries. The clock has never been more than clockLead ahead of what it
// shows now, which bounds the producers that may have been forgotten.
func (l *Log) Audit(clockLead time.Duration) error {
	a := audit{Log: l, undecided: map[int64][]int64{}, latest: map[int64]producerBatches{}}
	for _, v := range l.views() {
		err := v.scan(0, auditReadBytes, func(in *scanner) error {
			for {
				b, err := in.whole()
				if b == nil || err != nil {
					return err
				}
				if err := a.take(b, in.position); err != nil {
					return err
				}
				in.position += int64(len(b))
			}
		})
		if err != nil {
			return err
		}
	}
	return cmp.Or(a.checkOpen(), a.checkProducers(l.host.Wall().Add(clockLead-l.config.ProducerExpiry).UnixMilli()))
}

// auditReadBytes is small because a simulated read costs less than a new buffer does.
const auditReadBytes = 4096

// lookUpEvery is how many batches an audit passes for each that it looks up by offset.
const lookUpEvery = 16

type audit struct {
	*Log
	batches int
	// undecided has the first offsets of the batches that await a marker, by producer.
	undecided map[int64][]int64
	latest    map[int64]producerBatches
}

// producerBatches is a producer's last epoch in the log, and the batches of that epoch whose retries it must recognise.
type producerBatches struct {
	epoch   int16
	batches []batchMetadata
}

func (a *audit) take(b batch.Batch, position int64) error {
	base, id := b.BaseOffset(), b.ProducerID()
	if base >= a.StartOffset() && b.Count() > 0 {
		if epoch := a.EpochAt(base); epoch != b.LeaderEpoch() {
			return fmt.Errorf("offset %d was written in epoch %d, and is listed under epoch %d", base, b.LeaderEpoch(), epoch)
		}
		if a.batches++; a.batches%lookUpEvery == 0 {
			if found, err := a.Read(b.LastOffset(), a.EndOffset(), 1, true); err != nil || found.Offset != position || found.Length != len(b) {
				return fmt.Errorf("a read of offset %d does not give the batch that holds it", b.LastOffset())
			}
		}
	}
	if id < 0 {
		return nil
	}
	p := a.latest[id]
	if p.epoch != b.ProducerEpoch() {
		p = producerBatches{epoch: b.ProducerEpoch()}
	}
	if b.BaseSequence() >= 0 {
		if base < a.producers.snapshotOffset {
			p.batches = nil
		}
		p.batches = append(slices.Delete(p.batches, 0, max(len(p.batches)-4, 0)), metadataOf(b)) // A producer may have five in flight.
	}
	a.latest[id] = p
	if b.IsControl() {
		return a.checkFate(b)
	}
	if b.IsTransactional() && b.Count() > 0 && base >= a.StartOffset() {
		a.undecided[id] = append(a.undecided[id], base)
	}
	return nil
}

// checkFate holds the list of aborted transactions to a marker.
func (a *audit) checkFate(b batch.Batch) error {
	id := b.ProducerID()
	offsets := a.undecided[id]
	delete(a.undecided, id)
	marker, ok := b.Marker()
	for _, offset := range offsets {
		if ok && marker.Commit == a.isListedAsAborted(id, offset) {
			return fmt.Errorf("the list of aborted transactions contradicts the marker at offset %d, about offset %d", b.BaseOffset(), offset)
		}
	}
	return nil
}

func (a *audit) isListedAsAborted(id, offset int64) bool {
	return slices.ContainsFunc(a.Aborted(offset, offset+1), func(t Transaction) bool { return t.ProducerID == id })
}

func (a *audit) checkOpen() error {
	for _, id := range slices.Sorted(maps.Keys(a.undecided)) {
		if first := a.undecided[id][0]; a.LastStableOffset() > first || a.isListedAsAborted(id, first) {
			return fmt.Errorf("the transaction at offset %d has no marker, and counts as decided", first)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(a.producers.open)) {
		// Compaction may have removed a transaction's records, and a power loss then its marker.
		first := a.producers.open[id]
		if gone := first < a.StartOffset() || a.config.Compact && first < a.active().base; !gone && !slices.Contains(a.undecided[id], first) {
			return fmt.Errorf("producer %d is taken to have a transaction open from offset %d, which the batches do not show", id, first)
		}
	}
	return nil
}

func (a *audit) checkProducers(forgottenUpToMs int64) error {
	for _, id := range slices.Sorted(maps.Keys(a.producers.byID)) {
		if last := a.producers.byID[id].last(); last.lastOffset >= a.EndOffset() {
			return fmt.Errorf("it would take a batch of producer %d for a retry of offset %d, which is past its end", id, last.lastOffset)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(a.latest)) {
		known := cmp.Or(a.producers.byID[id], &producer{})
		for _, b := range a.latest[id].batches {
			same := func(other batchMetadata) bool {
				return other.lastSequence == b.lastSequence && other.lastOffset == b.lastOffset
			}
			// Compaction leaves older batches among the latest, and may have removed the markers of a later epoch.
			if b.timestamp > forgottenUpToMs && !a.config.Compact && !slices.ContainsFunc(known.batches, same) {
				return fmt.Errorf("it would not recognise a retry of the batch of producer %d that ends at offset %d", id, b.lastOffset)
			}
		}
	}
	return nil
}
