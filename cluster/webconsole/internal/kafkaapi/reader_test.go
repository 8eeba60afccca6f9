package kafkaapi

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"
	"github.com/brokerlab/brokerlab/net/batch"
)

// storedLog answers fetches from batches of one record each, which no producer could have written. Like a
// broker, it cuts the last batch short.
type storedLog []batch.Batch

func (l storedLog) Request(_ context.Context, req kmsg.Request) (kmsg.Response, error) {
	from := req.(*kmsg.FetchRequest).Topics[0].Partitions[0].FetchOffset
	data := slices.Concat(l[from:]...)
	partitions := []kmsg.FetchResponseTopicPartition{{RecordBatches: data[:min(len(data), 5*len(l[0])/2)]}}
	return &kmsg.FetchResponse{Topics: []kmsg.FetchResponseTopic{{Partitions: partitions}}}, nil
}

func (l storedLog) reader() *reader {
	return &reader{leader: l, topic: &observe.Topic{}, partition: &observe.Partition{End: int64(len(l))}, limit: defaultLimit, budget: pageBudget}
}

func logOf(timestamps ...int64) (l storedLog) {
	for offset, ms := range timestamps {
		var builder batch.Builder
		builder.Append(ms, nil, []byte("value"), nil)
		l = append(l, builder.Build(batch.NoProducer))
		l[offset].Place(int64(offset), 0)
	}
	return l
}

func TestAPageGoesOnPastCutBatches(t *testing.T) {
	if records, next, err := logOf(0, 0, 0, 0, 0).reader().from(t.Context(), 0); len(records) != 5 || next != 5 || err != nil {
		t.Errorf("%d records, next %d, %v", len(records), next, err)
	}
}

func TestDamageEndsAPageAndIsNamedByTheNext(t *testing.T) {
	for words, damage := range map[string]func(batch.Batch){
		"offsets 1 to 1 is damaged": func(b batch.Batch) { b[len(b)-2]++ },
		"damaged at offset 1":       func(b batch.Batch) { b.Place(0, 0) },
	} {
		l := logOf(0, 0, 0)
		damage(l[1])
		if records, next, err := l.reader().from(t.Context(), 0); len(records) != 1 || next != 1 || err != nil {
			t.Errorf("before the damage: %d records, next %d, %v", len(records), next, err)
		}
		if _, _, err := l.reader().from(t.Context(), 1); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("at the damage: %v, want %q", err, words)
		}
		if records, err := l.reader().last(t.Context()); len(records) != 1 || records[0].Offset != 2 || err != nil {
			t.Errorf("the last page: %+v, %v", records, err)
		}
	}
}

func TestAnyTimestampCanBeWrittenAsJSON(t *testing.T) {
	records, err := logOf(math.MinInt64, batch.NoTimestamp, math.MaxInt64).reader().last(t.Context())
	if _, badJSON := json.Marshal(records); len(records) != 3 || err != nil || badJSON != nil {
		t.Fatalf("%d records: %v, %v", len(records), err, badJSON)
	}
}
