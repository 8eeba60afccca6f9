package load

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/live"
)

const moment = 50 * time.Millisecond

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// serve starts a node on a free port, and returns its address and a client of it.
func serve(t *testing.T) ([]string, *kgo.Client) {
	forClients, forQuorum := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))
	addr, quorum := forClients.Addr().String(), forQuorum.Addr().String()
	_, _ = forClients.Close(), forQuorum.Close()
	config := must(broker.ParseConfig(map[string]string{
		"node.id": "1", "process.roles": "broker,controller", "log.dirs": t.TempDir(),
		"listeners":                 "PLAINTEXT://" + addr + ",CONTROLLER://" + quorum,
		"controller.listener.names": "CONTROLLER", "controller.quorum.voters": "1@" + quorum,
	}))
	machine := live.NewMachine("server", live.Options{})
	t.Cleanup(machine.Close)
	ready := make(chan error, 2)
	machine.Start(host.Process{
		Boot: func(h host.Host) { broker.Start(h, config) },
		Events: func(e event.Event) {
			if _, ok := e.(event.NodeReady); ok {
				ready <- nil
			}
		},
		Exited: func(err error) { ready <- err },
	})
	if err := <-ready; err != nil {
		t.Fatal(err)
	}
	client := must(kgo.NewClient(Cluster{Bootstrap: []string{addr}}.clientOptions()...))
	t.Cleanup(client.Close)
	return []string{addr}, client
}

// topicsLeft asks the controller about each listed topic, since a broker hears of a deletion a moment later.
func topicsLeft(t *testing.T, client *kgo.Client) (left []string) {
	admin := kadm.NewClient(client)
	for name := range must(admin.ListTopics(t.Context())) {
		if _, err := admin.DeleteTopic(t.Context(), name); !errors.Is(err, kerr.UnknownTopicOrPartition) {
			left = append(left, name)
		}
	}
	return left
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestEveryShapeOfLoadArrivesAndLeavesNoTopic(t *testing.T) {
	bootstrap, client := serve(t)
	for name, spec := range map[string]Spec{
		"flat out":        {Partitions: 6, Consume: true},
		"read back later": {Acks: 1, RecordBytes: 1000, Codec: "lz4"},
		"many clients":    {Clients: connectingAtOnce + 1, Partitions: 3, Codec: "snappy", Consume: true},
		"many partitions": {Clients: 3, Partitions: 20, Codec: "zstd", Linger: time.Millisecond, Consume: true},
	} {
		spec.Bootstrap, spec.Duration = bootstrap, moment
		got, err := Run(t.Context(), spec)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if spec.Consume && got.Ack.TotalCount() != got.EndToEnd.TotalCount() {
			t.Errorf("%s: timed %d acknowledgements and %d arrivals", name, got.Ack.TotalCount(), got.EndToEnd.TotalCount())
		}
	}
	if left := topicsLeft(t, client); len(left) > 0 {
		t.Errorf("topics left: %v", left)
	}
}

func TestAPacedLoadTimesExactlyTheRecordsScheduledInTheWindow(t *testing.T) {
	bootstrap, _ := serve(t)
	for rate, want := range map[int]int64{1000: 50, 40_000: 2000} {
		got := must(Run(t.Context(), Spec{Cluster: Cluster{Bootstrap: bootstrap}, Rate: rate, Clients: 2, Warmup: moment, Duration: moment, Consume: true}))
		if ack, arrived, dealt := got.Ack.TotalCount(), got.EndToEnd.TotalCount(), got.Lateness.TotalCount(); ack != want || arrived != want || dealt != want {
			t.Errorf("at %d a second: %d dealt, %d acknowledged, %d arrived, want %d", rate, dealt, ack, arrived, want)
		}
	}
}

func TestARunFailsWhenTheLogIsTamperedWith(t *testing.T) {
	var bootstrap []string
	var client *kgo.Client
	for want, tamper := range map[string]func(topic string){
		"record 0 of stream 0 is lost": func(topic string) {
			var first kadm.Offsets
			first.AddOffset(topic, 0, 1, -1)
			must(kadm.NewClient(client).DeleteRecords(t.Context(), first))
		},
		"record 0 of stream 0 arrived twice": func(topic string) {
			must(client.ProduceSync(t.Context(), &kgo.Record{Topic: topic, Value: make([]byte, 100)}).First())
		},
	} {
		bootstrap, client = serve(t)
		_, err := Run(t.Context(), Spec{Cluster: Cluster{Bootstrap: bootstrap}, Rate: 1000, Duration: moment, OnMeasure: func(start bool) {
			if start {
				tamper(must(kadm.NewClient(client).ListTopics(t.Context())).Names()[0])
			}
		}})
		// A copy that lands after the last record is found by the length of the log.
		if err == nil || !strings.Contains(err.Error(), "the logs hold") {
			wantError(t, err, want)
		}
	}
}

func TestAnInterruptedRunDeletesItsTopic(t *testing.T) {
	bootstrap, client := serve(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Run(ctx, Spec{Cluster: Cluster{Bootstrap: bootstrap}, Duration: time.Hour, Consume: true, OnMeasure: func(bool) { cancel() }})
	if left := topicsLeft(t, client); !errors.Is(err, context.Canceled) || len(left) > 0 {
		t.Errorf("got %v, with topics %v left", err, left)
	}
}

func TestTheLedgerNamesEachWrongHistory(t *testing.T) {
	for want, arrivals := range map[string][]stamp{
		"arrived twice":               {{sequence: 0}, {sequence: 0}},
		"lost or out of order":        {{sequence: 1}, {sequence: 0}},
		"stream 1 was never sent":     {{stream: 1}},
		"stream 2 was never sent":     {{stream: 2}},
		"acknowledged, but 1 arrived": {{sequence: 0}},
	} {
		l := ledger{partitions: 2, recordBytes: stampBytes, next: make([]uint32, 2)}
		var failures error
		for _, s := range arrivals {
			value := make([]byte, stampBytes)
			s.put(value)
			_, err := l.admit(0, value)
			failures = errors.Join(failures, err)
		}
		wantError(t, errors.Join(failures, l.settle([]uint32{2, 0})), want)
	}
}

func TestABadSpecIsRefused(t *testing.T) {
	for want, spec := range map[string]Spec{
		"acks is 2": {Acks: 2}, `"brotli"`: {Codec: "brotli"}, "too small": {RecordBytes: 15},
		"does not fit": {RecordBytes: 20_000}, "negative": {Rate: -1},
	} {
		spec.Bootstrap, spec.Duration = []string{"unused"}, moment
		_, err := spec.complete()
		wantError(t, err, want)
	}
}

func TestPayloadsCompressAsEventsDo(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	size := must(packer.Write(payload(63, 16<<10)))
	_ = packer.Close()
	if ratio := float64(size) / float64(packed.Len()); ratio < 2 || ratio > 6 {
		t.Errorf("gzip shrinks a batch %.1f times, want 2 to 6", ratio)
	}
}

func TestAConnFetchesWhatItAppended(t *testing.T) {
	bootstrap, _ := serve(t)
	if err := CreateTopic(t.Context(), Cluster{Bootstrap: bootstrap}, "raw", 2, 1, nil); err != nil {
		t.Fatal(err)
	}
	conn := must(Dial(t.Context(), bootstrap[0], "raw", 1))
	defer conn.Close()
	batch := NewBatch(10, 1000)
	if end := must(conn.Append(batch, 100)); end != 1000 || must(conn.End()) != end {
		t.Fatalf("the log ends at %d, want 1000", end)
	}
	for offset, want := range map[int64]Fetched{
		0:    {Bytes: int64(30 * len(batch)), Next: 300},
		555:  {Bytes: int64(30 * len(batch)), Next: 850},
		999:  {Bytes: int64(len(batch)), Next: 1000},
		1000: {Next: 1000},
	} {
		if got := must(conn.Fetch(offset, 30*len(batch))); got != want {
			t.Errorf("from %d: got %+v, want %+v", offset, got, want)
		}
	}
	if _, err := conn.Fetch(2000, 1); !errors.Is(err, kerr.OffsetOutOfRange) {
		t.Errorf("past the end: got %v", err)
	}
}
