package batch

import "encoding/binary"

// Marker is the control record that ends a producer's transaction in one partition.
type Marker struct {
	ProducerID       int64
	ProducerEpoch    int16
	CoordinatorEpoch int32
	// Commit is false for an abort.
	Commit bool
}

// A marker's key is a version and a type. Its value is a version and the coordinator's epoch.
const (
	markerKeyBytes   = 4
	markerValueBytes = 6

	abortType  = 0
	commitType = 1
)

// Build returns a new control batch at offset 0 that holds the marker.
func (m Marker) Build(timestampMs int64) Batch {
	key, value := make([]byte, markerKeyBytes), make([]byte, markerValueBytes)
	if m.Commit {
		binary.BigEndian.PutUint16(key[2:], commitType)
	}
	binary.BigEndian.PutUint32(value[2:], uint32(m.CoordinatorEpoch))
	var records Builder
	records.Append(timestampMs, key, value, nil)
	b := records.Build(Options{ProducerID: m.ProducerID, ProducerEpoch: m.ProducerEpoch, BaseSequence: -1, Transactional: true})
	b[attributesAt+1] |= controlBit
	b.seal()
	return b
}

// Marker reads a whole batch's marker. There is none in a batch of data, in a control batch of another type, or in
// one that compaction has emptied.
func (b Batch) Marker() (m Marker, ok bool) {
	if !b.IsControl() || b.Count() != 1 {
		return m, false
	}
	records, err := b.Records()
	if err != nil || len(records[0].Key) < markerKeyBytes || len(records[0].Value) < markerValueBytes {
		return m, false
	}
	kind := binary.BigEndian.Uint16(records[0].Key[2:])
	if kind != abortType && kind != commitType {
		return m, false
	}
	return Marker{
		ProducerID: b.ProducerID(), ProducerEpoch: b.ProducerEpoch(),
		CoordinatorEpoch: int32(binary.BigEndian.Uint32(records[0].Value[2:])), Commit: kind == commitType,
	}, true
}
