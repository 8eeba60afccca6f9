package batch

import "slices"

// NoDeleteHorizon is the delete horizon of a batch that has none.
const NoDeleteHorizon = -1

// DeleteHorizon is the time in milliseconds from which compaction may drop the batch's tombstones (KIP-534).
func (b Batch) DeleteHorizon() int64 {
	if b.flags()&deleteHorizonBit == 0 {
		return NoDeleteHorizon
	}
	return b.FirstTimestamp()
}

// Retain returns a new batch that holds only the given ones of b's records, under the given delete horizon. It
// spans the same offsets and sequences as b, whatever is left of them. With no records it is a bare header.
func (b Batch) Retain(records []Record, deleteHorizonMs int64) Batch {
	header := slices.Clone(b[:HeaderBytes])
	header.putInt32(countAt, int32(len(records)))
	header[attributesAt+1] &^= deleteHorizonBit
	if len(records) == 0 {
		header.putInt64(firstTimestampAt, NoTimestamp)
		return assemble(header, nil, None)
	}
	first, latest := records[0].Timestamp, int64(NoTimestamp)
	if deleteHorizonMs != NoDeleteHorizon {
		first = deleteHorizonMs
		header[attributesAt+1] |= deleteHorizonBit
	}
	var data []byte
	for _, r := range records {
		data = appendRecord(data, r.Timestamp-first, r.Offset-b.BaseOffset(), r.Key, r.Value, r.Headers)
		latest = max(latest, r.Timestamp)
	}
	header.putInt64(firstTimestampAt, first)
	header.putInt64(maxTimestampAt, latest)
	return assemble(header, data, b.Codec())
}

// Filler returns a bare header that spans b's offsets and belongs to no producer.
func (b Batch) Filler() Batch {
	header := new(Builder).Build(NoProducer)
	header.Place(b.BaseOffset(), b.LeaderEpoch())
	header.putInt32(lastDeltaAt, b.int32At(lastDeltaAt))
	header.putInt64(maxTimestampAt, b.MaxTimestamp())
	return header.Retain(nil, NoDeleteHorizon)
}

// IsFiller reports whether the batch has neither records nor a producer.
func (b Batch) IsFiller() bool { return b.Count() == 0 && b.ProducerID() < 0 }
