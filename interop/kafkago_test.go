package interop

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

func TestKafkaGoReadsACompactedTopicToItsEnd(t *testing.T) {
	t.Parallel()
	addrs := servetest.StartCluster(t, harness.Brokerlab, 1, "log.cleaner.backoff.ms=50").Addrs
	ctx, client := servetest.Context(t), servetest.Client(t, addrs, kgo.DisableIdempotentWrite(), kgo.ProducerBatchCompression(kgo.NoCompression()))
	// The emptied batch ends a segment in the first topic, and begins the log in the second.
	for topic, c := range map[string]struct {
		keys, want string
		doomed     int64
	}{"after": {"a k k z", "a@0 k@2 z@3", 1}, "first": {"k k z", "k@1 z@2", 0}} {
		servetest.CreateTopic(t, addrs, topic, 1, 1, "cleanup.policy=compact", "segment.bytes=1048576", "min.cleanable.dirty.ratio=0.01")
		for key := range strings.FieldsSeq(c.keys) {
			value := make([]byte, 600_000)
			if key == "a" {
				value = value[:10]
			}
			servetest.Must(t, client.ProduceSync(ctx, &kgo.Record{Topic: topic, Key: []byte(key), Value: value}).FirstErr())
		}
		for cleaned := false; !cleaned; {
			from := map[string]map[int32]kgo.Offset{topic: {0: kgo.NewOffset().At(c.doomed)}}
			probe := servetest.Client(t, addrs, kgo.ConsumePartitions(from))
			fetches := probe.PollRecords(ctx, 1)
			probe.Close()
			servetest.Must(t, fetches.Err())
			cleaned = fetches.Records()[0].Offset > c.doomed
		}
		// The smaller limit cuts the batch that follows a whole one.
		for _, maxBytes := range []int{10 << 20, 1000} {
			expectText(t, readWithKafkaGo(t, addrs, topic, maxBytes), c.want)
		}
	}
}

// readWithKafkaGo gives each record up to the key z as KEY@OFFSET.
func readWithKafkaGo(t *testing.T, addrs []string, topic string, maxBytes int) string {
	reader := kafka.NewReader(kafka.ReaderConfig{Brokers: addrs, Topic: topic, MaxBytes: maxBytes, MaxWait: 500 * time.Millisecond})
	defer reader.Close()
	var read []string
	for ctx, key := servetest.Context(t), ""; key != "z"; {
		message, err := reader.ReadMessage(ctx)
		if err != nil {
			t.Fatalf("after %v: %v", read, err)
		}
		key = string(message.Key)
		read = append(read, fmt.Sprintf("%s@%d", key, message.Offset))
	}
	return strings.Join(read, " ")
}
