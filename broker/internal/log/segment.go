package log

import (
	"math"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
)

// maxRecentBatches is how many of a segment's last batches can be found without reading a file.
const maxRecentBatches = 512

// unknownTime is a timestamp that has not been read from the disk yet.
const unknownTime = math.MinInt64

// segment is one .log file and its indexes. It holds the offsets from base up to end.
type segment struct {
	base, end    int64
	sizeBytes    int64
	maxTimestamp int64
	// file is opened on first use.
	file host.File
	// writer is nil once the segment is sealed and durable, which leaves it a few words of memory.
	writer  *writer
	recent  []boundary
	undated *firstSeen
	// hasAbortIndex means that the segment has a .txnindex file, as few do.
	hasAbortIndex bool
	// endsInFiller is what the file said of its last batch when it had checkedBytes.
	endsInFiller bool
	checkedBytes int64
}

// boundary is a place between batches: all before it lie below offset, and the next one ends at or after it.
type boundary struct{ offset, position int64 }

// writer is what a segment needs while it grows.
type writer struct {
	indexes
	indexedPosition  int64
	indexedTimestamp int64
	// maxTimestampAt is the last offset of the first batch that has the segment's maxTimestamp.
	maxTimestampAt int64
	// A segment's age runs from its first batch's timestamp or, if that has none, from openedAt.
	firstTimestamp int64
	openedAt       time.Duration
	jitter         time.Duration
}

func newSegment(base int64) *segment {
	return &segment{base: base, end: base, maxTimestamp: batch.NoTimestamp, writer: newWriter(newIndexes())}
}

func newWriter(x indexes) *writer {
	return &writer{indexes: x, indexedTimestamp: batch.NoTimestamp, firstTimestamp: batch.NoTimestamp}
}

func (s *segment) create(dir folder) (err error) {
	s.file, err = dir.disk.Create(dir.join(numbered(s.base, logSuffix)))
	return err
}

func (s *segment) open(dir folder) (err error) {
	if s.file == nil {
		s.file, err = dir.disk.Open(dir.join(numbered(s.base, logSuffix)))
	}
	return err
}

// reopen gives a sealed segment a writer, which only a rewind makes ready.
func (s *segment) reopen(dir folder) error {
	if s.writer == nil {
		x, err := openIndexes(dir, s.base)
		if err != nil {
			return err
		}
		s.writer = newWriter(x)
	}
	return s.open(dir)
}

func (s *segment) releaseWriter() {
	if s.writer != nil {
		s.writer.close()
		s.writer = nil
	}
}

func (s *segment) close() {
	s.releaseWriter()
	if s.file != nil {
		s.file.Close()
	}
}

func (s *segment) fileNames() []string { return append(s.indexNames(), numbered(s.base, logSuffix)) }

func (s *segment) indexNames() []string {
	names := []string{numbered(s.base, indexSuffix), numbered(s.base, timeIndexSuffix)}
	if s.hasAbortIndex {
		names = append(names, numbered(s.base, abortIndexSuffix))
	}
	return names
}

// extend accounts for a batch at the end of the file. It needs only the header, and touches no file.
func (s *segment) extend(b batch.Batch, indexIntervalBytes int64) {
	w, last := s.writer, b.LastOffset()
	if s.sizeBytes == 0 {
		w.firstTimestamp = b.MaxTimestamp()
	}
	if ms := latestRecordTime(b); ms > s.maxTimestamp {
		s.maxTimestamp, w.maxTimestampAt = ms, last
	}
	// An offset entry promises a time entry for the latest timestamp up to it. After a rewind the time index may
	// already be further on, and then cannot take one.
	if s.sizeBytes-w.indexedPosition > indexIntervalBytes && last >= w.maxTimestampAt {
		w.offsets.add(entry{last - s.base, s.sizeBytes})
		w.indexedPosition = s.sizeBytes
		s.indexTime()
	}
	if len(s.recent) == 0 {
		s.recent = append(s.recent, boundary{s.end, s.sizeBytes})
	} else if len(s.recent) == maxRecentBatches {
		s.recent = s.recent[:copy(s.recent, s.recent[maxRecentBatches/2:])]
	}
	s.end = last + 1
	s.sizeBytes += int64(b.Size())
	s.recent = append(s.recent, boundary{s.end, s.sizeBytes})
}

// latestRecordTime passes over a batch that compaction emptied, whose timestamp stays only to date its producer.
func latestRecordTime(b batch.Batch) int64 {
	if b.Count() == 0 {
		return batch.NoTimestamp
	}
	return b.MaxTimestamp()
}

func (s *segment) indexTime() {
	if w := s.writer; s.maxTimestamp > w.indexedTimestamp {
		// Only a segment's sole batch, after a huge gap, can lie further from the base.
		w.times.add(entry{s.maxTimestamp, min(w.maxTimestampAt-s.base, math.MaxInt32)})
		w.indexedTimestamp = s.maxTimestamp
	}
}

// spillIndexes writes the index buffers out if they are full.
func (s *segment) spillIndexes(dir folder) error {
	if len(s.writer.offsets.buffered) < indexBufferBytes {
		return nil
	}
	return s.writer.store(dir, s.base)
}

// completeIndexes makes both files whole, so that the time index ends with the segment's latest timestamp.
func (s *segment) completeIndexes(dir folder) error {
	s.indexTime()
	return s.writer.store(dir, s.base)
}

// rewindToIndex moves the segment's end, in memory, back to the last indexed batch below offset, or else to its
// start. The caller extends it from there. Until one batch is added, end is only a lower bound.
func (s *segment) rewindToIndex(offset int64) error {
	w := s.writer
	count, last, err := w.offsets.prefix(func(e entry) bool { return s.base+e.key < offset })
	if err != nil {
		return err
	}
	w.offsets.keep(count)
	s.endsInFiller, s.checkedBytes = false, 0
	s.end, s.sizeBytes, s.recent, w.indexedPosition = s.base+last.key, last.value, nil, last.value

	count, latest, err := w.times.prefix(func(e entry) bool { return s.base+e.value < offset })
	if err != nil {
		return err
	}
	w.times.keep(count)
	if count == 0 {
		latest.key = batch.NoTimestamp
	}
	s.maxTimestamp, w.indexedTimestamp, w.maxTimestampAt = latest.key, latest.key, s.base+latest.value
	if s.sizeBytes > 0 {
		if first, _ := newScanner(s.file, 0, s.sizeBytes, batch.HeaderBytes).header(); first != nil {
			w.firstTimestamp = first.MaxTimestamp()
		}
	}
	return nil
}

// rewind drops, in memory, the batch that holds offset and all after it. Damage on the way ends the segment sooner.
func (s *segment) rewind(offset, indexIntervalBytes int64) error {
	fileBytes := s.sizeBytes
	for {
		if err := s.rewindToIndex(offset); err != nil {
			return err
		}
		from := s.sizeBytes
		err := newScanner(s.file, from, fileBytes, lookupReadBytes).each(func(b batch.Batch) bool {
			if b.LastOffset() >= offset || b.LastOffset() < s.end {
				return false
			}
			s.extend(b, indexIntervalBytes)
			return true
		})
		if err != nil && !isDamage(err) {
			return err
		}
		if from == 0 || s.sizeBytes > from {
			return nil
		}
		offset = s.end // the indexed batch is itself damaged
	}
}

// canIndex reports whether a batch at the end would be near enough to the base for an index entry, or need none.
func (s *segment) canIndex(b batch.Batch) bool {
	return s.sizeBytes == 0 || b.LastOffset()-s.base <= math.MaxInt32
}
