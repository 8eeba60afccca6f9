package examples

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/broker/brokertest"
)

// A group's offsets are replicated like any record, so they outlive the broker that took them.
func TestFranzGoGroupResumesAfterItsCoordinatorDies(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cluster := brokertest.New(t, brokertest.WithTopics(brokertest.Topic{Name: "orders"}))

	connect := func(options ...kgo.Opt) *kgo.Client {
		// By default franz-go asks for a new leader once in 5 s at most, which is longer than a failover takes here.
		options = append(options, kgo.SeedBrokers(cluster.Addrs()...), kgo.MetadataMinAge(100*time.Millisecond))
		client, err := kgo.NewClient(options...)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(client.Close)
		return client
	}
	shop := connect(kgo.DefaultProduceTopic("orders"))
	billing := []kgo.Opt{kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit()}

	// bill places an order, which must be the next that the member reads, and commits it.
	bill := func(member *kgo.Client, number int) {
		t.Helper()
		order := fmt.Sprint("order-", number)
		if err := shop.ProduceSync(ctx, kgo.StringRecord(order)).FirstErr(); err != nil {
			t.Fatal(err)
		}
		fetches := member.PollRecords(ctx, 1)
		// franz-go reports a coordinator that it cannot reach, and joins again by itself. It is no reason to give up.
		for errors.As(fetches.Err(), new(*kgo.ErrGroupSession)) {
			fetches = member.PollRecords(ctx, 1)
		}
		if err := fetches.Err(); err != nil {
			t.Fatal(err)
		}
		record := fetches.Records()[0]
		if string(record.Value) != order {
			t.Fatalf("read %s, want %s", record.Value, order)
		}
		if err := member.CommitRecords(ctx, record); err != nil {
			t.Fatal(err)
		}
	}

	first := connect(billing...)
	bill(first, 1)

	crash := cluster.Kill(brokertest.Leader("orders", 0))
	bill(first, 2)
	first.Close()
	crash.Undo()
	cluster.WaitForFullISR()

	// A new member learns from a new coordinator that two orders are billed already.
	cluster.Kill(brokertest.Coordinator("billing"))
	bill(connect(billing...), 3)
}
