package batch

import (
	"bytes"
	"errors"
	"reflect"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
)

// FuzzBatch requires that a refusal has an error code, and that what Validate admits, every reader can read, in
// every codec. It mends the length and the CRC, which would otherwise stop nearly every input.
func FuzzBatch(f *testing.F) {
	var small, long Builder
	small.Append(1000, []byte("key"), []byte("value"), []Header{{Key: "h", Value: []byte("v")}})
	small.Append(999, nil, nil, nil)
	long.Append(1000, nil, make([]byte, 3*windowBytes), nil)
	for codec := range Zstd + 1 {
		options := NoProducer
		options.Codec = codec
		for target := range uint8(Zstd + 1) {
			f.Add([]byte(small.Build(options)), target)
			if codec != None {
				f.Add([]byte(long.Build(options)), target)
			}
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, target uint8) {
		if data = bytes.Clone(data); len(data) >= HeaderBytes {
			Batch(data).seal()
		}
		b, _, err := Validate(data)
		if err != nil {
			if _, ok := errors.AsType[*kerr.Error](err); !ok {
				t.Fatalf("a refusal with no error code: %v", err)
			}
			return
		}
		want, err := b.Records()
		if err != nil || len(want) != b.Count() {
			t.Fatalf("a valid batch of %d records gave %d: %v", b.Count(), len(want), err)
		}
		other, err := Recompress(b, Codec(target%uint8(Zstd+1)))
		if errors.Is(err, kerr.MessageTooLarge) {
			return
		}
		if err == nil {
			_, _, err = Validate(other)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got, err := other.Records(); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%v changed the records: %v", other.Codec(), err)
		}
	})
}
