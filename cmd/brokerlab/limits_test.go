package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"os"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/net/wire"
)

// loadedBroker is a serve process whose memory is on trial.
type loadedBroker struct {
	*servetest.Cluster
	t *testing.T
}

// startLoadedBroker returns once the topic "load" takes writes.
func startLoadedBroker(t *testing.T, partitions int32, settings ...string) loadedBroker {
	// Linux starts a child's peak at its parent's, so these tests are not parallel, and lower this process's peak
	// first. Where that fails, the broker's figure can only be too high.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	b := loadedBroker{servetest.StartCluster(t, brokerlab, 1, "broker.session.timeout.ms=60000"), t}
	servetest.CreateTopic(t, b.Addrs, "bystander", 1, 1)
	servetest.CreateTopic(t, b.Addrs, "load", partitions, 1, settings...)
	produceValues(t, b.Addrs, "load", "first")
	return b
}

// expectServingWithin requires that a new client is served, and that the broker never had more memory than given.
func (b loadedBroker) expectServingWithin(limitMB int64) {
	b.t.Helper()
	produceValues(b.t, b.Addrs, "bystander", "served")
	expectValues(b.t, consumeThrough(b.t, b.Addrs, "bystander", "served"), "served")
	b.Node(1).Kill()
	peakMB := b.Node(1).PeakMemoryBytes() / 1e6
	b.t.Logf("peak memory: %d MB", peakMB)
	if peakMB >= limitMB {
		b.t.Fatalf("want under %d MB", limitMB)
	}
}

type rawClient struct {
	net.Conn
	t *testing.T
}

func (b loadedBroker) connect() rawClient {
	conn, err := net.Dial("tcp", b.Addrs[0])
	servetest.Must(b.t, err)
	b.t.Cleanup(func() { _ = conn.Close() })
	deadline, _ := servetest.Context(b.t).Deadline()
	servetest.Must(b.t, conn.SetDeadline(deadline))
	return rawClient{conn, b.t}
}

func (c rawClient) sendBytes(data []byte) rawClient {
	_, err := c.Write(data)
	servetest.Must(c.t, err)
	return c
}

func frameOf(req kmsg.Request) []byte { return new(kmsg.RequestFormatter).AppendRequest(nil, req, 1) }

// receive reads an answer in a version that is not flexible.
func (c rawClient) receive(resp kmsg.Response) {
	var size uint32
	servetest.Must(c.t, binary.Read(c, binary.BigEndian, &size))
	frame := make([]byte, size)
	_, err := io.ReadFull(c, frame)
	servetest.Must(c.t, err)
	servetest.Must(c.t, resp.ReadFrom(frame[4:]))
}

func (c rawClient) produceOutcome() error {
	resp := kmsg.ProduceResponse{Version: 8}
	c.receive(&resp)
	return kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode)
}

func (c rawClient) expectClosed() {
	c.t.Helper()
	if n, err := c.Read(make([]byte, 1)); n > 0 || os.IsTimeout(err) {
		c.t.Fatal("the connection was not closed")
	}
}

func produceFrame(partition int32, records []byte) []byte {
	return frameOf(&kmsg.ProduceRequest{Version: 8, Acks: -1, TimeoutMillis: 60_000, Topics: []kmsg.ProduceRequestTopic{
		{Topic: "load", Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: partition, Records: records}}},
	}})
}

func fetchFrame(partition int32, offset int64) []byte {
	return frameOf(&kmsg.FetchRequest{Version: 4, ReplicaID: -1, MinBytes: 1, MaxWaitMillis: 60_000, MaxBytes: 50 << 20, Topics: []kmsg.FetchRequestTopic{
		{Topic: "load", Partitions: []kmsg.FetchRequestTopicPartition{{Partition: partition, FetchOffset: offset, PartitionMaxBytes: 50 << 20}}},
	}})
}

func batchOfZeros(valueBytes int) batch.Batch {
	var builder batch.Builder
	builder.Append(batch.NoTimestamp, nil, make([]byte, valueBytes), nil)
	return builder.Build(batch.NoProducer)
}

func TestLimitsHold5000ConnectionsAnd5000Partitions(t *testing.T) {
	const count = 5000
	b := startLoadedBroker(t, count)
	records := batchOfZeros(1000)
	clients := make([]rawClient, count)
	for i := range clients {
		clients[i] = b.connect().sendBytes(produceFrame(int32(i), records))
	}
	for i, client := range clients {
		// A partition refuses writes until its log is open.
		for err := client.produceOutcome(); err != nil; err = client.sendBytes(produceFrame(int32(i), records)).produceOutcome() {
			if !kerr.IsRetriable(err) {
				t.Fatalf("partition %d: %v", i, err)
			}
		}
		client.sendBytes(fetchFrame(int32(i), 0))
	}
	for i, client := range clients {
		resp := kmsg.FetchResponse{Version: 4}
		client.receive(&resp)
		fetched := resp.Topics[0].Partitions[0]
		if !bytes.HasSuffix(fetched.RecordBatches, records[batch.HeaderBytes:]) {
			t.Fatalf("partition %d did not return its record: error code %d", i, fetched.ErrorCode)
		}
		client.sendBytes(fetchFrame(int32(i), fetched.HighWatermark))
	}
	b.expectServingWithin(500)
}

func TestLimitsBearClientsThatStopReading(t *testing.T) {
	b := startLoadedBroker(t, 1)
	writer, frame := b.connect(), produceFrame(0, batchOfZeros(1_000_000))
	for range 40 {
		servetest.Must(t, writer.sendBytes(frame).produceOutcome())
	}
	// Each of 50 clients asks for 40 MB a hundred times, and takes one byte.
	for range 50 {
		_, err := b.connect().sendBytes(bytes.Repeat(fetchFrame(0, 0), 100)).Read(make([]byte, 1))
		servetest.Must(t, err)
	}
	b.expectServingWithin(200)
}

func TestLimitsBearFramesThatClaimMoreThanTheySend(t *testing.T) {
	b := startLoadedBroker(t, 1)
	for range 100 {
		b.connect().sendBytes(binary.BigEndian.AppendUint32(nil, wire.DefaultMaxRequestBytes)).sendBytes(make([]byte, 1000))
		b.connect().sendBytes(binary.BigEndian.AppendUint32(nil, 2e9)).expectClosed()
	}
	b.expectServingWithin(200)
}

func TestLimitsBearArrayCountsThatWouldFillMemory(t *testing.T) {
	b := startLoadedBroker(t, 1)
	// Zeros are well-formed topics: 2 bytes each in Metadata, and 6 in Produce.
	const zeroBytes = 24 << 20
	zeros := make([]byte, 1<<20)
	for _, req := range []kmsg.Request{&kmsg.MetadataRequest{Version: 1}, &kmsg.ProduceRequest{Version: 8}} {
		for _, count := range []uint32{1<<31 - 1, zeroBytes / 6} {
			start := frameOf(req)
			binary.BigEndian.PutUint32(start, uint32(len(start)-4+zeroBytes))
			binary.BigEndian.PutUint32(start[len(start)-4:], count)
			client := b.connect().sendBytes(start)
			for range zeroBytes / len(zeros) {
				client.sendBytes(zeros)
			}
			client.expectClosed()
		}
	}
	b.Node(1).Await(fmt.Sprintf("Produce version 8 cannot be read: it lists more than %d entries", wire.MaxRequestEntries))
	b.expectServingWithin(200)
}

func TestLimitsAdmitARequestWithTheMostEntries(t *testing.T) {
	b := startLoadedBroker(t, 1)
	// The frame ends with its count of partitions. Each is then its index, and a zero for no records.
	const partitions = wire.MaxRequestEntries - 1
	frame := frameOf(&kmsg.ProduceRequest{Version: 8, Acks: 1, Topics: []kmsg.ProduceRequestTopic{{Topic: "load"}}})
	binary.BigEndian.PutUint32(frame[len(frame)-4:], partitions)
	for index := range uint64(partitions) {
		frame = binary.BigEndian.AppendUint64(frame, index<<32)
	}
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	var size uint32
	servetest.Must(t, binary.Read(b.connect().sendBytes(frame), binary.BigEndian, &size))
	if size < 8*partitions {
		t.Fatalf("an answer of %d bytes cannot cover every partition", size)
	}
	b.expectServingWithin(500)
}

// inflatingBatch is a sound batch of one record of zeros, whose decoder needs the largest window allowed.
func inflatingBatch(t *testing.T, valueMiB int) []byte {
	// A zstd frame's header with a window of 32 MiB, and then blocks: raw (0), of one repeated byte (2), and last (1).
	data := slices.Concat(batchOfZeros(0)[:batch.HeaderBytes], []byte("\x28\xb5\x2f\xfd\x00\x78"))
	block := func(flags, size int, content ...byte) {
		header := binary.LittleEndian.AppendUint32(nil, uint32(size<<3|flags))
		data = append(append(data, header[:3]...), content...)
	}
	fields := binary.AppendVarint([]byte{0, 0, 0, 1}, int64(valueMiB)<<20)
	start := append(binary.AppendVarint(nil, int64(len(fields)+valueMiB<<20+1)), fields...)
	block(0, len(start), start...)
	for range 8 * valueMiB {
		block(2, 128<<10, 0)
	}
	block(1, 1, 0)
	var header zstd.Header
	if err := header.Decode(data[batch.HeaderBytes:]); err != nil || header.WindowSize != batch.MaxBlockBytes {
		t.Fatalf("the window is %d bytes: %v", header.WindowSize, err)
	}
	const lengthAt, crcAt, attributesAt = 8, 17, 21
	data[attributesAt+1] = byte(batch.Zstd)
	binary.BigEndian.PutUint32(data[lengthAt:], uint32(len(data)-lengthAt-4))
	binary.BigEndian.PutUint32(data[crcAt:], crc32.Checksum(data[attributesAt:], crc32.MakeTable(crc32.Castagnoli)))
	return data
}

func TestLimitsBearBatchesThatInflateAThousandfold(t *testing.T) {
	b := startLoadedBroker(t, 1)
	frame := produceFrame(0, inflatingBatch(t, 33))
	var clients []rawClient
	for range 20 {
		clients = append(clients, b.connect().sendBytes(frame))
	}
	for _, client := range clients {
		servetest.Must(t, client.produceOutcome())
	}
	if err := b.connect().sendBytes(produceFrame(0, inflatingBatch(t, 1000))).produceOutcome(); !errors.Is(err, kerr.MessageTooLarge) {
		t.Fatalf("a batch of 1,000 MiB: %v", err)
	}
	b.expectServingWithin(400)
}

func TestLimitsBearAnInflatingBatchThatItsTopicStoresUncompressed(t *testing.T) {
	b := startLoadedBroker(t, 1, "compression.type=uncompressed")
	if err := b.connect().sendBytes(produceFrame(0, inflatingBatch(t, 250))).produceOutcome(); !errors.Is(err, kerr.MessageTooLarge) {
		t.Fatalf("a batch of 250 MiB: %v", err)
	}
	b.expectServingWithin(400)
}
