package rig

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/batch"
)

// Records is a batch with a record for each value.
func (c *Cluster) Records(options batch.Options, values ...string) batch.Batch {
	var builder batch.Builder
	for _, value := range values {
		builder.Append(c.Client.Wall().UnixMilli(), nil, []byte(value), nil)
	}
	return builder.Build(options)
}

// ProduceRequest writes records to one partition.
func ProduceRequest(acks int16, index int32, records []byte) *kmsg.ProduceRequest {
	return &kmsg.ProduceRequest{Version: 11, Acks: acks, TimeoutMillis: 3000, Topics: []kmsg.ProduceRequestTopic{
		{Topic: Topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: index, Records: records}}},
	}}
}

// ProduceBatch writes to the first partition.
func (c *Cluster) ProduceBatch(id int32, acks int16, records []byte) kmsg.ProduceResponseTopicPartition {
	c.T.Helper()
	return Ask[*kmsg.ProduceResponse](c, id, ProduceRequest(acks, 0, records)).Topics[0].Partitions[0]
}

// Produce writes one batch to the first partition, and requires the outcome.
func (c *Cluster) Produce(id int32, acks int16, want *kerr.Error, values ...string) {
	c.T.Helper()
	RequireCode(c.T, c.ProduceBatch(id, acks, c.Records(batch.NoProducer, values...)).ErrorCode, want)
}

// FetchRequest reads partitions from an offset, without waiting.
func FetchRequest(offset int64, indexes ...int32) *kmsg.FetchRequest {
	req := kmsg.NewPtrFetchRequest()
	req.Version, req.MinBytes, req.Topics = 12, 1, []kmsg.FetchRequestTopic{{Topic: Topic}}
	for _, index := range indexes {
		asked := kmsg.NewFetchRequestTopicPartition()
		asked.Partition, asked.FetchOffset, asked.PartitionMaxBytes = index, offset, 1<<20
		req.Topics[0].Partitions = append(req.Topics[0].Partitions, asked)
	}
	return req
}

// Fetch returns the answer for the request's first partition.
func (c *Cluster) Fetch(id int32, req *kmsg.FetchRequest) kmsg.FetchResponseTopicPartition {
	c.T.Helper()
	return Ask[*kmsg.FetchResponse](c, id, req).Topics[0].Partitions[0]
}

// RequireLog requires what a consumer reads from the first partition.
func (c *Cluster) RequireLog(id int32, want ...string) {
	c.T.Helper()
	var got []string
	for {
		fetched := c.Fetch(id, FetchRequest(int64(len(got)), 0))
		RequireCode(c.T, fetched.ErrorCode, nil)
		if len(fetched.RecordBatches) == 0 {
			break
		}
		got = append(got, ValuesOf(c.T, fetched.RecordBatches)...)
	}
	RequireEqual(c.T, strings.Join(got, " "), strings.Join(want, " "))
}

// ValuesOf is the values of the records in some batches.
func ValuesOf(t *testing.T, data []byte) []string {
	t.Helper()
	var values []string
	for len(data) > 0 {
		b, rest, err := batch.Next(data)
		if err != nil {
			t.Fatal(err)
		}
		records, err := b.Records()
		if err != nil {
			t.Fatal(err)
		}
		for _, record := range records {
			values = append(values, string(record.Value))
		}
		data = rest
	}
	return values
}

// ListOffset asks for an offset of the first partition, as a consumer does.
func (c *Cluster) ListOffset(id int32, timestamp int64) kmsg.ListOffsetsResponseTopicPartition {
	c.T.Helper()
	return Ask[*kmsg.ListOffsetsResponse](c, id, &kmsg.ListOffsetsRequest{Version: 9, ReplicaID: -1, Topics: []kmsg.ListOffsetsRequestTopic{
		{Topic: Topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{{CurrentLeaderEpoch: -1, Timestamp: timestamp}}},
	}}).Topics[0].Partitions[0]
}
