package shape

import (
	"reflect"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestEveryVersionOfEveryRequestIsWalkedToItsLastByte(t *testing.T) {
	for key := range int16(kmsg.MaxKey + 1) {
		empty, full := kmsg.RequestForKey(key), kmsg.RequestForKey(key)
		if empty == nil {
			continue
		}
		disturb(reflect.ValueOf(full).Elem())
		for version := range empty.MaxVersion() + 1 {
			layout := Of(key, version)
			for _, req := range []kmsg.Request{empty, full} {
				req.SetVersion(version)
				body := req.AppendTo(nil)
				if err := layout.Check(body, 1000); err != nil {
					t.Errorf("%s version %d: %v", kmsg.NameForKey(key), version, err)
				}
				if len(body) > 0 && layout.Check(body[:len(body)-1], 1000) == nil {
					t.Errorf("%s version %d passes without its last byte", kmsg.NameForKey(key), version)
				}
			}
		}
	}
}

func TestEntriesAreCountedAtEveryDepthAndRecordsAreNot(t *testing.T) {
	req := produce(2, 3, 1<<16)
	req.Topics[1].UnknownTags.Set(9, make([]byte, 8))
	body, layout := req.AppendTo(nil), Of(req.Key(), req.Version)
	const entries = 2 + 2*3 + (1 + 8/taggedBytesPerEntry)
	if err := layout.Check(body, entries); err != nil {
		t.Fatal(err)
	}
	if layout.Check(body, entries-1) == nil {
		t.Fatal("one entry too many passed")
	}
}

func produce(topics, partitions, recordBytes int) *kmsg.ProduceRequest {
	req := &kmsg.ProduceRequest{Version: 11, Topics: make([]kmsg.ProduceRequestTopic, topics)}
	for i := range req.Topics {
		for range partitions {
			req.Topics[i].Partitions = append(req.Topics[i].Partitions, kmsg.ProduceRequestTopicPartition{Records: make([]byte, recordBytes)})
		}
	}
	return req
}

func BenchmarkCheckProduce(b *testing.B) {
	req := produce(1, 64, 16<<10)
	body, layout := req.AppendTo(nil), Of(req.Key(), req.Version)
	for b.Loop() {
		if err := layout.Check(body, 1000); err != nil {
			b.Fatal(err)
		}
	}
}
