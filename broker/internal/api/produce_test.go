package api_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/net/batch"
)

func TestAcksZeroIsSilentUnlessItFails(t *testing.T) {
	l := rig.Single(t)
	client, closed := l.Dial(1), false
	client.OnClose = func(error) { closed = true }
	send := func(index int32) {
		l.World.Machine("client").Post(func() { client.Send(rig.ProduceRequest(0, index, l.Records(batch.NoProducer, "a"))) })
		l.World.RunFor(time.Second)
	}
	send(0)
	rig.RequireEqual(t, closed, false)
	l.RequireLog(1, "a")
	send(7)
	rig.RequireEqual(t, closed, true)
}

func TestProduceRefusesWhatKafkaRefuses(t *testing.T) {
	l := rig.Single(t, "max.message.bytes=200", "cleanup.policy=compact")
	keyed := func(timestamp int64, value string, options batch.Options) batch.Batch {
		var builder batch.Builder
		builder.Append(timestamp, []byte("k"), []byte(value), nil)
		return builder.Build(options)
	}
	now, zstd := l.Client.Wall().UnixMilli(), batch.NoProducer
	zstd.Codec = batch.Zstd
	good := keyed(now, "a", batch.NoProducer)
	damaged := slices.Clone(good)
	damaged[len(damaged)-2] ^= 1
	oldZstd := rig.ProduceRequest(1, 0, keyed(now, "a", zstd))
	oldZstd.Version = 6

	for _, test := range []struct {
		req  *kmsg.ProduceRequest
		want *kerr.Error
	}{
		{rig.ProduceRequest(2, 0, good), kerr.InvalidRequiredAcks},
		{rig.ProduceRequest(1, 9, good), kerr.UnknownTopicOrPartition},
		{rig.ProduceRequest(1, 0, damaged), kerr.CorruptMessage},
		{rig.ProduceRequest(1, 0, slices.Concat(good, good)), kerr.InvalidRecord},
		{rig.ProduceRequest(1, 0, l.Records(batch.NoProducer, "keyless")), kerr.InvalidRecord},
		{rig.ProduceRequest(1, 0, keyed(now, strings.Repeat("a", 200), batch.NoProducer)), kerr.MessageTooLarge},
		{rig.ProduceRequest(1, 0, keyed(now+2*time.Hour.Milliseconds(), "a", batch.NoProducer)), kerr.InvalidTimestamp},
		{oldZstd, kerr.UnsupportedCompressionType},
	} {
		answer := rig.Ask[*kmsg.ProduceResponse](l, 1, test.req).Topics[0].Partitions[0]
		rig.RequireCode(t, answer.ErrorCode, test.want)
		rig.RequireEqual(t, answer.BaseOffset, -1)
	}
	l.RequireLog(1)
}
