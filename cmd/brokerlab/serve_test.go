package main

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/propfile"
	"github.com/brokerlab/brokerlab/net/tcp"
)

func freeAddr(t *testing.T) string {
	addrs, err := tcp.FreeAddrs(1)
	servetest.Must(t, err)
	return addrs[0]
}

func produceValues(t *testing.T, addrs []string, topic string, values ...string) {
	t.Helper()
	client := servetest.Client(t, addrs, kgo.DefaultProduceTopic(topic), kgo.AllowAutoTopicCreation(), quickMetadata)
	for _, value := range values {
		servetest.Must(t, client.ProduceSync(servetest.Context(t), kgo.StringRecord(value)).FirstErr())
	}
}

// consumeThrough reads a topic of one partition from its start up to the given value.
func consumeThrough(t *testing.T, addrs []string, topic, last string) (values []string) {
	t.Helper()
	client, ctx := servetest.Client(t, addrs, kgo.ConsumeTopics(topic), quickMetadata), servetest.Context(t)
	for len(values) == 0 || values[len(values)-1] != last {
		fetches := client.PollFetches(ctx)
		servetest.Must(t, fetches.Err())
		fetches.EachRecord(func(r *kgo.Record) {
			if r.Offset != int64(len(values)) {
				t.Fatalf("offset %d follows %d records", r.Offset, len(values))
			}
			values = append(values, string(r.Value))
		})
	}
	return values
}

func expectValues(t *testing.T, got []string, want string) {
	t.Helper()
	if strings.Join(got, " ") != want {
		t.Fatalf("read %q, want %q", got, want)
	}
}

func TestServeWithNoFileKeepsItsDataAcrossAStop(t *testing.T) {
	t.Parallel()
	addrs, dir := []string{freeAddr(t)}, t.TempDir()
	start := func() *servetest.Process {
		command := brokerlab("serve", "--override", "listeners=PLAINTEXT://"+addrs[0])
		command.Dir = dir
		return servetest.Start(t, command)
	}
	node := start()
	node.Await("serves on " + addrs[0])
	produceValues(t, addrs, "notes", "one", "two")

	rival := start()
	if rival.Await("another process is using the data folder"); rival.Wait() != exitUndecided {
		t.Fatal("a second node on the same folder did not exit 3")
	}

	node.Stop()
	start().Await("serves on")
	produceValues(t, addrs, "notes", "three")
	expectValues(t, consumeThrough(t, addrs, "notes", "three"), "one two three")
}

func TestServeSaysWhatIsWrongWithItsInput(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "server.properties")
	servetest.Must(t, os.WriteFile(file, []byte("node.id=one\n"), 0o644))
	for _, c := range []struct{ args, want string }{
		{"serve " + file, "node.id"},
		{"serve " + file + ".missing", "no such file"},
		{"serve --override num.partitions", "KEY=VALUE"},
		{"serve --override num.partitons=3", "num.partitions"},
		{"cluster --brokers 0", "--brokers"},
		{"cluster --port 65535", "--port"},
		{"cluster --port 0 --override num.partitions=many", "num.partitions"},
		{"cluster --port 0 --override node.id=7", "node.id"},
	} {
		var stderr bytes.Buffer
		status := execute(t.Context(), strings.Fields(c.args), io.Discard, &stderr)
		if status != exitBadInput || !strings.Contains(stderr.String(), c.want) {
			t.Errorf("%s: status %d and %q, want status 2 and a mention of %q", c.args, status, &stderr, c.want)
		}
	}
}

func TestPropertiesAreReadAsPeopleSaveThem(t *testing.T) {
	file := filepath.Join(t.TempDir(), "server.properties")
	text := "\ufeffnode.id = 1 \r\n# a comment\r\n\tlog.dirs:/données/${HOME}\t\r\nlisteners=A://:1,\\\r\n  B://:2\r\n"
	servetest.Must(t, os.WriteFile(file, []byte(text), 0o644))
	got, err := propfile.Read(file)
	servetest.Must(t, err)
	if len(got) != 3 || got["node.id"] != "1" || got["log.dirs"] != "/données/${HOME}" || got["listeners"] != "A://:1,B://:2" {
		t.Fatalf("got %q", got)
	}
}

func TestABadRequestClosesOnlyItsOwnConnection(t *testing.T) {
	t.Parallel()
	addrs := servetest.StartCluster(t, brokerlab, 1, "socket.request.max.bytes=100000").Addrs
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", addrs[0])
		servetest.Must(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		deadline, _ := servetest.Context(t).Deadline()
		servetest.Must(t, conn.SetDeadline(deadline))
		return conn
	}
	framed := func(body string) string { return string(binary.BigEndian.AppendUint32(nil, uint32(len(body)))) + body }
	const restOfHeader = "\x00\x00\x00\x07\x00\x00" // A correlation id, and an empty client id.
	bystander := dial()

	for name, request := range map[string]string{
		"one byte over the limit":    "\x00\x01\x86\xa1",
		"2 GB":                       "\x7f\xff\xff\xff",
		"a negative size":            "\xff\xff\xff\xfe",
		"HTTP":                       "GET / HTTP/1.1\r\n\r\n",
		"empty":                      framed(""),
		"half a header":              framed("\x00\x03\x00"),
		"an unknown API":             framed("\x03\x00\x00\x00" + restOfHeader),
		"an unknown version":         framed("\x00\x03\x00\x63" + restOfHeader),
		"more topics than its bytes": framed("\x00\x03\x00\x01" + restOfHeader + "\x7f\xff\xff\xff"),
		"a cut-off produce":          framed("\x00\x00\x00\x07" + restOfHeader + "\xff\xff\x00"),
	} {
		conn := dial()
		_, err := io.WriteString(conn, request)
		servetest.Must(t, err)
		if n, err := conn.Read(make([]byte, 1)); n > 0 || os.IsTimeout(err) {
			t.Fatalf("%s: the connection was not closed", name)
		}

		_, err = bystander.Write(new(kmsg.RequestFormatter).AppendRequest(nil, kmsg.NewPtrApiVersionsRequest(), 1))
		servetest.Must(t, err)
		var size uint32
		servetest.Must(t, binary.Read(bystander, binary.BigEndian, &size))
		_, err = io.CopyN(io.Discard, bystander, int64(size))
		servetest.Must(t, err)
	}
	produceValues(t, addrs, "after", "fine")
}
