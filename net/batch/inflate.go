package batch

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kerr"
)

const (
	// MaxInflatedBytes is the most that one batch's records may decompress to.
	MaxInflatedBytes = 256 << 20
	// MaxBlockBytes is the largest zstd window or snappy block, and so bounds the memory that Validate needs.
	MaxBlockBytes = 32 << 20

	windowBytes = 64 << 10
)

var (
	errInflatedSize = &refusal{kerr.MessageTooLarge, fmt.Sprintf("the batch decompresses to more than %d bytes", MaxInflatedBytes)}
	errBlockSize    = &refusal{kerr.MessageTooLarge, fmt.Sprintf("the batch needs more than %d bytes to decompress", MaxBlockBytes)}
)

// inflater streams a batch's records through a window. It makes each decoder when it first needs it.
type inflater struct {
	window    *bufio.Reader
	input     bytes.Reader
	decoder   io.Reader
	leftBytes int
	// failure is the decoder's error, which the window hands out only once.
	failure error

	gzip   *gzip.Reader
	snappy snappyReader
	lz4    *lz4.Reader
	zstd   *zstd.Decoder
}

var inflaters = sync.Pool{New: func() any { return &inflater{window: bufio.NewReaderSize(nil, windowBytes)} }}

// stream passes the decompressed records to read. A decoder's failure outranks what read makes of it.
func (b Batch) stream(read func(*bufio.Reader) error) error {
	if b.Codec() > Zstd {
		return corrupt("unknown compression %v", b.Codec())
	}
	in := inflaters.Get().(*inflater)
	defer inflaters.Put(in)
	defer in.input.Reset(nil)

	var err error
	if in.failure = in.open(b); in.failure == nil {
		err = read(in.window)
	}
	in.snappy.input = nil
	switch failure := in.failure; {
	case failure == nil:
		return err
	case errors.Is(failure, kerr.MessageTooLarge):
		return failure
	case errors.Is(failure, zstd.ErrWindowSizeExceeded), errors.Is(failure, zstd.ErrDecoderSizeExceeded):
		return errBlockSize
	default:
		return corrupt("the batch is not valid %v: %v", b.Codec(), failure)
	}
}

func (in *inflater) open(b Batch) error {
	in.input.Reset(b[HeaderBytes:])
	in.leftBytes = MaxInflatedBytes
	in.window.Reset(in)
	switch b.Codec() {
	case Gzip:
		if in.gzip == nil {
			in.gzip = new(gzip.Reader)
		}
		in.decoder = in.gzip
		return in.gzip.Reset(&in.input)
	case Snappy:
		in.snappy.reset(b[HeaderBytes:])
		in.decoder = &in.snappy
		return nil
	case LZ4:
		if in.lz4 == nil {
			in.lz4 = lz4.NewReader(nil)
		}
		in.lz4.Reset(&in.input)
		in.decoder = in.lz4
		return nil
	default:
		if in.zstd == nil {
			var err error
			in.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxBlockBytes))
			must(err)
		}
		in.decoder = in.zstd
		return in.zstd.Reset(&in.input)
	}
}

func (in *inflater) Read(p []byte) (int, error) {
	if in.failure != nil {
		return 0, in.failure
	}
	if in.decoder == nil {
		return 0, io.EOF
	}
	n, err := in.decoder.Read(p)
	if in.leftBytes -= n; in.leftBytes < 0 {
		err = errInflatedSize
	}
	if err == io.EOF {
		in.decoder = nil
	} else {
		in.failure = err
	}
	return n, err
}

// inflate returns the plain records, which share b's memory if it is not compressed.
func (b Batch) inflate() ([]byte, error) {
	if b.Codec() == None {
		return b[HeaderBytes:], nil
	}
	records := bytes.NewBuffer(make([]byte, 0, 2*len(b)))
	err := b.stream(func(r *bufio.Reader) error {
		_, err := r.WriteTo(records)
		return err
	})
	return records.Bytes(), err
}

const (
	xerialMagic       = "\x82SNAPPY\x00"
	xerialHeaderBytes = 16
	// No element of the snappy format yields more than 64 bytes from 3.
	snappyMaxRatio = 22
)

// snappyReader reads one raw block, as librdkafka sends, or the Java client's xerial frame of blocks. Unlike the
// library's decoder of that frame, it checks each block's declared length before it allocates.
type snappyReader struct {
	input  []byte
	framed bool
	block  []byte
	unread []byte
}

func (s *snappyReader) reset(input []byte) {
	s.input, s.unread = input, nil
	if s.framed = len(input) >= xerialHeaderBytes && bytes.HasPrefix(input, []byte(xerialMagic)); s.framed {
		s.input = input[xerialHeaderBytes:]
	}
}

func (s *snappyReader) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		if len(s.input) == 0 {
			return 0, io.EOF
		}
		if err := s.decodeBlock(); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *snappyReader) decodeBlock() error {
	size := len(s.input)
	if s.framed {
		if size < 4 || int(binary.BigEndian.Uint32(s.input)) > size-4 {
			return io.ErrUnexpectedEOF
		}
		size, s.input = int(binary.BigEndian.Uint32(s.input)), s.input[4:]
	}
	compressed := s.input[:size]
	s.input = s.input[size:]
	switch length, err := snappy.DecodedLen(compressed); {
	case err != nil || length > snappyMaxRatio*size:
		return snappy.ErrCorrupt
	case length > MaxBlockBytes:
		return errBlockSize
	}
	var err error
	s.block, err = snappy.Decode(s.block[:cap(s.block)], compressed)
	s.unread = s.block
	return err
}
