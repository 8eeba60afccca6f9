package batch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var codecs = []Codec{None, Gzip, Snappy, LZ4, Zstd}

func sample() []Record {
	records := []Record{
		{0, 1000, []byte("key"), nil, []Header{{"a", nil}, {"", []byte("b")}}},
		{1, 900, nil, []byte{}, nil},
		{2, 1 << 40, []byte{}, bytes.Repeat([]byte("long"), windowBytes), []Header{{"c", []byte("d")}}},
	}
	for i := range int64(3000) {
		records = append(records, Record{3 + i, 1000 + i, []byte("k"), fmt.Appendf(nil, "%050d", i), nil})
	}
	return records
}

func build(records []Record, codec Codec) Batch {
	var b Builder
	for _, r := range records {
		b.Append(r.Timestamp, r.Key, r.Value, r.Headers)
	}
	return b.Build(Options{Codec: codec, ProducerID: 7, ProducerEpoch: 2, BaseSequence: 40})
}

// withBody replaces what follows the header.
func withBody(b Batch, codec Codec, body []byte) Batch {
	b = slices.Concat(b[:HeaderBytes], body)
	b[attributesAt+1] = byte(codec)
	b.seal()
	return b
}

func TestEveryCodecRoundTrips(t *testing.T) {
	want := sample()
	plain := build(want, None)
	batches := []Batch{withBody(plain, Snappy, snappy.Encode(nil, plain[HeaderBytes:]))}
	for _, codec := range codecs {
		batches = append(batches, build(want, codec))
	}
	for _, b := range batches {
		if _, summary, err := Validate(b); err != nil || summary != (Summary{MinTimestamp: 900, MaxTimestamp: 1 << 40, Keyless: true, LargestRecord: 4*windowBytes + 17}) {
			t.Fatalf("%v: %+v, %v", b.Codec(), summary, err)
		}
		if got, err := b.Records(); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%v: the records differ: %v", b.Codec(), err)
		}
		if got, err := Recompress(b, None); err != nil || !bytes.Equal(got, plain) {
			t.Errorf("%v: recompressing differs: %v", b.Codec(), err)
		}
	}
}

func TestFranzGoReadsEveryCodec(t *testing.T) {
	want := sample()
	for _, codec := range codecs {
		partition, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{},
			&kmsg.FetchResponseTopicPartition{RecordBatches: build(want, codec)}, kgo.DefaultDecompressor(), nil)
		same := func(got *kgo.Record, r Record) bool {
			return got.Offset == r.Offset && got.Timestamp.UnixMilli() == r.Timestamp && got.ProducerID == 7 &&
				bytes.Equal(got.Value, r.Value) && len(got.Headers) == len(r.Headers)
		}
		if partition.Err != nil || !slices.EqualFunc(partition.Records, want, same) {
			t.Errorf("%v: %d records, %v", codec, len(partition.Records), partition.Err)
		}
	}
}

func TestValidateRefuses(t *testing.T) {
	good := build(sample()[:2], None)
	edited := func(edit func(Batch)) []byte {
		b := slices.Clone(good)
		edit(b)
		b.seal()
		return b
	}
	// One record whose value goes on past the limit, in frames of a mebibyte.
	start := binary.AppendVarint(append(binary.AppendVarint(nil, 1<<30), 0, 0, 0, 1), 1<<29)
	bomb := slices.Concat(compress(nil, start, Zstd), bytes.Repeat(compress(nil, make([]byte, 1<<20), Zstd), 257))
	for name, c := range map[string]struct {
		data []byte
		want *kerr.Error
	}{
		"nothing":           {nil, kerr.InvalidRecord},
		"cut off":           {good[:len(good)-1], kerr.InvalidRecord},
		"two batches":       {slices.Concat(good, good), kerr.InvalidRecord},
		"bad CRC":           {append(slices.Clone(good[:len(good)-1]), 9), kerr.CorruptMessage},
		"old format":        {edited(func(b Batch) { b[magicAt] = 1 }), kerr.InvalidRecord},
		"base offset":       {edited(func(b Batch) { b.Place(1, 0) }), kerr.InvalidRecord},
		"control":           {edited(func(b Batch) { b[attributesAt+1] = controlBit }), kerr.InvalidRecord},
		"negative sequence": {edited(func(b Batch) { b.putInt32(baseSequenceAt, -1) }), kerr.InvalidRecord},
		"wrong last offset": {edited(func(b Batch) { b.putInt32(lastDeltaAt, 5) }), kerr.InvalidRecord},
		"missing records":   {edited(func(b Batch) { b.putInt32(lastDeltaAt, 2); b.putInt32(countAt, 3) }), kerr.InvalidRecord},
		"unknown codec":     {withBody(good, 7, good[HeaderBytes:]), kerr.UnknownServerError},
		"not gzip":          {withBody(good, Gzip, good[HeaderBytes:]), kerr.CorruptMessage},
		"lying snappy":      {withBody(good, Snappy, binary.AppendUvarint(nil, 1<<30)), kerr.CorruptMessage},
		"bomb":              {withBody(good, Zstd, bomb), kerr.MessageTooLarge},
		"huge zstd window":  {withBody(good, Zstd, []byte("\x28\xb5\x2f\xfd\x00\x88\x01\x00\x00")), kerr.MessageTooLarge},
	} {
		if _, _, err := Validate(c.data); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %s", name, err, c.want.Message)
		}
	}
}

func TestValidateCorrectsTheMaxTimestamp(t *testing.T) {
	b := build(sample()[:2], LZ4)
	b.putInt64(maxTimestampAt, -1)
	b.seal()
	if _, _, err := Validate(b); err != nil || b.MaxTimestamp() != 1000 || b.CheckCRC() != nil {
		t.Errorf("max timestamp %d, %v", b.MaxTimestamp(), err)
	}
}

func TestStreamingAndPlainAgreeOnDamagedRecords(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	good := build(sample()[:4], None)
	for range 1000 {
		body := slices.Clone(good[HeaderBytes:])
		body[(len(body)+random.IntN(130)-80)%len(body)] = byte(random.Uint32())
		plain := withBody(good, None, body)
		_, summary, err := Validate(plain)
		_, streamed, streamErr := Validate(assemble(good[:HeaderBytes], body, Snappy))
		_, decodeErr := plain.Records()
		if summary != streamed || (err == nil) != (streamErr == nil) || err == nil && decodeErr != nil {
			t.Fatalf("plain: %v, streamed: %v, decoded: %v", err, streamErr, decodeErr)
		}
	}
}

func BenchmarkValidate(b *testing.B) {
	records := make([]Record, 1000)
	for i := range records {
		records[i] = Record{Timestamp: int64(i), Value: fmt.Appendf(nil, "%0100d", i*i)}
	}
	for _, codec := range codecs {
		data := build(records, codec)
		b.Run(codec.String(), func(b *testing.B) {
			b.SetBytes(int64(len(build(records, None))))
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := Validate(data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
