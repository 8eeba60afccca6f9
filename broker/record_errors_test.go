package broker_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/net/wire"
)

// The codes and the records named are those that Apache Kafka 4.4 answers with.
func TestARefusedBatchNamesItsBadRecords(t *testing.T) {
	compacted, stamping := single(t, "cleanup.policy=compact"), single(t, "message.timestamp.type=LogAppendTime")
	for _, c := range []struct {
		lab *lab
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
			nowMs := c.lab.client.Wall().UnixMilli()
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
			answer := c.lab.produceBatch(1, 1, b)
			requireCode(t, answer.ErrorCode, c.want)
			var named []string
			for _, bad := range answer.ErrorRecords {
				named = append(named, fmt.Sprintf("%d:%s", bad.RelativeOffset, faultWord.FindString(*bad.ErrorMessage)))
			}
			requireEqual(t, strings.Join(named, " "), c.named)
		}
	}
	requireEqual(t, batch.Batch(compacted.fetch(1, fetchRequest(0, 0)).RecordBatches).HasAppendTime(), false)
}

var faultWord = regexp.MustCompile("key|timestamp")

func TestAnAnswerNamesABoundedNumberOfRecords(t *testing.T) {
	l := single(t, "cleanup.policy=compact")
	options := batch.NoProducer
	options.Codec = batch.Zstd
	keyless := l.records(options, make([]string, wire.MaxRequestEntries/2+1)...)
	req := produceRequest(1, 0, keyless)
	req.Topics[0].Partitions = append(req.Topics[0].Partitions, kmsg.ProduceRequestTopicPartition{Partition: 1, Records: keyless})
	answers := ask[*kmsg.ProduceResponse](l, 1, req).Topics[0].Partitions
	requireEqual(t, [2]int{len(answers[0].ErrorRecords), len(answers[1].ErrorRecords)}, [2]int{wire.MaxRequestEntries / 2, wire.MaxRequestEntries / 2})
}
