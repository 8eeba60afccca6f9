package batch

import (
	"bufio"
	"fmt"
	"io"

	"github.com/klauspost/compress/snappy/xerial"
	"github.com/twmb/franz-go/pkg/kerr"
)

// maxGrowth bounds how many times larger a change of codec may make a batch, once the result is past MaxBlockBytes.
const maxGrowth = 8

// Convert returns a validated batch as a topic of the given codec stores it. Kafka builds a batch anew to change its
// codec, which numbers its records. If the codec stays, misnumbered records are stored as they are, unless they are compressed.
func Convert(b Batch, s Summary, codec Codec) (Batch, error) {
	switch {
	case codec == b.Codec() && (codec == None || !s.Misnumbered):
		return b, nil
	case codec == b.Codec():
		return nil, &refusal{kerr.UnknownServerError, "the offsets in a compressed batch must count from 0"}
	case b.ProducerID() == -1 && b.IsTransactional(), b.ProducerID() != -1 && b.ProducerEpoch() == -1:
		return nil, &refusal{kerr.UnknownServerError, "a batch that lacks its producer's id or epoch cannot be built anew"}
	case !s.Misnumbered && !s.ClaimsAppendTime:
		converted, err := Recompress(b, codec)
		if err == nil && converted.flags()&unusedBit != 0 {
			converted[attributesAt+1] &^= unusedBit
			converted.seal()
		}
		return converted, err
	case b.Count()*(s.LargestRecord+recordOverheadBytes) > MaxBlockBytes:
		return nil, &refusal{kerr.MessageTooLarge, fmt.Sprintf("the batch may need more than %d bytes to be built anew", MaxBlockBytes)}
	}
	records, err := b.Records()
	var rebuilt Builder
	for _, r := range records {
		if s.ClaimsAppendTime {
			r.Timestamp = s.MaxTimestamp
		}
		rebuilt.Append(r.Timestamp, r.Key, r.Value, r.Headers)
	}
	return rebuilt.Build(Options{codec, b.ProducerID(), b.ProducerEpoch(), b.BaseSequence(), b.IsTransactional()}), err
}

// recordOverheadBytes is about what a decoded Record takes besides its contents.
const recordOverheadBytes = 100

// Recompress returns the batch in another codec, or b itself if it has that codec. It streams the records, so only
// the result takes memory.
func Recompress(b Batch, codec Codec) (Batch, error) {
	switch b.Codec() {
	case codec:
		return b, nil
	case None:
		return assemble(b[:HeaderBytes], b[HeaderBytes:], codec), nil
	}
	out := boundedBuffer{limitBytes: max(MaxBlockBytes, maxGrowth*len(b))}
	out.data = append(make([]byte, 0, 2*len(b)), b[:HeaderBytes]...)
	if err := b.stream(func(records *bufio.Reader) error { return compressStream(&out, records, codec) }); err != nil {
		return nil, err
	}
	return Batch(out.data).sealAs(codec), nil
}

func compressStream(out io.Writer, records *bufio.Reader, codec Codec) error {
	switch codec {
	case None:
		_, err := records.WriteTo(out)
		return err
	case Snappy:
		_, err := records.WriteTo(&snappyWriter{out: out})
		return err
	}
	w := compressors[codec].Get().(compressor)
	w.Reset(out)
	// Hiding ReadFrom, which some compressors allow only as their sole write.
	if _, err := records.WriteTo(struct{ io.Writer }{w}); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	compressors[codec].Put(w)
	return nil
}

// snappyWriter writes one xerial frame.
type snappyWriter struct {
	out        io.Writer
	frame      []byte
	headerSent bool
}

func (s *snappyWriter) Write(p []byte) (int, error) {
	s.frame = xerial.Encode(s.frame[:0], p)
	unsent := s.frame
	if s.headerSent {
		unsent = unsent[xerialHeaderBytes:]
	}
	s.headerSent = true
	_, err := s.out.Write(unsent)
	return len(p), err
}

type boundedBuffer struct {
	data       []byte
	limitBytes int
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > b.limitBytes {
		return 0, &refusal{kerr.MessageTooLarge, fmt.Sprintf("the batch takes more than %d bytes in the topic's compression type", b.limitBytes)}
	}
	b.data = append(b.data, p...)
	return len(p), nil
}
