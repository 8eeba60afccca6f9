package log

import (
	"encoding/binary"
	"slices"
)

// A segment's .txnindex lists, in Kafka's format, the aborted transactions whose markers it holds. Readers are served
// from memory, so the file is written only with a recovery point: recovery finds later markers in the log itself.

// abortEntryBytes is a version, a producer id, and the first, last and stable offsets.
const abortEntryBytes = 34

func encodeAborted(ts []Transaction) []byte {
	data := make([]byte, 0, len(ts)*abortEntryBytes)
	for _, t := range ts {
		data = append(data, 0, 0)
		for _, field := range []int64{t.ProducerID, t.FirstOffset, t.LastOffset, t.stableOffset} {
			data = binary.BigEndian.AppendUint64(data, uint64(field))
		}
	}
	return data
}

func decodeAborted(data []byte) []Transaction {
	var ts []Transaction
	for e := range slices.Chunk(data[:len(data)-len(data)%abortEntryBytes], abortEntryBytes) {
		field := func(i int) int64 { return int64(binary.BigEndian.Uint64(e[2+8*i:])) }
		ts = append(ts, Transaction{field(0), field(1), field(2), field(3)})
	}
	return ts
}

// planAbortIndexes brings the files of unsealed segments up to a recovery point, durably.
func (l *Log) planAbortIndexes(point int64) []step {
	var steps []step
	for _, s := range l.segments {
		if s.writer == nil || s.base >= point {
			continue
		}
		if ts := endingWithin(l.ended.aborted, s.base, min(s.end, point)); len(ts) > 0 || s.hasAbortIndex {
			s.hasAbortIndex = true
			steps = append(steps, l.dir.replacement(numbered(s.base, abortIndexSuffix), encodeAborted(ts))...)
		}
	}
	if steps == nil {
		return nil
	}
	return append(steps, inJob(l.dir.sync))
}

// loadAborted reads the entries below point. A file may hold more, from before a truncation or a withdrawn point.
func (r *recovery) loadAborted(point int64) error {
	r.ended = ended{}
	for _, s := range r.segments {
		if !s.hasAbortIndex || s.base >= point {
			continue
		}
		data, err := r.dir.read(numbered(s.base, abortIndexSuffix))
		if err != nil {
			return err
		}
		end := point
		if s != r.active() {
			end = min(end, s.end)
		}
		r.ended.aborted = append(r.ended.aborted, endingWithin(decodeAborted(data), s.base, end)...)
	}
	return nil
}
