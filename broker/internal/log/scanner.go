package log

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
)

const (
	// lookupReadBytes covers the default index interval and one more header.
	lookupReadBytes = 4096 + 2*batch.HeaderBytes
	scanReadBytes   = 256 << 10
)

// scanner steps through the batches of a stretch of a file. What it returns is valid until its next call.
type scanner struct {
	file          host.File
	position, end int64
	readBytes     int
	buffer        []byte
	bufferAt      int64
}

func newScanner(file host.File, from, to int64, readBytes int) *scanner {
	return &scanner{file: file, position: from, end: to, readBytes: readBytes}
}

// header returns the header of the batch at position, or nil at the end.
func (s *scanner) header() (batch.Batch, error) {
	if s.position == s.end {
		return nil, nil
	}
	b, err := s.peek(batch.HeaderBytes)
	if err != nil {
		return nil, err
	}
	if b.CheckHeader() != nil || s.position+int64(b.Size()) > s.end {
		return nil, s.damage()
	}
	return b, nil
}

// each passes on the headers until visit declines one, and leaves position at that batch.
func (s *scanner) each(visit func(header batch.Batch) bool) error {
	for {
		b, err := s.header()
		if b == nil {
			return err
		}
		size := b.Size()
		if !visit(b) {
			return nil
		}
		s.position += int64(size)
	}
}

// whole returns all of the batch at position, checked against its CRC, or nil at the end.
func (s *scanner) whole() (batch.Batch, error) {
	b, err := s.header()
	if b == nil {
		return nil, err
	}
	if b, err = s.peek(b.Size()); err != nil {
		return nil, err
	}
	return b, b.CheckCRC()
}

func (s *scanner) peek(n int) (batch.Batch, error) {
	if s.position+int64(n) > s.end {
		return nil, s.damage()
	}
	if s.position+int64(n) > s.bufferAt+int64(len(s.buffer)) {
		size := int(min(int64(max(n, s.readBytes)), s.end-s.position))
		s.buffer, s.bufferAt = slices.Grow(s.buffer[:0], size)[:size], s.position
		if read, err := s.file.ReadAt(s.buffer, s.position); read < size && errors.Is(err, io.EOF) {
			return nil, s.damage()
		} else if read < size {
			return nil, err
		}
	}
	return s.buffer[s.position-s.bufferAt:][:n], nil
}

func (s *scanner) damage() error {
	return fmt.Errorf("no batch begins at byte %d of a segment: %w", s.position, kerr.CorruptMessage)
}
