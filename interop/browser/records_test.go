package browser

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

// markup would show as elements, and ask the server for a file that it does not have, if it were ever parsed.
const markup = `<img src="planted.png"><script>document.title = "ran"</script><marquee>&amp; bold</marquee>`

func assertNotParsed(b *tab) {
	b.t.Helper()
	if b.has("main img, main script, marquee") {
		b.t.Errorf("markup became elements in:\n%s", b.text("main"))
	}
}

func TestRecordsAndNamesStayText(t *testing.T) {
	l := startCluster(t)
	b := l.watch(t)
	b.createTopic("pages", 1, 3)
	client := servetest.Client(t, l.addrs, kgo.DefaultProduceTopic("pages"))
	longKey, longHeader := strings.Repeat("key", 500), kgo.RecordHeader{Key: strings.Repeat("k", 300), Value: []byte(strings.Repeat("v", 300))}
	servetest.Must(t, client.ProduceSync(servetest.Context(t),
		&kgo.Record{Key: []byte(markup), Value: []byte(markup), Headers: []kgo.RecordHeader{{Key: markup, Value: []byte(markup)}}},
		&kgo.Record{Key: []byte("tombstone"), Headers: []kgo.RecordHeader{{Key: "trace", Value: []byte("7f3a")}}},
		&kgo.Record{Key: []byte{}, Value: []byte{0xff, 0xfe, 0}},
		&kgo.Record{Value: []byte("left \u202e right\x00")},
		&kgo.Record{Key: []byte(longKey), Value: []byte(strings.Repeat("long", 50_000)), Headers: slices.Repeat([]kgo.RecordHeader{longHeader}, 30)},
	).FirstErr())
	b.press("Browse records")
	b.seeColumn("Offset", "0 1 2 3 4")
	keys, values := b.column("Key"), b.column("Value")
	if keys[0] != markup || values[0] != markup || strings.Count(b.column("Headers")[0], markup) != 2 {
		t.Errorf("the record is shown as %q", b.text("tbody tr:first-child"))
	}
	for i, want := range []string{1: "null", 2: "//4A\nnot UTF-8", 3: `left \u202e right\u0000`, 4: "only the start of 200 kB"} {
		if !strings.Contains(values[i], want) {
			t.Errorf("value %d is shown as %.80q, want %q in it", i, values[i], want)
		}
	}
	assertNotParsed(b)
	b.picture("records")
	b.press("4")
	b.seeColumn("Offset", "4")
	if whole := b.column("Value")[0]; whole != strings.Repeat("long", 50_000) {
		t.Errorf("alone, the long value has %d characters", len(whole))
	}
	if headers := b.column("Headers")[0]; b.column("Key")[0] != longKey || strings.Count(headers, longHeader.Key) != 30 || strings.Count(headers, string(longHeader.Value)) != 30 {
		t.Errorf("alone, the key or the headers are cut: %.700q", headers)
	}

	const group = markup + "/../?#%"
	l.consume(t, group, markup, "pages", 100)
	b.press("Groups")
	b.press(group)
	b.see("h1", group)
	b.seeColumn("Client", markup)
	assertNotParsed(b)
	b.picture("group-markup")
	b.press("Timeline")
	b.see(".events", group)
	assertNotParsed(b)
}

func TestRecordsArePagedAndFollowed(t *testing.T) {
	l := startCluster(t)
	servetest.CreateTopic(t, l.addrs, "numbers", 2, 3)
	client := servetest.Client(t, l.addrs, kgo.DefaultProduceTopic("numbers"), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	send := func(from, to int) {
		for ; from <= to; from++ {
			client.Produce(t.Context(), &kgo.Record{Partition: 1, Value: []byte(strconv.Itoa(from))}, nil)
		}
		servetest.Must(t, client.Flush(servetest.Context(t)))
	}
	send(0, 59)
	b := l.watch(t)
	seePage := func(top, bottom int) {
		t.Helper()
		want := []string{strconv.Itoa(top)}
		for top != bottom {
			top += cmp.Compare(bottom, top)
			want = append(want, strconv.Itoa(top))
		}
		b.seeColumn("Value", strings.Join(want, " "))
	}
	b.press("Records")
	b.see("main", "No records in this partition")
	b.fill("[name=partition]", "1"+kb.Enter)
	seePage(35, 59)
	b.press("Older")
	seePage(10, 34)
	b.press("Oldest")
	seePage(0, 24)
	b.press("Newer")
	seePage(25, 49)
	b.fill("[name=offset]", "57"+kb.Enter)
	seePage(57, 59)
	b.press("Latest")
	seePage(35, 59)

	send(60, 61)
	b.see("main", "2 of them after this page")
	seePage(35, 59)
	b.press("Follow")
	seePage(61, 37)
	send(62, 62)
	seePage(62, 38)
	if !evaluate[bool](b, `() => document.querySelector('tbody tr').getBoundingClientRect().bottom < innerHeight`) {
		t.Error("the newest record is below the window")
	}
}
