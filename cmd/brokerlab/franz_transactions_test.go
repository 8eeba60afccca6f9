package main

import (
	"errors"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

func newClerk(t *testing.T, addrs []string) *kgo.Client {
	return servetest.Client(t, addrs, kgo.TransactionalID("clerk"), kgo.RecordPartitioner(kgo.ManualPartitioner()), quickMetadata)
}

// beginWriting opens a transaction and writes the value to both partitions of the ledger.
func beginWriting(t *testing.T, client *kgo.Client, value string) {
	t.Helper()
	servetest.Must(t, client.BeginTransaction())
	servetest.Must(t, client.ProduceSync(servetest.Context(t),
		&kgo.Record{Topic: "ledger", Value: []byte(value)}, &kgo.Record{Topic: "ledger", Partition: 1, Value: []byte(value)}).FirstErr())
}

// expectLedger reads both partitions of the ledger as far as the last value wanted.
func expectLedger(t *testing.T, addrs []string, level kgo.IsolationLevel, want string) {
	t.Helper()
	client, ctx := servetest.Client(t, addrs, kgo.ConsumeTopics("ledger"), kgo.FetchIsolationLevel(level), quickMetadata), servetest.Context(t)
	var values [2][]string
	last := want[strings.LastIndex(want, " ")+1:]
	for !slices.Contains(values[0], last) || !slices.Contains(values[1], last) {
		fetches := client.PollFetches(ctx)
		servetest.Must(t, fetches.Err())
		fetches.EachRecord(func(r *kgo.Record) { values[r.Partition] = append(values[r.Partition], string(r.Value)) })
	}
	expectValues(t, values[0], want)
	expectValues(t, values[1], want)
}

func TestFranzGoCommitsAbortsAndFencesUnderBothProtocols(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"1", "2"} {
		t.Run("version "+version, func(t *testing.T) {
			t.Parallel()
			addrs := servetest.StartCluster(t, brokerlab, 3, "transaction.version="+version, "transaction.state.log.num.partitions=1").Addrs
			servetest.CreateTopic(t, addrs, "ledger", 2, 3)
			ctx := servetest.Context(t)
			writer := newClerk(t, addrs)
			beginWriting(t, writer, "kept")
			servetest.Must(t, writer.EndTransaction(ctx, kgo.TryCommit))
			beginWriting(t, writer, "aborted")
			servetest.Must(t, writer.EndTransaction(ctx, kgo.TryAbort))
			_, epoch, err := writer.ProducerID(ctx)
			servetest.Must(t, err)
			if want := map[string]int16{"1": 0, "2": 2}[version]; epoch != want {
				t.Fatalf("the epoch after two transactions is %d, want %d", epoch, want)
			}

			beginWriting(t, writer, "fenced")
			expectLedger(t, addrs, kgo.ReadCommitted(), "kept")
			successor := newClerk(t, addrs)
			beginWriting(t, successor, "last")
			if err := writer.EndTransaction(ctx, kgo.TryCommit); !errors.Is(err, kerr.ProducerFenced) {
				t.Fatalf("the fenced writer's commit gave %v", err)
			}
			servetest.Must(t, successor.EndTransaction(ctx, kgo.TryCommit))
			expectLedger(t, addrs, kgo.ReadCommitted(), "kept last")
			expectLedger(t, addrs, kgo.ReadUncommitted(), "kept aborted fenced last")
		})
	}
}

func TestTransactionsKeepTheirOutcomesWhenEveryNodeIsKilled(t *testing.T) {
	t.Parallel()
	cluster := servetest.StartCluster(t, brokerlab, 3, "transaction.state.log.num.partitions=1")
	servetest.CreateTopic(t, cluster.Addrs, "ledger", 2, 3, "min.insync.replicas=2")
	writer, ctx := newClerk(t, cluster.Addrs), servetest.Context(t)
	beginWriting(t, writer, "kept")
	servetest.Must(t, writer.EndTransaction(ctx, kgo.TryCommit))
	beginWriting(t, writer, "aborted")
	servetest.Must(t, writer.EndTransaction(ctx, kgo.TryAbort))
	beginWriting(t, writer, "open")
	for id := 1; id <= 3; id++ {
		cluster.Node(id).Signal(syscall.SIGKILL)
	}
	for id := 1; id <= 3; id++ {
		cluster.Node(id).Wait()
	}
	cluster.Start(1, 2, 3)
	servetest.Must(t, writer.EndTransaction(ctx, kgo.TryCommit))
	expectLedger(t, cluster.Addrs, kgo.ReadCommitted(), "kept open")
}
