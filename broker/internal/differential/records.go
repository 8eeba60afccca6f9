package differential

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/batch"
)

const (
	maxBatchRecords = 3
	hourMs          = 3_600_000
	// futureMs is in the year 2128.
	futureMs = 5_000_000_000_000
)

// timestamp is one of a few, in no order, so that searches meet ties and segments roll.
func (p *player) timestamp() int64 {
	return usually(p, p.random.Int64N(4)*2*hourMs+p.random.Int64N(3)*10+1000, 0, 1, batch.NoTimestamp, batch.NoTimestamp, futureMs)
}

func (p *player) batch(options batch.Options) batch.Batch {
	var records batch.Builder
	for range pick(p, 1, 1, 2, maxBatchRecords) {
		key := usually(p, []byte{pick[byte](p, 'j', 'k', 'l')}, nil, []byte{})
		value := usually(p, []byte{'a' + byte(p.random.IntN(26))}, nil, nil, []byte{}, bytes.Repeat([]byte("v"), 150))
		records.Append(p.timestamp(), key, value, usually(p, nil, []batch.Header{{Key: "h"}, {Key: "h", Value: []byte("1")}}, []batch.Header{{Value: []byte{}}}))
	}
	if p.compresses {
		options.Codec = pick(p, batch.None, batch.None, batch.Gzip, batch.Snappy, batch.LZ4, batch.Zstd)
	}
	return records.Build(options)
}

// spoil gives a batch one fault, or one oddity that a broker may put up with.
func (p *player) spoil(b batch.Batch) []byte {
	var header kmsg.RecordBatch
	_ = header.ReadFrom(b) // It was just built.
	switch p.random.IntN(16) {
	case 0:
		return pick(p, []byte{}, b[:5], b[:20], b[:len(b)-1])
	case 1:
		return slices.Concat(b, pick(p, b, b[:5], b[:20]))
	case 2:
		b[len(b)-1]++
		return b
	case 3:
		header.FirstOffset = pick[int64](p, 5, -1)
	case 4:
		header.LastOffsetDelta += pick[int32](p, 1, -1)
	case 5:
		header.NumRecords += pick[int32](p, 1, -1)
	case 6:
		by := pick[int32](p, 1, -1)
		header.NumRecords, header.LastOffsetDelta = header.NumRecords+by, header.LastOffsetDelta+by
	case 7:
		header.Attributes, p.uncleanable = header.Attributes|pick[int16](p, 0x08, 0x10, 0x20, 0x80), true
	case 8:
		header.MaxTimestamp = pick(p, -1, 0, header.MaxTimestamp+1)
	case 9:
		header.PartitionLeaderEpoch = 7
	case 10:
		header.Magic = 3
	case 11:
		header.FirstSequence = pick[int32](p, -1, -2, 3)
	case 12:
		header.ProducerEpoch, p.uncleanable = pick[int16](p, -1, 3), true
	case 13:
		header.Attributes |= 7
	default:
		p.uncleanable = true
		return renumbered(header, b, pick(p, []int32{1, 2, 3}, []int32{0, 0, 0}, []int32{0, 2, 4}, []int32{2, 1, 0}), b.Codec())
	}
	return sealed(header)
}

// renumbered gives the records other offsets than the header says.
func renumbered(header kmsg.RecordBatch, b batch.Batch, deltas []int32, codec batch.Codec) []byte {
	records, _ := b.Records() // It was just built.
	header.Records, header.Attributes = nil, header.Attributes&^7
	for i, r := range records {
		record := kmsg.Record{TimestampDelta64: r.Timestamp - header.FirstTimestamp, OffsetDelta: deltas[i], Key: r.Key, Value: r.Value}
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		header.Records = record.AppendTo(header.Records)
	}
	compressed, _ := batch.Recompress(sealed(header), codec) // Only decompression can fail.
	return compressed
}

func sealed(header kmsg.RecordBatch) []byte {
	const lengthEnd, crcEnd = 12, 21
	header.Length = int32(batch.HeaderBytes + len(header.Records) - lengthEnd)
	data := header.AppendTo(nil)
	binary.BigEndian.PutUint32(data[crcEnd-4:], crc32.Checksum(data[crcEnd:], crc32.MakeTable(crc32.Castagnoli)))
	return data
}

func (p *player) produce() {
	req := &kmsg.ProduceRequest{Version: p.version(3, 13), Acks: usually(p, pick[int16](p, 1, -1), 2, -2, 1), TimeoutMillis: timeoutMs}
	for _, t := range some(p, p.topic) {
		asked := kmsg.ProduceRequestTopic{Topic: t.name, TopicID: p.idOf(t)}
		for _, index := range p.partitionsOf(t) {
			records := p.batch(batch.NoProducer)
			if p.oneIn(10) {
				records = p.spoil(records)
			}
			asked.Partitions = append(asked.Partitions, kmsg.ProduceRequestTopicPartition{Partition: index, Records: records})
		}
		req.Topics = append(req.Topics, asked)
	}
	p.write(req)
}

// write reports whether the first batch was taken.
func (p *player) write(req *kmsg.ProduceRequest) bool {
	resp, _ := ask[*kmsg.ProduceResponse](p, req)
	for _, answered := range resp.Topics {
		for _, t := range p.topics {
			for _, partition := range answered.Partitions {
				if partition.ErrorCode == 0 && (t.name == answered.Topic || t.id == answered.TopicID) {
					t.ends[partition.Partition] = max(t.ends[partition.Partition], partition.BaseOffset+2)
				}
			}
		}
	}
	return len(resp.Topics) > 0 && len(resp.Topics[0].Partitions) > 0 && resp.Topics[0].Partitions[0].ErrorCode == 0
}

func produceRequest(version int16, t *topic, index int32, records []byte) *kmsg.ProduceRequest {
	return &kmsg.ProduceRequest{Version: version, Acks: 1, TimeoutMillis: timeoutMs, Topics: []kmsg.ProduceRequestTopic{
		{Topic: t.name, TopicID: t.id, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: index, Records: records}}},
	}}
}

// offsetIn is in the log or near its end.
func (p *player) offsetIn(t *topic, index int32) int64 {
	return usually(p, p.random.Int64N(t.ends[index]+1), -1, -2, t.ends[index]+5, math.MaxInt64)
}

func (p *player) leaderEpoch() int32 { return usually(p, pick[int32](p, -1, 0), 1, -2) }

func (p *player) byteLimit() int32 {
	if !p.compresses && p.oneIn(4) {
		return p.random.Int32N(300)
	}
	return usually[int32](p, 1<<20, 0, 1, -1, math.MaxInt32)
}

func (p *player) fetchRequest(version int16) *kmsg.FetchRequest {
	req := kmsg.NewPtrFetchRequest()
	req.Version, req.ReplicaID, req.MaxBytes, req.IsolationLevel = version, -1, p.byteLimit(), pick[int8](p, 0, 1)
	req.MinBytes, req.MaxWaitMillis = pick[int32](p, 0, 1, 1<<20), usually[int32](p, 0, 5, -1)
	for _, t := range some(p, p.topic) {
		asked := kmsg.FetchRequestTopic{Topic: t.name, TopicID: p.idOf(t)}
		for _, index := range p.partitionsOf(t) {
			partition := kmsg.NewFetchRequestTopicPartition()
			partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = index, pick(p, 0, p.offsetIn(t, index), p.offsetIn(t, index)), p.byteLimit()
			partition.CurrentLeaderEpoch, partition.LastFetchedEpoch = p.leaderEpoch(), usually[int32](p, -1, 0, 0, 1)
			asked.Partitions = append(asked.Partitions, partition)
		}
		req.Topics = append(req.Topics, asked)
	}
	return req
}

func (p *player) fetch() { p.tell(p.fetchRequest(p.version(4, 18))) }

type fetchSession struct {
	version   int16
	id, epoch int32
}

func (p *player) fetchInSession() {
	for range 2 {
		s := &p.session
		if s.id == 0 || p.oneIn(10) {
			s.version, s.epoch = p.version(7, 18), 0
		}
		req := p.fetchRequest(s.version)
		req.SessionID, req.SessionEpoch = s.id, usually(p, s.epoch, s.epoch+1, -1)
		if s.epoch > 0 && p.oneIn(2) {
			req.Topics = nil
		}
		if t := p.topic(); p.oneIn(6) {
			req.ForgottenTopics = []kmsg.FetchRequestForgottenTopic{{Topic: t.name, TopicID: t.id, Partitions: p.partitionsOf(t)}}
		}
		if resp, _ := ask[*kmsg.FetchResponse](p, req); resp.ErrorCode == 0 {
			s.id, s.epoch = resp.SessionID, req.SessionEpoch+1
		} else {
			s.epoch = 0
		}
	}
}

func (p *player) listOffsets() {
	req := &kmsg.ListOffsetsRequest{Version: p.version(1, 11), ReplicaID: usually[int32](p, -1, -2), IsolationLevel: pick[int8](p, 0, 1), TimeoutMillis: timeoutMs}
	for _, t := range some(p, p.topic) {
		asked := kmsg.ListOffsetsRequestTopic{Topic: t.name}
		for _, index := range p.partitionsOf(t) {
			timestamp := usually(p, pick(p, -1, -2, -3, p.timestamp(), p.timestamp()+1), -4, -5, -6, -7, math.MaxInt64)
			asked.Partitions = append(asked.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: index, CurrentLeaderEpoch: p.leaderEpoch(), Timestamp: timestamp})
		}
		req.Topics = append(req.Topics, asked)
	}
	p.tell(req)
}

func (p *player) offsetForLeaderEpoch() {
	req := &kmsg.OffsetForLeaderEpochRequest{Version: p.version(2, 4), ReplicaID: -1}
	for _, t := range some(p, p.topic) {
		asked := kmsg.OffsetForLeaderEpochRequestTopic{Topic: t.name}
		for _, index := range p.partitionsOf(t) {
			asked.Partitions = append(asked.Partitions, kmsg.OffsetForLeaderEpochRequestTopicPartition{
				Partition: index, CurrentLeaderEpoch: p.leaderEpoch(), LeaderEpoch: pick[int32](p, 0, 0, 1, -1),
			})
		}
		req.Topics = append(req.Topics, asked)
	}
	p.tell(req)
}

func (p *player) deleteRecords() {
	req := &kmsg.DeleteRecordsRequest{Version: p.version(0, 2), TimeoutMillis: timeoutMs}
	for _, t := range some(p, p.topic) {
		asked := kmsg.DeleteRecordsRequestTopic{Topic: t.name}
		for _, index := range p.partitionsOf(t) {
			asked.Partitions = append(asked.Partitions, kmsg.DeleteRecordsRequestTopicPartition{Partition: index, Offset: p.offsetIn(t, index)})
		}
		req.Topics = append(req.Topics, asked)
	}
	p.tell(req)
}
