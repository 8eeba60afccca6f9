package kfakepeer

import (
	"context"
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// The benchmark sets each of these from the scenario that it gives the simulator.
var (
	duration    = flag.Duration("duration", 2*time.Second, "how long to produce, on the fake clock")
	brokers     = flag.Int("brokers", 3, "brokers in the cluster")
	partitions  = flag.Int("partitions", 6, "partitions of the topic")
	rate        = flag.Float64("rate", 100, "records a second")
	recordBytes = flag.Int("size", 100, "bytes in a value, at least 8")
	keys        = flag.Int("keys", 1000, "keys to draw from")
)

const (
	topic = "orders"
	// linger and fetchWait are Kafka's defaults, which the simulator's clients have too.
	linger    = 5 * time.Millisecond
	fetchWait = 500 * time.Millisecond
	patience  = time.Minute
)

// TestEveryRecordArrives prints what it measured as the first line of its output.
func TestEveryRecordArrives(t *testing.T) {
	records := int(duration.Seconds() * *rate)
	var simulated time.Duration
	began := time.Now()
	synctest.Test(t, func(t *testing.T) {
		zero := time.Now()
		play(t, records)
		simulated = time.Since(zero)
	})
	if !t.Failed() {
		fmt.Printf(`{"records":%d,"simulated_seconds":%g,"wall_seconds":%g}`+"\n", records, simulated.Seconds(), time.Since(began).Seconds())
	}
}

func play(t *testing.T, records int) {
	var network kfake.VirtualNetwork
	// No socket is opened: the ports are names within the virtual network.
	ports := make([]int, *brokers)
	for i := range ports {
		ports[i] = 9092 + i
	}
	cluster, err := kfake.NewCluster(kfake.Ports(ports...), kfake.ListenFn(network.Listen), kfake.SeedTopics(int32(*partitions), topic))
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	connect := func(options ...kgo.Opt) *kgo.Client {
		client, err := kgo.NewClient(append(options, kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.Dialer(network.DialContext))...)
		if err != nil {
			t.Fatal(err)
		}
		return client
	}
	producer := connect(kgo.DefaultProduceTopic(topic), kgo.ProducerLinger(linger), kgo.ProducerBatchCompression(kgo.NoCompression()))
	defer producer.Close()
	consumer := connect(kgo.ConsumeTopics(topic), kgo.FetchMaxWait(fetchWait))
	defer consumer.Close()

	ctx, cancel := context.WithTimeout(t.Context(), *duration+patience)
	defer cancel()
	produced := make(chan error)
	go func() { produced <- produce(ctx, producer, records) }()
	if err := consume(ctx, consumer, records); err != nil {
		t.Error(err)
	}
	if err := <-produced; err != nil {
		t.Error(err)
	}
}

// produce begins each value with the record's number.
func produce(ctx context.Context, client *kgo.Client, records int) error {
	results := kgo.AbortingFirstErrPromise(client)
	for number := range records {
		value := make([]byte, *recordBytes)
		binary.BigEndian.PutUint64(value, uint64(number))
		key := strconv.AppendInt([]byte{'k'}, int64(rand.IntN(*keys)), 10)
		client.Produce(ctx, &kgo.Record{Key: key, Value: value}, results.Promise())
		time.Sleep(time.Duration(float64(time.Second) / *rate))
	}
	return results.Err()
}

// consume fails unless each record arrives once, and those of a partition in the order of their sending.
func consume(ctx context.Context, client *kgo.Client, records int) error {
	seen, next := make([]bool, records), make([]uint64, *partitions)
	for arrived := 0; arrived < records; {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("%d of %d records arrived: %w", arrived, records, err)
		}
		for r := range fetches.RecordsAll() {
			number := binary.BigEndian.Uint64(r.Value)
			if seen[number] || number < next[r.Partition] {
				return fmt.Errorf("record %d is repeated or out of order, at offset %d of partition %d", number, r.Offset, r.Partition)
			}
			seen[number], next[r.Partition] = true, number+1
			arrived++
		}
	}
	return nil
}
