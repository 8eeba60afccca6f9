package replica_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/net/batch"
)

// keyedBatch has a record for each word, such as "a1", whose key is its first letter.
func keyedBatch(l *rig.Cluster, words string) batch.Batch {
	var builder batch.Builder
	for _, word := range strings.Fields(words) {
		builder.Append(l.Client.Wall().UnixMilli(), []byte(word[:1]), []byte(word), nil)
	}
	return builder.Build(batch.NoProducer)
}

// requireCompacted requires what a consumer reads from the first partition, passing over gaps.
func requireCompacted(l *rig.Cluster, id int32, want string) {
	l.T.Helper()
	var got []string
	for offset := int64(0); ; {
		fetched := l.Fetch(id, rig.FetchRequest(offset, 0))
		rig.RequireCode(l.T, fetched.ErrorCode, nil)
		if len(fetched.RecordBatches) == 0 {
			rig.RequireEqual(l.T, offset, fetched.HighWatermark)
			break
		}
		got = append(got, rig.ValuesOf(l.T, fetched.RecordBatches)...)
		for b, rest, err := batch.Next(fetched.RecordBatches); err == nil; b, rest, err = batch.Next(rest) {
			offset = b.LastOffset() + 1
		}
	}
	rig.RequireEqual(l.T, strings.Join(got, " "), want)
}

func TestReplicasCompactApartAndStillAgree(t *testing.T) {
	l := rig.Start(t, 3)
	l.CreateTopic([][]int32{{1, 2, 3}}, "cleanup.policy=compact", "segment.ms=1000", "min.cleanable.dirty.ratio=0")
	l.Stop(3)
	for _, words := range []string{"a1 b1 c1", "a2", "a3 b2", "a4", "d1"} {
		rig.RequireCode(t, l.ProduceBatch(1, -1, keyedBatch(l, words)).ErrorCode, nil)
		for range 20 {
			l.World.RunFor(200 * time.Millisecond)
			l.RequireAgreement()
		}
	}
	l.World.RunFor(20 * time.Second)
	requireCompacted(l, 1, "c1 b2 a4 d1")

	l.Start(3)
	l.AwaitState(1, 1, 2, 3)
	l.RequireAgreement()
	l.Stop(1)
	l.Stop(2)
	l.AwaitState(3, 3)
	requireCompacted(l, 3, "c1 b2 a4 d1")
}

func TestCompactedReplicasThatDifferDoNotAgree(t *testing.T) {
	for name, c := range map[string]struct {
		forge func([]batch.Record) []batch.Record
		want  string
	}{
		"an old value is gone": {func(r []batch.Record) []batch.Record { return r[1:] }, "<nil>"},
		"a last value is gone": {func(r []batch.Record) []batch.Record { return r[:2] }, "at offset 2"},
		"a value has changed":  {func(r []batch.Record) []batch.Record { r[1].Value = []byte("a3"); return r }, "at offset 1"},
	} {
		t.Run(name, func(t *testing.T) {
			l := rig.Start(t, 2)
			l.CreateTopic([][]int32{{1, 2}}, "cleanup.policy=compact")
			b := keyedBatch(l, "a1 a2 b1")
			rig.RequireCode(t, l.ProduceBatch(1, -1, b).ErrorCode, nil)
			l.World.RunFor(10 * time.Second)
			l.Kill(2)

			b.Place(0, 0)
			records, _ := b.Records()
			file, err := l.Machine(2).Disk().Create("/data/t-0/00000000000000000000.log")
			rig.RequireEqual(t, err, nil)
			rig.RequireEqual(t, file.Append(b.Retain(c.forge(records), batch.NoDeleteHorizon)), nil)
			l.Start(2)
			l.AwaitState(1, 1, 2)
			if got := fmt.Sprint(broker.Agreement(slices.Collect(maps.Values(l.Nodes)))); !strings.Contains(got, c.want) {
				t.Fatalf("got %s, want %s", got, c.want)
			}
		})
	}
}
