package batch

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Codec is a way to compress a batch's records.
type Codec int8

// The codecs, by their numbers on the wire.
const (
	None Codec = iota
	Gzip
	Snappy
	LZ4
	Zstd
)

var codecNames = []string{"none", "gzip", "snappy", "lz4", "zstd"}

func (c Codec) String() string {
	if c < None || c > Zstd {
		return fmt.Sprintf("codec %d", int8(c))
	}
	return codecNames[c]
}

// ParseCodec reads a value of compression.type. Producers say "none" where topics say "uncompressed".
func ParseCodec(name string) (Codec, error) {
	if name == "uncompressed" {
		return None, nil
	}
	if i := slices.Index(codecNames, name); i >= 0 {
		return Codec(i), nil
	}
	return None, fmt.Errorf("unknown compression type %q: use one of %s", name, strings.Join(codecNames, ", "))
}

// assemble makes a sealed batch of a header and plain records.
func assemble(header, records []byte, codec Codec) Batch {
	room := len(records)
	if codec != None {
		room /= 2
	}
	return Batch(compress(append(make([]byte, 0, HeaderBytes+room), header...), records, codec)).sealAs(codec)
}

// sealAs finishes a batch whose records are in the given codec.
func (b Batch) sealAs(codec Codec) Batch {
	b[attributesAt+1] = b.flags()&^codecMask | byte(codec)
	b.seal()
	return b
}

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

var compressors = [...]sync.Pool{
	Gzip: {New: func() any { return gzip.NewWriter(nil) }},
	LZ4: {New: func() any {
		w := lz4.NewWriter(nil)
		must(w.Apply(lz4.BlockSizeOption(lz4.Block64Kb), lz4.ChecksumOption(false)))
		return w
	}},
	Zstd: {New: func() any {
		w, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithEncoderCRC(false))
		must(err)
		return w
	}},
}

// compress appends the compressed records to dst.
func compress(dst, records []byte, codec Codec) []byte {
	switch codec {
	case None:
		return append(dst, records...)
	case Snappy:
		return append(dst, xerial.Encode(nil, records)...)
	}
	out := bytes.NewBuffer(dst)
	w := compressors[codec].Get().(compressor)
	w.Reset(out)
	_, err := w.Write(records)
	must(err)
	must(w.Close())
	compressors[codec].Put(w)
	return out.Bytes()
}

// must is for calls that cannot fail: constant options, and writes to memory.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
