package interop

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

func kcat(t *testing.T, addrs []string, input string, args ...string) string {
	t.Helper()
	return harness.Run(t, input, "kcat", append([]string{"-b", strings.Join(addrs, ",")}, args...)...)
}

func numberedLines(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "key-%d:value %d %s\n", i%17, i, strings.Repeat("x", 100))
	}
	return text.String()
}

func expectText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got %d bytes %.200q, want %d bytes %.200q", len(got), got, len(want), want)
	}
}

func TestKcat(t *testing.T) {
	addrs := harness.StartClusterCommand(t, "--brokers", "3")
	input := numberedLines(2000)

	t.Run("lists the brokers", func(t *testing.T) {
		listing := kcat(t, addrs, "", "-L")
		for i, addr := range addrs {
			if want := fmt.Sprintf("broker %d at %s", i+1, addr); !strings.Contains(listing, want) {
				t.Errorf("%q is not in:\n%s", want, listing)
			}
		}
	})

	t.Run("creates a topic by producing, and reads from any offset", func(t *testing.T) {
		kcat(t, addrs, "a\nb\nc\n", "-P", "-t", "fresh", "-H", "from=kcat")
		expectText(t, kcat(t, addrs, "", "-C", "-t", "fresh", "-e", "-f", "%o %s %h\n"), "0 a from=kcat\n1 b from=kcat\n2 c from=kcat\n")
		expectText(t, kcat(t, addrs, "", "-C", "-t", "fresh", "-e", "-o", "-1"), "c\n")
		expectText(t, kcat(t, addrs, "", "-Q", "-t", "fresh:0:1"), "fresh [0] offset 0\n")
	})

	t.Run("spreads keys over replicated partitions, idempotently", func(t *testing.T) {
		servetest.CreateTopic(t, addrs, "keyed", 6, 3, "min.insync.replicas=2")
		kcat(t, addrs, input, "-P", "-t", "keyed", "-K", ":", "-X", "enable.idempotence=true")
		sorted := func(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }
		expectText(t, sorted(kcat(t, addrs, "", "-C", "-t", "keyed", "-e", "-K", ":")), sorted(input))
	})

	codecs := map[string]kgo.CompressionCodecType{"gzip": kgo.CodecGzip, "snappy": kgo.CodecSnappy, "lz4": kgo.CodecLz4, "zstd": kgo.CodecZstd}
	for name, codec := range codecs {
		t.Run("sends and reads "+name, func(t *testing.T) {
			servetest.CreateTopic(t, addrs, name, 1, 3)
			kcat(t, addrs, input, "-P", "-t", name, "-z", name)
			expectText(t, kcat(t, addrs, "", "-C", "-t", name, "-e", "-X", "check.crcs=true"), input)

			// librdkafka silently sends plain batches to a broker that it thinks too old for a codec.
			fetches := servetest.Client(t, addrs, kgo.ConsumeTopics(name)).PollFetches(servetest.Context(t))
			servetest.Must(t, fetches.Err())
			if !slices.ContainsFunc(fetches.Records(), func(r *kgo.Record) bool { return r.Attrs.CompressionType() == uint8(codec) }) {
				t.Fatalf("no batch was stored in %s", name)
			}
		})
	}
}
