package replica

import (
	"bytes"
	"slices"

	"github.com/brokerlab/brokerlab/broker/internal/log"
	"github.com/brokerlab/brokerlab/net/batch"
)

// firstCompactedDifference compares logs that their brokers compact apart. A record that both hold must be the
// same. One that only one holds must be one that compaction may have taken from the other.
func firstCompactedDifference(leader, follower *log.Log, epoch int32) (offset int64, differ bool) {
	a, b := readAll(leader), readAll(follower)
	from := max(leader.StartOffset(), follower.StartOffset())
	limit := min(leader.HighWatermark(), follower.HighWatermark(), a.end, b.end)

	// What took a record's place may be out of sight: behind damage, truncated under an earlier leader, or a
	// tombstone that expired before the follower came by. Kafka's replicas drift apart in those ways too.
	inSight := a.whole && b.whole && !leader.DroppedTombstones()
	mayBeGone := func(r heldRecord, from logContents) bool {
		if r.isMarker && !from.holdsRecordsBefore(r) {
			return true // A marker expires like a tombstone, once its transaction's records are gone.
		}
		return !inSight || r.epoch != epoch || r.Key == nil || r.Value == nil || r.unconfirmed ||
			r.Offset < max(a.lastOfKey[string(r.Key)], b.lastOfKey[string(r.Key)])
	}
	offset = limit
	for _, pair := range [][2]logContents{{a, b}, {b, a}} {
		for _, r := range pair[0].records {
			if r.Offset < from || r.Offset >= offset {
				continue
			}
			if twin, held := pair[1].find(r.Offset); held && !r.equals(twin) || !held && !mayBeGone(r, pair[1]) {
				offset = r.Offset
			}
		}
	}
	return offset, offset < limit
}

// logContents is a log's records, as far as they can be read.
type logContents struct {
	records   []heldRecord
	lastOfKey map[string]int64
	end       int64
	whole     bool
}

type heldRecord struct {
	batch.Record
	epoch int32
	// producerID and baseSequence are its batch's, which compaction leaves as they are.
	producerID   int64
	baseSequence int32
	// unconfirmed means that its transaction was aborted, or may have been for all that this replica knows.
	unconfirmed, isMarker bool
}

func readAll(l *log.Log) logContents {
	h := logContents{lastOfKey: map[string]int64{}, end: l.StartOffset()}
	reader := batchReader{log: l, offset: l.StartOffset(), limit: l.EndOffset()}
	// No checksum covers a batch's offset, so it is trusted only once the next batch, or the end, follows it.
	for b := slices.Clone(reader.next()); b != nil; {
		following := slices.Clone(reader.next())
		records, err := b.Records()
		h.whole = err == nil && b.LastOffset()+1 == l.EndOffset()
		if !h.whole && (err != nil || following == nil || following.BaseOffset() <= b.LastOffset()) {
			break
		}
		unconfirmed := isUnconfirmed(l, b)
		for _, r := range records {
			h.records = append(h.records, heldRecord{r, b.LeaderEpoch(), b.ProducerID(), b.BaseSequence(), unconfirmed, b.IsControl()})
			h.lastOfKey[string(r.Key)] = r.Offset
		}
		h.end, b = b.LastOffset()+1, following
	}
	return h
}

func isUnconfirmed(l *log.Log, b batch.Batch) bool {
	if !b.IsTransactional() || b.IsControl() {
		return false
	}
	isOwn := func(t log.Transaction) bool { return t.ProducerID == b.ProducerID() }
	return b.BaseOffset() >= l.LastStableOffset() || slices.ContainsFunc(l.Aborted(b.BaseOffset(), b.LastOffset()+1), isOwn)
}

func (h logContents) find(offset int64) (heldRecord, bool) {
	i, found := slices.BinarySearchFunc(h.records, offset, func(r heldRecord, offset int64) int { return int(r.Offset - offset) })
	if !found {
		return heldRecord{}, false
	}
	return h.records[i], true
}

// holdsRecordsBefore reports whether the last that a log has of a marker's producer, below the marker, is a record.
func (h logContents) holdsRecordsBefore(marker heldRecord) bool {
	for _, r := range slices.Backward(h.records) {
		if r.Offset < marker.Offset && r.producerID == marker.producerID {
			return !r.isMarker
		}
	}
	return false
}

func (r heldRecord) equals(other heldRecord) bool {
	same := func(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }
	return r.Timestamp == other.Timestamp && r.producerID == other.producerID && r.baseSequence == other.baseSequence &&
		same(r.Key, other.Key) && same(r.Value, other.Value) &&
		slices.EqualFunc(r.Headers, other.Headers, func(a, b batch.Header) bool { return a.Key == b.Key && same(a.Value, b.Value) })
}
