package batch

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/twmb/franz-go/pkg/kerr"
)

// Summary is what a topic's settings need to know of a batch's records.
type Summary struct {
	// MinTimestamp and MaxTimestamp leave out records that have no timestamp, and are NoTimestamp if none has.
	MinTimestamp, MaxTimestamp int64
	// Keyless means that some record's key is null.
	Keyless bool
	// LargestRecord is the size of the largest record once it is decompressed, without its length.
	LargestRecord int
	// ClaimsAppendTime means that the producer had set the timestamp type to LogAppendTime.
	ClaimsAppendTime bool
	// Misnumbered means that the records' offsets do not count from 0.
	Misnumbered bool
}

// maxValidating is how many compressed batches Validate inflates at once, in the whole process. Each connection
// validates on a goroutine of its own, and each decoder may need MaxBlockBytes. Other readers of batches take no
// place here, so that a node's turn never waits behind producers.
const maxValidating = 4

var validating = make(chan struct{}, maxValidating)

// Sole gives the one batch that a producer may send to a partition. As in Kafka, a batch that is cut off counts as none,
// so one that follows the first is dropped. With an error it still gives the first batch, if there is one.
func Sole(data []byte) (Batch, error) {
	b, rest, err := Next(data)
	if errors.Is(err, ErrPartial) {
		return nil, invalid("a produce request needs one record batch for each partition, and has none")
	} else if err != nil {
		return nil, err
	}
	switch _, _, err := Next(rest); {
	case errors.Is(err, ErrPartial):
		return b, nil
	case err != nil:
		return b, err
	}
	return b, invalid("a produce request takes one record batch for each partition, and %d bytes follow it", len(rest))
}

// Validate makes the checks on a producer's bytes that need no state: they are one undamaged data batch,
// whose records are well formed and agree with its header. It corrects the header's timestamp type and MaxTimestamp in place.
func Validate(data []byte) (Batch, Summary, error) {
	b, err := Sole(data)
	if err == nil {
		err = b.checkProduced()
	}
	if err != nil {
		return nil, Summary{}, err
	}
	if b.Codec() != None {
		validating <- struct{}{}
		defer func() { <-validating }()
	}
	summary, err := b.summarize()
	if err != nil {
		return nil, Summary{}, err
	}
	if b.MaxTimestamp() != summary.MaxTimestamp || b.HasAppendTime() {
		b[attributesAt+1] &^= appendTimeBit | unusedBit
		b.putInt64(maxTimestampAt, summary.MaxTimestamp)
		b.seal()
	}
	return b, summary, nil
}

func (b Batch) checkProduced() error {
	switch damage := b.CheckCRC(); {
	case b.BaseOffset() != 0:
		return invalid("a producer's batch must have base offset 0, not %d", b.BaseOffset())
	case damage != nil:
		return damage
	case b.Codec() > Zstd:
		return &refusal{kerr.UnknownServerError, fmt.Sprintf("unknown compression %v", b.Codec())}
	case b.Count() <= 0 || b.LastOffset()+1 != int64(b.Count()):
		return invalid("the batch declares %d records and offsets 0 to %d", b.Count(), b.LastOffset())
	case b.IsControl():
		return invalid("clients may not write control batches")
	case b.ProducerID() >= 0 && b.BaseSequence() < 0:
		return invalid("producer %d sent the negative sequence number %d", b.ProducerID(), b.BaseSequence())
	}
	return nil
}

func (b Batch) summarize() (Summary, error) {
	s := Summary{MinTimestamp: math.MaxInt64, MaxTimestamp: NoTimestamp, ClaimsAppendTime: b.HasAppendTime()}
	count := 0
	err := b.skim(func(offsetDelta, timeDelta int64, keyless bool, size int) {
		s.Misnumbered = s.Misnumbered || offsetDelta != int64(count)
		count++
		s.Keyless, s.LargestRecord = s.Keyless || keyless, max(s.LargestRecord, size)
		if ms := b.timestampOf(timeDelta); ms != NoTimestamp {
			s.MinTimestamp, s.MaxTimestamp = min(s.MinTimestamp, ms), max(s.MaxTimestamp, ms)
		}
	})
	switch {
	case err != nil:
		return s, err
	case count != b.Count():
		return s, invalid("the batch declares %d records and holds %d", b.Count(), count)
	}
	s.MinTimestamp = min(s.MinTimestamp, s.MaxTimestamp)
	return s, nil
}

// Timestamps calls visit for each record in order. Unlike Records, it needs no more memory than Validate.
func (b Batch) Timestamps(visit func(offset, ms int64)) error {
	return b.skim(func(offsetDelta, timeDelta int64, _ bool, _ int) {
		visit(b.BaseOffset()+offsetDelta, b.timestampOf(timeDelta))
	})
}

type visitor func(offsetDelta, timeDelta int64, keyless bool, size int)

var errRecord = invalid("a record of the batch is malformed")

// skim checks the form of each record, and keeps none.
func (b Batch) skim(visit visitor) error {
	if b.Codec() == None {
		if len(skimWhole(b[HeaderBytes:], visit)) > 0 {
			return errRecord
		}
		return nil
	}
	return b.stream(func(r *bufio.Reader) error {
		for {
			window, _ := r.Peek(windowBytes) // a short window is the end, and stream reports failures
			if len(window) == 0 {
				return nil
			}
			if used := len(window) - len(skimWhole(window, visit)); used > 0 {
				_, _ = r.Discard(used) // already buffered
			} else if !skimLong(r, visit) {
				return errRecord
			}
		}
	})
}

// skimWhole returns what is left from the first record that is malformed or not wholly in data.
func skimWhole(data []byte, visit visitor) []byte {
	var f fields
	for len(data) > 0 {
		body, rest := splitRecord(data)
		if !f.parse(body) {
			break
		}
		visit(f.offsetDelta, f.timeDelta, f.key.length < 0, len(body))
		data = rest
	}
	return data
}

// skimLong is skimWhole for one record that does not fit in the window.
func skimLong(window *bufio.Reader, visit visitor) bool {
	r := longRecord{window: window}
	length := r.varint()
	r.readBytes = 0
	r.skip(1)
	timeDelta, offsetDelta := r.varint(), r.varint()
	keyless := r.sized() < 0
	r.sized()
	headerCount := r.varint()
	for i := int64(0); i < headerCount && !r.failed; i++ {
		if r.sized() < 0 {
			return false
		}
		r.sized()
	}
	if r.failed || headerCount < 0 || r.readBytes != length {
		return false
	}
	visit(offsetDelta, timeDelta, keyless, int(length))
	return true
}

type longRecord struct {
	window    *bufio.Reader
	readBytes int64
	failed    bool
}

func (r *longRecord) varint() int64 {
	data, _ := r.window.Peek(binary.MaxVarintLen64) // fewer bytes may do
	value, next := varint(data, 0)
	r.skip(int64(next))
	r.failed = r.failed || next > len(data)
	return value
}

func (r *longRecord) sized() int64 {
	length := r.varint()
	r.skip(max(length, 0))
	return length
}

func (r *longRecord) skip(n int64) {
	_, err := r.window.Discard(int(n))
	r.readBytes += n
	r.failed = r.failed || err != nil
}
