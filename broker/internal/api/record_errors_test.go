package api_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/net/wire"
)

// The codes and the records named are those that Apache Kafka 4.4 answers with.
func TestARefusedBatchNamesItsBadRecords(t *testing.T) {
	compacted, stamping := rig.Single(t, "cleanup.policy=compact"), rig.Single(t, "message.timestamp.type=LogAppendTime")
	for _, c := range []struct {
		lab *rig.Cluster
		// Each letter is a record: good, keyless, from the future, or both.
		records          string
		claimsAppendTime bool
		want             *kerr.Error
		named            string
	}{
		{compacted, "gkgk", false, kerr.InvalidRecord, "1:key 3:key"},
		{compacted, "gfg", false, kerr.InvalidTimestamp, "1:timestamp"},
		{compacted, "gkfb", false, kerr.InvalidTimestamp, "1:key 2:timestamp 3:key"},
		{compacted, "gb", false, kerr.InvalidRecord, "1:key"},
		{compacted, "gg", true, nil, ""},
		{stamping, "gkfb", false, nil, ""},
		{stamping, "gg", true, kerr.InvalidTimestamp, "0:timestamp 1:timestamp"},
	} {
		for _, codec := range []batch.Codec{batch.None, batch.Gzip} {
			var builder batch.Builder
			nowMs := c.lab.Client.Wall().UnixMilli()
			for _, kind := range c.records {
				ms, key := nowMs, []byte("k")
				if kind == 'k' || kind == 'b' {
					key = nil
				}
				if kind == 'f' || kind == 'b' {
					ms += 2 * time.Hour.Milliseconds()
				}
				builder.Append(ms, key, nil, nil)
			}
			options := batch.NoProducer
			options.Codec = codec
			b := builder.Build(options)
			if c.claimsAppendTime {
				b.StampAppendTime(nowMs)
			}
			answer := c.lab.ProduceBatch(1, 1, b)
			rig.RequireCode(t, answer.ErrorCode, c.want)
			var named []string
			for _, bad := range answer.ErrorRecords {
				named = append(named, fmt.Sprintf("%d:%s", bad.RelativeOffset, faultWord.FindString(*bad.ErrorMessage)))
			}
			rig.RequireEqual(t, strings.Join(named, " "), c.named)
		}
	}
	rig.RequireEqual(t, batch.Batch(compacted.Fetch(1, rig.FetchRequest(0, 0)).RecordBatches).HasAppendTime(), false)
}

var faultWord = regexp.MustCompile("key|timestamp")

func TestAnAnswerNamesABoundedNumberOfRecords(t *testing.T) {
	l := rig.Single(t, "cleanup.policy=compact")
	options := batch.NoProducer
	options.Codec = batch.Zstd
	keyless := l.Records(options, make([]string, wire.MaxRequestEntries/2+1)...)
	req := rig.ProduceRequest(1, 0, keyless)
	req.Topics[0].Partitions = append(req.Topics[0].Partitions, kmsg.ProduceRequestTopicPartition{Partition: 1, Records: keyless})
	answers := rig.Ask[*kmsg.ProduceResponse](l, 1, req).Topics[0].Partitions
	rig.RequireEqual(t, [2]int{len(answers[0].ErrorRecords), len(answers[1].ErrorRecords)}, [2]int{wire.MaxRequestEntries / 2, wire.MaxRequestEntries / 2})
}
