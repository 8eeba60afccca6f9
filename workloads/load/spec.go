package load

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Cluster is where a load goes, and how its clients connect there. Security is nil for plain text.
type Cluster struct {
	Bootstrap []string
	Security  *security.Client
}

// Spec describes a load. Only Bootstrap and Duration are required.
type Spec struct {
	Cluster
	// Topic begins the name of the run's own topic: "load" by default.
	Topic string
	// TopicConfig holds settings for that topic.
	TopicConfig map[string]string
	// Partitions and Replication are 1 by default.
	Partitions, Replication int
	// RecordBytes is the size of a value: at least 16, and 100 by default. Records have no key.
	RecordBytes int
	// Acks is 1, or -1 for all, which is the default and makes the producers idempotent.
	Acks int
	// Codec is none (the default), gzip, snappy, lz4 or zstd.
	Codec string
	// BatchBytes bounds a batch before compression: 16,384 by default. A producer changes partition after that much.
	BatchBytes int
	Linger     time.Duration
	// Rate is the records a second of all clients together, kept whatever the cluster does. 0 is flat out,
	// which waits for acknowledgements, and for a consumer that is 32 MiB behind.
	Rate int
	// Clients is the number of producers, each with connections of its own: 1 by default. They share out the
	// partitions, and have one each when they outnumber them.
	Clients int
	// Warmup passes under load before the window opens for Duration.
	Warmup, Duration time.Duration
	// Consume has one consumer read along. Without it the records are read back after the window.
	Consume bool
	// OnMeasure, if set, is called as the window opens and as it closes.
	OnMeasure func(start bool)
}

const (
	// batchOverhead and recordOverhead are about what the format adds to the values.
	batchOverhead  = 70
	recordOverhead = 10
)

var codecs = map[string]kgo.CompressionCodec{
	"none":   kgo.NoCompression(),
	"gzip":   kgo.GzipCompression(),
	"snappy": kgo.SnappyCompression(),
	"lz4":    kgo.Lz4Compression(),
	"zstd":   kgo.ZstdCompression(),
}

// complete fills in the defaults and refuses what cannot run.
func (s Spec) complete() (Spec, error) {
	s.Topic, s.Codec, s.Acks = cmp.Or(s.Topic, "load"), cmp.Or(s.Codec, "none"), cmp.Or(s.Acks, -1)
	s.Partitions, s.Replication, s.Clients = cmp.Or(s.Partitions, 1), cmp.Or(s.Replication, 1), cmp.Or(s.Clients, 1)
	s.RecordBytes, s.BatchBytes = cmp.Or(s.RecordBytes, 100), cmp.Or(s.BatchBytes, 16<<10)
	_, knownCodec := codecs[s.Codec]
	switch {
	case len(s.Bootstrap) == 0:
		return s, errors.New("a load needs a bootstrap address")
	case s.Duration <= 0:
		return s, errors.New("a load needs a duration above zero")
	case min(s.Partitions, s.Replication, s.Clients, s.Rate) < 0 || min(s.Warmup, s.Linger) < 0:
		return s, errors.New("a load's partitions, replication, clients, rate, warm-up and linger cannot be negative")
	case s.Acks != 1 && s.Acks != -1:
		return s, fmt.Errorf("acks is %d: use 1, or -1 for all", s.Acks)
	case !knownCodec:
		return s, fmt.Errorf("unknown codec %q: use none, gzip, snappy, lz4 or zstd", s.Codec)
	case s.RecordBytes < stampBytes:
		return s, fmt.Errorf("a record of %d bytes is too small: the least is %d", s.RecordBytes, stampBytes)
	case s.recordsPerBatch() < 1:
		return s, fmt.Errorf("a record of %d bytes does not fit a batch of %d", s.RecordBytes, s.BatchBytes)
	}
	return s, nil
}

func (s Spec) recordsPerBatch() int {
	return (s.BatchBytes - batchOverhead) / (s.RecordBytes + recordOverhead)
}

// streams counts the ordered sequences of records. Stream i goes from client i%Clients to partition i%Partitions.
func (s Spec) streams() int { return max(s.Clients, s.Partitions) }

// clientOptions make a client find a new topic's leaders soon, and send nothing but the load.
func (c Cluster) clientOptions(more ...kgo.Opt) []kgo.Opt {
	return slices.Concat(c.Security.Options(nil), []kgo.Opt{
		kgo.SeedBrokers(c.Bootstrap...),
		kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(100 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 50 * time.Millisecond }),
	}, more)
}

func (s Spec) producerOptions() []kgo.Opt {
	options := s.clientOptions(
		kgo.DefaultProduceTopic(s.Topic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(codecs[s.Codec]),
		kgo.ProducerBatchMaxBytes(int32(s.BatchBytes)),
		kgo.ProducerLinger(s.Linger),
		kgo.UnknownTopicRetries(-1),
		// The chunks bound what is buffered, at a lower price than the client's own limit.
		kgo.MaxBufferedRecords(1<<30),
	)
	if s.Acks == 1 {
		// Five requests in flight are what an idempotent producer has.
		options = append(options,
			kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(5))
	}
	return options
}
