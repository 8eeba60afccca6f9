package log

import (
	"encoding/binary"
	"hash/crc32"
	"maps"
	"slices"
)

// A producer snapshot is in Kafka's version 1 format: the version, a CRC of the rest, a count, and the entries.
// Each has a producer's last batch alone. Where a producer has several, as in the first release, the last one counts.
const (
	snapshotVersion     = 1
	snapshotHeaderBytes = 10
	snapshotEntryBytes  = 46
)

func snapshotCRC(data []byte) uint32 {
	return crc32.Checksum(data[6:], crc32.MakeTable(crc32.Castagnoli))
}

func (ps *producers) encode() []byte {
	be := binary.BigEndian
	data := make([]byte, snapshotHeaderBytes)
	for _, id := range slices.Sorted(maps.Keys(ps.byID)) {
		p := ps.byID[id]
		s := p.last()
		data = be.AppendUint16(be.AppendUint64(data, uint64(id)), uint16(p.epoch))
		data = be.AppendUint64(be.AppendUint32(data, uint32(s.lastSequence)), uint64(s.lastOffset))
		data = be.AppendUint64(be.AppendUint32(data, uint32(s.offsetDelta)), uint64(p.timestamp))
		data = be.AppendUint64(be.AppendUint32(data, uint32(p.coordinatorEpoch)), uint64(ps.transactionStart(id)))
	}
	be.PutUint16(data, snapshotVersion)
	be.PutUint32(data[6:], uint32(len(data)/snapshotEntryBytes))
	be.PutUint32(data[2:], snapshotCRC(data))
	return data
}

func decodeProducers(data []byte) (ps producers, ok bool) {
	be := binary.BigEndian
	if len(data)%snapshotEntryBytes != snapshotHeaderBytes || be.Uint16(data) != snapshotVersion ||
		be.Uint32(data[2:]) != snapshotCRC(data) {
		return ps, false
	}
	for e := range slices.Chunk(data[snapshotHeaderBytes:], snapshotEntryBytes) {
		id, s := int64(be.Uint64(e)), batchMetadata{
			lastSequence: int32(be.Uint32(e[10:])),
			lastOffset:   int64(be.Uint64(e[14:])),
			offsetDelta:  int32(be.Uint32(e[22:])),
			timestamp:    int64(be.Uint64(e[26:])),
		}
		p := ps.enter(id, int16(be.Uint16(e[8:])), s.timestamp)
		if s.lastOffset >= 0 {
			p.batches = []batchMetadata{s}
		}
		p.coordinatorEpoch = int32(be.Uint32(e[34:]))
		if first := int64(be.Uint64(e[38:])); first >= 0 {
			ps.open[id] = first
		}
	}
	return ps, true
}

// throughSnapshot is what a snapshot at the log's end keeps of the state. Kafka starts from one even after a crash,
// since its recovery writes one and then loads it.
func (ps *producers) throughSnapshot(end int64) producers {
	kept, _ := decodeProducers(ps.encode())
	kept.snapshotOffset = end
	return kept
}

// newestSnapshot loads the last sound snapshot of those at the given offsets, and returns the offsets up to it.
func newestSnapshot(dir folder, offsets []int64) (producers, []int64, error) {
	for ; len(offsets) > 0; offsets = offsets[:len(offsets)-1] {
		data, err := dir.read(numbered(offsets[len(offsets)-1], snapshotSuffix))
		if ps, ok := decodeProducers(data); ok || err != nil {
			ps.snapshotOffset = offsets[len(offsets)-1]
			return ps, offsets, err
		}
	}
	return producers{}, nil, nil
}

func snapshotNames(offsets []int64) []string {
	names := make([]string, len(offsets))
	for i, offset := range offsets {
		names[i] = numbered(offset, snapshotSuffix)
	}
	return names
}

// countUpTo is how many of the sorted offsets are at most limit.
func countUpTo(offsets []int64, limit int64) int {
	n, found := slices.BinarySearch(offsets, limit)
	if found {
		n++
	}
	return n
}

func lastOr(offsets []int64, fallback int64) int64 {
	if len(offsets) == 0 {
		return fallback
	}
	return offsets[len(offsets)-1]
}
