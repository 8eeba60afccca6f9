package ecosystem

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

const (
	wordPartitions = 3
	// closingLine has words for every partition of the counts. It ends each partition of the input, so once its
	// words are counted in full, nothing is on the way.
	closingLine = "a b c d e f g h i j k l"
)

// wordCount holds the words that were written beside the counts that Streams has committed.
type wordCount struct {
	t                  *testing.T
	streams            *servetest.Process
	producer, consumer *kgo.Client
	written, counted   map[string]uint64
	partitionOf        map[string]int32
}

func TestStreamsCountsExactlyThroughKills(t *testing.T) {
	cluster := startCluster(t, "transaction.state.log.num.partitions=3")
	servetest.CreateTopic(t, cluster.Addrs, "lines", wordPartitions, 3)
	servetest.CreateTopic(t, cluster.Addrs, "counts", wordPartitions, 3)
	stateFolder := t.TempDir()
	startStreams := func() *servetest.Process {
		return startLogging(t, harness.Java("testdata/WordCount.java")(strings.Join(cluster.Addrs, ","), stateFolder))
	}
	w := &wordCount{
		t:           t,
		streams:     startStreams(),
		producer:    newClient(t, cluster),
		consumer:    newClient(t, cluster, kgo.ConsumeTopics("counts"), kgo.FetchIsolationLevel(kgo.ReadCommitted())),
		written:     map[string]uint64{},
		counted:     map[string]uint64{},
		partitionOf: map[string]int32{},
	}

	w.writeUntilCounted("before the kill")
	coordinator := w.writeUntilTransactionIsOpen()
	cluster.Node(coordinator).Kill()
	w.writeUntilCounted("after the kill of one broker that stays down")

	// A transaction can outlive its coordinator. One whose producer dies is aborted, and its counts must stay hidden.
	w.writeUntilTransactionIsOpen()
	w.streams.Kill()
	w.streams = startStreams()

	w.write(closingLine)
	await(t, w.streams, func(context.Context) error {
		if w.collect(); !maps.Equal(w.counted, w.written) {
			return fmt.Errorf("counted %v, want %v", w.counted, w.written)
		}
		return nil
	})
	closed := map[int32]bool{}
	for word := range strings.FieldsSeq(closingLine) {
		closed[w.partitionOf[word]] = true
	}
	if len(closed) != wordPartitions {
		t.Fatalf("the closing line reached only the partitions %v", closed)
	}
	t.Logf("counts: %v", w.counted)
}

// writeUntilCounted repeats a line until its first word, which must be new, has a committed count.
func (w *wordCount) writeUntilCounted(line string) {
	w.t.Helper()
	first, _, _ := strings.Cut(line, " ")
	await(w.t, w.streams, func(context.Context) error {
		w.write(line)
		if w.collect(); w.counted[first] == 0 {
			return fmt.Errorf("%q is not counted", first)
		}
		return nil
	})
}

func (w *wordCount) writeUntilTransactionIsOpen() (coordinator int) {
	w.t.Helper()
	await(w.t, w.streams, func(ctx context.Context) error {
		w.write("in the middle of the transaction")
		open, err := kadm.NewClient(w.producer).ListTransactions(ctx, nil, []string{"Ongoing"})
		if len(open) == 0 {
			return errors.Join(errors.New("no transaction is open"), err)
		}
		coordinator = int(open.Sorted()[0].Coordinator)
		return nil
	})
	return coordinator
}

// write puts a line in every partition.
func (w *wordCount) write(line string) {
	w.t.Helper()
	var records []*kgo.Record
	for partition := range int32(wordPartitions) {
		records = append(records, &kgo.Record{Topic: "lines", Partition: partition, Value: []byte(line)})
	}
	servetest.Must(w.t, w.producer.ProduceSync(servetest.Context(w.t), records...).FirstErr())
	for word := range strings.FieldsSeq(line) {
		w.written[word] += wordPartitions
	}
}

// collect takes in the counts that have arrived. Each must be one more than the last of its word.
func (w *wordCount) collect() {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), pollInterval)
	defer cancel()
	for _, record := range w.consumer.PollFetches(ctx).Records() {
		word, count := string(record.Key), binary.BigEndian.Uint64(record.Value)
		if count != w.counted[word]+1 || count > w.written[word] {
			w.t.Fatalf("the count of %q went from %d to %d, and it was written %d times", word, w.counted[word], count, w.written[word])
		}
		w.counted[word], w.partitionOf[word] = count, record.Partition
	}
}
