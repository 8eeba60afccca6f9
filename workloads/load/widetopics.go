package load

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// widePatience bounds each step on WideTopics, in which a broker may make or read a folder for every partition.
const widePatience = 5 * time.Minute

// WideTopics are topics of many partitions and one replica. Each partition holds one record, which names it.
type WideTopics struct {
	Cluster
	Names []string
	// Partitions is the number in each topic.
	Partitions int
}

func (w WideTopics) total() int { return len(w.Names) * w.Partitions }

func soleValue(topic string, partition int32) string { return fmt.Sprint(topic, "-", partition) }

// Fill makes the topics, and returns once every partition's record is acknowledged.
func (w WideTopics) Fill(ctx context.Context) error {
	return w.withClient(ctx, "filling", func(ctx context.Context, client *kgo.Client) error {
		for _, topic := range w.Names {
			if err := CreateTopic(ctx, w.Cluster, topic, w.Partitions, 1, nil); err != nil {
				return err
			}
			var records []*kgo.Record
			for partition := range int32(w.Partitions) {
				records = append(records, &kgo.Record{Topic: topic, Partition: partition, Value: []byte(soleValue(topic, partition))})
			}
			if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
				return err
			}
		}
		return nil
	}, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.UnknownTopicRetries(-1), kgo.AllowIdempotentProduceCancellation())
}

// AwaitLeaders returns once every partition's leader has said that it ends after its one record.
func (w WideTopics) AwaitLeaders(ctx context.Context) error {
	return w.withClient(ctx, "listing the offsets of", func(ctx context.Context, client *kgo.Client) error {
		return retry(ctx, func() error {
			ends, err := kadm.NewClient(client).ListEndOffsets(ctx, w.Names...)
			if err != nil {
				return err
			}
			whole := 0
			ends.Each(func(end kadm.ListedOffset) {
				if end.Err == nil && end.Offset == 1 {
					whole++
				}
			})
			if whole != w.total() {
				return errors.Join(fmt.Errorf("only %d end at offset 1", whole), ends.Error())
			}
			return nil
		})
	})
}

// Verify reads every partition, and fails unless each gives the record that Fill wrote.
func (w WideTopics) Verify(ctx context.Context) error {
	return w.withClient(ctx, "reading", func(ctx context.Context, client *kgo.Client) error {
		for read := map[string]bool{}; len(read) < w.total(); {
			fetches := client.PollFetches(ctx)
			if err := fetches.Err(); err != nil {
				return fmt.Errorf("after %d records: %w", len(read), err)
			}
			for record := range fetches.RecordsAll() {
				want := soleValue(record.Topic, record.Partition)
				if record.Offset != 0 || string(record.Value) != want {
					return fmt.Errorf("%s holds %q at offset %d", want, record.Value, record.Offset)
				}
				read[want] = true
			}
		}
		return nil
	}, kgo.ConsumeTopics(w.Names...), kgo.FetchMaxWait(100*time.Millisecond))
}

func (w WideTopics) withClient(ctx context.Context, doing string, do func(context.Context, *kgo.Client) error, options ...kgo.Opt) error {
	ctx, cancel := context.WithTimeout(ctx, widePatience)
	defer cancel()
	client, err := kgo.NewClient(w.clientOptions(append(options, kgo.RequestTimeoutOverhead(patience))...)...)
	if err == nil {
		defer client.Close()
		err = do(ctx, client)
	}
	if err != nil {
		return fmt.Errorf("%s %d partitions: %w", doing, w.total(), err)
	}
	return nil
}
