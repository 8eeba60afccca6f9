package wire

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
)

// FetchAnswer is a Fetch response, of version 4 or later, whose records stay in their files. It has an encoder of
// its own because kmsg can only copy records in.
type FetchAnswer struct {
	ErrorCode int16
	SessionID int32
	// Partitions that stand side by side and share a topic go out under one topic entry.
	Partitions []FetchedPartition
	// Brokers are the addresses of the leaders that Partitions point to.
	Brokers []kmsg.FetchResponseBroker
}

// FetchedPartition is one partition of a FetchAnswer.
type FetchedPartition struct {
	Topic            string
	TopicID          [16]byte
	Partition        int32
	ErrorCode        int16
	HighWatermark    int64
	LastStableOffset int64
	LogStartOffset   int64
	Diverging        *EpochEnd
	CurrentLeader    *LeaderHint
	// PreferredReplica, unless it is nil, is the follower from which a consumer is to read (KIP-392).
	PreferredReplica *int32
	Aborted          []kmsg.FetchResponseTopicPartitionAbortedTransaction
	Records          host.Range
}

// IsTurnedAway reports whether Kafka refuses the partition before it looks for a replica. Those come last in its answer,
// with an empty list of aborted transactions.
func (p *FetchedPartition) IsTurnedAway() bool {
	return p.ErrorCode == kerr.TopicAuthorizationFailed.Code || p.ErrorCode == kerr.UnknownTopicID.Code || p.ErrorCode == kerr.UnknownTopicOrPartition.Code
}

// EpochEnd is the offset at which a leader epoch ended.
type EpochEnd struct {
	Epoch     int32
	EndOffset int64
}

// LeaderHint points a client to a partition's leader (KIP-951).
type LeaderHint struct {
	ID    int32
	Epoch int32
}

// The first Fetch versions with each feature.
const (
	fetchLogStartVersion  = 5
	fetchSessionVersion   = 7
	fetchReplicaVersion   = 11
	fetchFlexibleVersion  = 12
	fetchTopicIDVersion   = 13
	fetchEndpointsVersion = 16
)

// ReplyFetch answers a Fetch.
func (c *Call) ReplyFetch(answer *FetchAnswer) {
	e := fetchEncoder{version: c.header.Version, flexible: c.header.Version >= fetchFlexibleVersion}
	e.dst = c.responseHeader(e.flexible)
	e.dst = kbin.AppendInt32(e.dst, int32(c.throttle.Milliseconds()))
	var cutSpace [8]cut
	cuts := e.answer(answer, cutSpace[:0])

	encoded := detach(e.dst, &c.conn.server.scratch)
	parts := make([]host.Part, 0, 2*len(cuts)+1)
	from := 0
	for _, cut := range cuts {
		parts = append(parts, host.Part{Bytes: encoded[from:cut.at:cut.at]}, host.Part{Range: cut.records})
		from = cut.at
	}
	if from < len(encoded) {
		parts = append(parts, host.Part{Bytes: encoded[from:]})
	}
	c.conn.conn.Send(parts...)
	c.NoReply()
}

// cut is a place in the encoded bytes where records belong.
type cut struct {
	at      int
	records host.Range
}

type fetchEncoder struct {
	version  int16
	flexible bool
	dst      []byte
}

func (e *fetchEncoder) answer(answer *FetchAnswer, cuts []cut) []cut {
	if e.version >= fetchSessionVersion {
		e.dst = kbin.AppendInt32(kbin.AppendInt16(e.dst, answer.ErrorCode), answer.SessionID)
	}
	topics := 0
	for rest := answer.Partitions; len(rest) > 0; rest = rest[sameTopic(rest):] {
		topics++
	}
	e.length(topics)
	for rest := answer.Partitions; len(rest) > 0; {
		count := sameTopic(rest)
		e.topicName(&rest[0])
		e.length(count)
		for i := range rest[:count] {
			p := &rest[i]
			e.beforeRecords(p)
			if p.Records.Length > 0 {
				cuts = append(cuts, cut{len(e.dst), p.Records})
			}
			e.partitionTags(p)
		}
		e.noTags()
		rest = rest[count:]
	}
	e.brokers(answer.Brokers)
	return cuts
}

// sameTopic is the number of partitions at the front that share a topic.
func sameTopic(partitions []FetchedPartition) int {
	first, count := &partitions[0], 1
	for count < len(partitions) && partitions[count].TopicID == first.TopicID && partitions[count].Topic == first.Topic {
		count++
	}
	return count
}

func (e *fetchEncoder) topicName(p *FetchedPartition) {
	switch {
	case e.version >= fetchTopicIDVersion:
		e.dst = append(e.dst, p.TopicID[:]...)
	case e.flexible:
		e.dst = kbin.AppendCompactString(e.dst, p.Topic)
	default:
		e.dst = kbin.AppendString(e.dst, p.Topic)
	}
}

func (e *fetchEncoder) beforeRecords(p *FetchedPartition) {
	e.dst = kbin.AppendInt16(kbin.AppendInt32(e.dst, p.Partition), p.ErrorCode)
	e.dst = kbin.AppendInt64(kbin.AppendInt64(e.dst, p.HighWatermark), p.LastStableOffset)
	if e.version >= fetchLogStartVersion {
		e.dst = kbin.AppendInt64(e.dst, p.LogStartOffset)
	}
	if p.Aborted == nil && !p.IsTurnedAway() {
		e.length(-1)
	} else {
		e.length(len(p.Aborted))
	}
	for _, aborted := range p.Aborted {
		e.dst = kbin.AppendInt64(kbin.AppendInt64(e.dst, aborted.ProducerID), aborted.FirstOffset)
		e.noTags()
	}
	if e.version >= fetchReplicaVersion {
		preferred := int32(-1)
		if p.PreferredReplica != nil {
			preferred = *p.PreferredReplica
		}
		e.dst = kbin.AppendInt32(e.dst, preferred)
	}
	// Never null, which librdkafka rejects.
	e.length(p.Records.Length)
}

func (e *fetchEncoder) partitionTags(p *FetchedPartition) {
	if !e.flexible {
		return
	}
	countAt := len(e.dst)
	e.dst = append(e.dst, 0)
	if p.Diverging != nil {
		const tag, size = 0, 13
		e.dst[countAt]++
		e.dst = kbin.AppendInt64(kbin.AppendInt32(append(e.dst, tag, size), p.Diverging.Epoch), p.Diverging.EndOffset)
		e.noTags()
	}
	if p.CurrentLeader != nil {
		const tag, size = 1, 9
		e.dst[countAt]++
		e.dst = kbin.AppendInt32(kbin.AppendInt32(append(e.dst, tag, size), p.CurrentLeader.ID), p.CurrentLeader.Epoch)
		e.noTags()
	}
}

func (e *fetchEncoder) brokers(brokers []kmsg.FetchResponseBroker) {
	if len(brokers) == 0 || e.version < fetchEndpointsVersion {
		e.noTags()
		return
	}
	field := kbin.AppendCompactArrayLen(nil, len(brokers))
	for _, b := range brokers {
		field = kbin.AppendCompactString(kbin.AppendInt32(field, b.NodeID), b.Host)
		field = append(kbin.AppendCompactNullableString(kbin.AppendInt32(field, b.Port), b.Rack), 0)
	}
	const count, tag = 1, 0
	e.dst = append(kbin.AppendUvarint(append(e.dst, count, tag), uint32(len(field))), field...)
}

// length writes the length of an array or of bytes. Null is -1.
func (e *fetchEncoder) length(n int) {
	if e.flexible {
		e.dst = kbin.AppendUvarint(e.dst, uint32(n+1))
	} else {
		e.dst = kbin.AppendInt32(e.dst, int32(n))
	}
}

func (e *fetchEncoder) noTags() {
	if e.flexible {
		e.dst = append(e.dst, 0)
	}
}

// AddToFetch adds a partition to a request. It takes over whatever memory lies past the end of the request's Topics.
func AddToFetch(req *kmsg.FetchRequest, topic string, topicID [16]byte, partition kmsg.FetchRequestTopicPartition) {
	last := len(req.Topics) - 1
	if last < 0 || req.Topics[last].TopicID != topicID || req.Topics[last].Topic != topic {
		last++
		req.Topics = slices.Grow(req.Topics, 1)[:last+1]
		req.Topics[last] = kmsg.FetchRequestTopic{Topic: topic, TopicID: topicID, Partitions: req.Topics[last].Partitions[:0]}
	}
	req.Topics[last].Partitions = append(req.Topics[last].Partitions, partition)
}
