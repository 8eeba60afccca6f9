package ecosystem

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

func TestAvroRecordsAreReadWithANewerSchema(t *testing.T) {
	const count = 500
	cluster := startCluster(t)
	servetest.CreateTopic(t, cluster.Addrs, "orders", 1, 3)
	firstTimestamp := time.Now().Add(-time.Hour).UnixMilli()

	output := harness.Output(t, "", harness.Java("testdata/AvroRoundTrip.java")(
		strings.Join(cluster.Addrs, ","), "orders", fmt.Sprint(count), fmt.Sprint(firstTimestamp)))

	var read []string
	for line := range strings.Lines(output) {
		if record, ok := strings.CutPrefix(line, "record "); ok {
			read = append(read, strings.TrimSpace(record))
		}
	}
	if len(read) != count {
		t.Fatalf("read %d records, want %d:\n%s", len(read), count, output)
	}
	for i, got := range read {
		want := fmt.Sprintf(`order-%d CreateTime %d [trace=t%d, trace=again, flag=null] {"id": %d, "product": "item-%d", "currency": "EUR"}`,
			i, firstTimestamp+int64(i), i, i, i)
		if got != want {
			t.Fatalf("read %s\nwant %s", got, want)
		}
	}
}
