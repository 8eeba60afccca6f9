// Package labtag is what a broker tells the console beyond Kafka's protocol. It travels in a tagged field, which
// an answer holds only if its request did, and which any other broker ignores.
package labtag

import (
	"encoding/binary"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// number lies far above Kafka's own tags, which count from 0.
const number = 0x6c6162

// Standing comes with a DescribeCluster answer.
type Standing struct {
	Broker int32
	// BrokerEpoch changes at each restart.
	BrokerEpoch int64
	// MetadataOffset is how far the broker has followed the metadata log. It tells a stale broker from a current one.
	MetadataOffset int64
}

// Traffic comes with each partition of a DescribeLogDirs answer that has had any. It counts clients' record
// batches since the broker opened its replica.
type Traffic struct{ BytesIn, BytesOut int64 }

// Ask marks a request.
func Ask(request *kmsg.Tags) { request.Set(number, nil) }

// Asked reports whether a request is marked.
func Asked(request *kmsg.Tags) bool {
	_, found := find(request)
	return found
}

// Put adds a value to an answer.
func Put[T Standing | Traffic](answer *kmsg.Tags, value T) {
	encoded, _ := binary.Append(nil, binary.BigEndian, value) // It fails only for a type of no fixed size.
	answer.Set(number, encoded)
}

// Get reads what Put added. It ignores any fields that a later release appends.
func Get[T Standing | Traffic](answer *kmsg.Tags) (value T, found bool) {
	encoded, found := find(answer)
	if found {
		_, err := binary.Decode(encoded, binary.BigEndian, &value)
		found = err == nil
	}
	return value, found
}

func find(tags *kmsg.Tags) (value []byte, found bool) {
	tags.Each(func(key uint32, encoded []byte) {
		if key == number {
			value, found = encoded, true
		}
	})
	return value, found
}
