package kafkaapi

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"
)

func (r rig) page(query string) Page {
	r.Helper()
	return call[Page](r, "GET /api/topics/orders/records?"+query)
}

func offsetsOf(page Page) (offsets []int64) {
	for _, record := range page.Records {
		offsets = append(offsets, record.Offset)
	}
	return offsets
}

func (r rig) pageHas(query string, next int64, offsets ...int64) {
	r.Helper()
	if page := r.page(query); !slices.Equal(offsetsOf(page), offsets) || page.Next != next || page.Records == nil {
		r.Errorf("%s: offsets %v and next %d, want %v and %d", query, offsetsOf(page), page.Next, offsets, next)
	}
}

func TestPagesCoverEveryCodecAndStayInsideTheLog(t *testing.T) {
	r := newRig(t, 1)
	r.Create("orders", [][]int32{{1}})
	r.pageHas("", 0)
	var want []string
	for _, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		var records []*kgo.Record
		for range 20 {
			want = append(want, fmt.Sprint(len(want), strings.Repeat(" and again", 100)))
			records = append(records, &kgo.Record{Topic: "orders", Value: []byte(want[len(want)-1])})
		}
		r.Must(r.Client(kgo.ProducerBatchCompression(codec)).ProduceSync(r.Ctx, records...).FirstErr())
	}
	var got []string
	for page := (Page{End: 1}); page.Next < page.End; {
		page = r.page(fmt.Sprintf("limit=13&offset=%d", page.Next))
		for _, record := range page.Records {
			got = append(got, record.Value.Text)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the pages hold %d records, which differ from the %d written", len(got), len(want))
	}
	if last := offsetsOf(r.page("")); len(last) != defaultLimit || last[0] != 50 || !slices.IsSorted(last) {
		t.Errorf("the last page has %v", last)
	}

	var trim kadm.Offsets
	trim.AddOffset("orders", 0, 97, -1)
	_, err := r.Admin.DeleteRecords(r.Ctx, trim)
	r.Must(err)
	r.pageHas("", 100, 97, 98, 99)
	r.pageHas("offset=0&limit=2", 99, 97, 98)
	r.pageHas("offset=9223372036854775807", 100)
}

func TestBytesAreShownForWhatTheyAre(t *testing.T) {
	r := newRig(t, 1)
	r.Create("orders", [][]int32{{1}})
	at, large := time.UnixMilli(1_700_000_000_123).UTC(), "x"+strings.Repeat("é", 300_000)
	r.Must(r.Producer.ProduceSync(r.Ctx,
		&kgo.Record{Topic: "orders", Timestamp: at, Value: []byte("<b>hi</b>"), Headers: []kgo.RecordHeader{{Key: "null"}}},
		&kgo.Record{Topic: "orders", Timestamp: at, Key: []byte{}},
		&kgo.Record{Topic: "orders", Timestamp: at, Key: []byte{0xff, 0}, Value: []byte{}},
		&kgo.Record{Topic: "orders", Value: []byte(large), Headers: make([]kgo.RecordHeader, 1000)},
	).FirstErr())
	text := func(s string) *Data { return &Data{Encoding: "text", Text: s, Size: len(s)} }
	got := r.page("limit=4").Records
	for i, want := range []Record{
		{Offset: 0, Time: at, Value: text("<b>hi</b>"), Headers: []Header{{Key: *text("null")}}, HeaderCount: 1},
		{Offset: 1, Time: at, Key: text(""), Headers: []Header{}},
		{Offset: 2, Time: at, Key: &Data{Encoding: "base64", Text: "/wA=", Size: 2}, Value: text(""), Headers: []Header{}},
	} {
		if !reflect.DeepEqual(got[i], want) {
			t.Errorf("record %d is %+v, want %+v", i, got[i], want)
		}
	}
	if cut := got[3]; *cut.Value != (Data{"text", large[:pageValueBytes/4-1], len(large), true}) || len(cut.Headers) != maxHeaders || cut.HeaderCount != 1000 {
		t.Errorf("the large record shows %d bytes and %d headers", len(cut.Value.Text), len(cut.Headers))
	}
	if alone := r.page("offset=3&limit=1").Records[0]; *alone.Value != *text(large) || len(alone.Headers) != 1000 {
		t.Error("a page of one record does not show it whole")
	}
}

func TestAPageEndsShortRatherThanInflateWithoutBound(t *testing.T) {
	r := newRig(t, 1)
	r.Create("orders", [][]int32{{1}})
	producer, value := r.Client(kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.ProducerBatchMaxBytes(pageBudget)), bytes.Repeat([]byte("a"), pageBudget/2)
	for range 3 {
		r.Must(producer.ProduceSync(r.Ctx, &kgo.Record{Topic: "orders", Value: value}).FirstErr())
	}
	r.pageHas("offset=0", 2, 0, 1)
	r.pageHas("", 3, 2)
}

func TestMarkersAreLeftOut(t *testing.T) {
	r := newRig(t, 1)
	r.Create("orders", [][]int32{{1}})
	producer := r.Client(kgo.TransactionalID("till"))
	for _, end := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort} {
		r.Must(producer.BeginTransaction())
		r.Must(producer.ProduceSync(r.Ctx, &kgo.Record{Topic: "orders"}).FirstErr())
		r.Must(producer.EndTransaction(r.Ctx, end))
	}
	r.Await("both markers", func(s *observe.State) bool { return s.Topic("orders").Partition(0).End == 4 })
	r.pageHas("limit=1", 4, 2)
	r.pageHas("offset=0", 4, 0, 2)
	r.pageHas("offset=3", 4)
	r.Must(producer.BeginTransaction())
	r.Must(producer.ProduceSync(r.Ctx, &kgo.Record{Topic: "orders"}).FirstErr())
	r.pageHas("offset=0", 5, 0, 2, 4)
	r.pageHas("offset=0&isolation=read_committed", 4, 0)
	if !r.page("").Records[0].Transactional {
		t.Error("the record is not shown as transactional")
	}
}

func TestPagesStepOverWhatCompactionRemoved(t *testing.T) {
	r := newRig(t, 1, "log.cleaner.backoff.ms=20")
	r.Create("orders", [][]int32{{1}}, "cleanup.policy=compact", "segment.ms=1000", "min.cleanable.dirty.ratio=0")
	records := []*kgo.Record{{Topic: "orders", Key: []byte("once"), Value: []byte{}}}
	for range 500 {
		records = append(records, &kgo.Record{Topic: "orders", Key: []byte("often"), Value: []byte{}})
	}
	r.Must(r.Producer.ProduceSync(r.Ctx, records...).FirstErr())
	roll := &kgo.Record{Topic: "orders", Key: []byte("later"), Timestamp: time.Now().Add(time.Minute)}
	r.Must(r.Producer.ProduceSync(r.Ctx, roll).FirstErr())
	r.Await("compaction", func(*observe.State) bool { return len(r.page("offset=0").Records) == 3 })
	r.pageHas("", 502, 0, 500, 501)
	r.pageHas("offset=1&limit=1", 501, 500)
}

func TestAPartitionThatCannotBeReadSaysWhy(t *testing.T) {
	r := newRig(t, 2)
	r.Create("orders", [][]int32{{2}})
	r.Inject("stop", "broker-2")
	r.refuses("GET /api/topics/orders/records", 503, "orders-0 has no leader")
}
