package ecosystem

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

// With offset.lag.max=0, MirrorMaker translates the offset at a partition's end exactly.
const mirrorSettings = `
clusters=east,west
east->west.enabled=true
east->west.topics=orders
west.plugin.discovery=service_load
offset.storage.partitions=2
status.storage.partitions=2
west.offset.flush.interval.ms=500
offset.lag.max=0
emit.heartbeats.enabled=false
emit.checkpoints.interval.seconds=1
sync.group.offsets.enabled=true
sync.group.offsets.interval.seconds=1
`

const mirroredPartitions = 3

// The source's first records are deleted, so the group's offsets differ between the clusters and must be translated.
func TestMirrorMakerCarriesRecordsAndGroupOffsets(t *testing.T) {
	const deleted, processed, written = 40, 100, 150
	east, west := startCluster(t), startCluster(t)
	servetest.CreateTopic(t, east.Addrs, "orders", mirroredPartitions, 3)
	producer := newClient(t, east)
	eastAdmin, westAdmin := kadm.NewClient(producer), kadm.NewClient(newClient(t, west))
	produceOrders(t, producer, 0, deleted)
	early := produceOrders(t, producer, deleted, processed)
	deletions, err := eastAdmin.DeleteRecords(servetest.Context(t), everyPartitionAt(deleted))
	servetest.Must(t, err)
	servetest.Must(t, deletions.Error())
	servetest.Must(t, eastAdmin.CommitAllOffsets(servetest.Context(t), "billing", everyPartitionAt(processed)))

	settings := fmt.Sprintf("east.bootstrap.servers=%s\nwest.bootstrap.servers=%s%s",
		strings.Join(east.Addrs, ","), strings.Join(west.Addrs, ","), mirrorSettings)
	mirror := startLogging(t, harness.Connect("org.apache.kafka.connect.mirror.MirrorMaker")(writeFile(t, settings), "--clusters", "west"))
	expectMirrored(t, newClient(t, west, kgo.ConsumeTopics("east.orders")), early)
	await(t, mirror, func(ctx context.Context) error {
		offsets, err := westAdmin.FetchOffsets(ctx, "billing")
		if err != nil {
			return err
		}
		for partition := range int32(mirroredPartitions) {
			if offset, _ := offsets.Lookup("east.orders", partition); offset.At != processed-deleted {
				return fmt.Errorf("the group's offsets in the target are %v, want %d each", offsets, processed-deleted)
			}
		}
		return nil
	})

	late := produceOrders(t, producer, processed, written)
	expectMirrored(t, newClient(t, west, kgo.ConsumeTopics("east.orders"), kgo.ConsumerGroup("billing")), late)
}

func everyPartitionAt(offset int64) kadm.Offsets {
	var offsets kadm.Offsets
	for partition := range int32(mirroredPartitions) {
		offsets.AddOffset("orders", partition, offset, -1)
	}
	return offsets
}

func produceOrders(t *testing.T, producer *kgo.Client, from, to int) []*kgo.Record {
	t.Helper()
	var records []*kgo.Record
	for partition := range int32(mirroredPartitions) {
		for i := from; i < to; i++ {
			records = append(records, &kgo.Record{
				Topic: "orders", Partition: partition, Key: fmt.Appendf(nil, "key-%d", i), Value: fmt.Appendf(nil, "order-%d-%d", partition, i),
				Headers: []kgo.RecordHeader{{Key: "trace", Value: fmt.Append(nil, i)}},
			})
		}
	}
	servetest.Must(t, producer.ProduceSync(servetest.Context(t), records...).FirstErr())
	return records
}

// expectMirrored takes the originals ordered by partition, then offset.
func expectMirrored(t *testing.T, consumer *kgo.Client, originals []*kgo.Record) {
	t.Helper()
	copies := consume(t, consumer, len(originals))
	if len(copies) != len(originals) {
		t.Fatalf("read %d records, want %d", len(copies), len(originals))
	}
	slices.SortStableFunc(copies, func(a, b *kgo.Record) int { return int(a.Partition - b.Partition) })
	describe := func(r *kgo.Record) string {
		return fmt.Sprintf("partition %d: %s=%s %s at %d", r.Partition, r.Key, r.Value, r.Headers, r.Timestamp.UnixMilli())
	}
	for i, original := range originals {
		if got, want := describe(copies[i]), describe(original); got != want {
			t.Fatalf("read %s\nwant %s", got, want)
		}
	}
}
