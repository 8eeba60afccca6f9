// Shipper queues orders for a worker that writes their invoices, with franz-go. Its bug: when its partitions are
// revoked it empties the queue, and commits all that it has polled.
package main

import (
	"context"
	"log"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func main() {
	ctx, mended := context.Background(), slices.Contains(os.Args, "--mended")
	var mu sync.Mutex
	var queue []*kgo.Record
	revoked := func(ctx context.Context, client *kgo.Client, _ map[string][]int32) {
		mu.Lock()
		defer mu.Unlock()
		if !mended {
			client.MarkCommitRecords(queue...)
		}
		queue = nil
		if err := client.CommitMarkedOffsets(ctx); err != nil {
			log.Print(err)
		}
	}
	client, err := kgo.NewClient(
		kgo.SeedBrokers(strings.Split(os.Args[1], ",")...), kgo.ConsumeTopics("orders"), kgo.ConsumerGroup("shipper"),
		kgo.Balancers(kgo.RangeBalancer()), kgo.AutoCommitMarks(), kgo.BlockRebalanceOnPoll(), kgo.OnPartitionsRevoked(revoked), kgo.OnPartitionsLost(revoked),
		kgo.HeartbeatInterval(300*time.Millisecond), kgo.FetchMaxWait(200*time.Millisecond), kgo.MetadataMinAge(200*time.Millisecond))
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		for range time.Tick(400 * time.Millisecond) {
			mu.Lock()
			var invoices []*kgo.Record
			for _, order := range queue {
				invoices = append(invoices, &kgo.Record{Topic: "invoices", Key: order.Key, Value: order.Value})
			}
			if err := client.ProduceSync(ctx, invoices...).FirstErr(); err != nil {
				log.Fatal(err)
			}
			client.MarkCommitRecords(queue...)
			queue = nil
			mu.Unlock()
		}
	}()
	for {
		orders := client.PollFetches(ctx).Records()
		mu.Lock()
		queue = append(queue, orders...)
		mu.Unlock()
		client.AllowRebalance()
	}
}
