package facts

import (
	"cmp"
	"maps"
	"math"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/placement"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// The values of a client's Acks.
const (
	AcksNone   = "0"
	AcksLeader = "1"
	AcksAll    = "all"
)

// Client is what a client's settings come to, with the Java client's defaults.
type Client struct {
	Name string
	// Lab marks the prober and the writer of sentinels.
	Lab         bool
	Acks        string
	Idempotent  bool
	Retries     bool
	OneInFlight bool
	ChecksCRCs  bool
	// These are a producer's.
	Compresses                     bool
	BatchBytes                     int
	RequestTimeout, ConnectTimeout time.Duration
	// Transit is how long a request can wait its turn at a broker, which takes those of a connection one by one.
	Transit time.Duration
	// ReadsCommitted says that an open transaction stops the client. It holds for pipelines, and for any
	// client that is not declared a consumer, such as the lab's final read.
	ReadsCommitted bool
	// ResetsOffset is false under auto.offset.reset=none.
	ResetsOffset bool
	// ResetsToLatest says that a reset can pass over records.
	ResetsToLatest bool

	// Topics and Group are as the header gives them, and Instance is group.instance.id.
	Topics                                []string
	Group, Instance                       string
	ConsumerProtocol, AutoCommit, HandOff bool
	// Output and ExactlyOnce are a pipeline's.
	TransactionalID, Output string
	ExactlyOnce             bool
	// SessionTimeout is the cluster's setting under the consumer protocol.
	SessionTimeout, MaxPollInterval time.Duration
}

func newClient(c history.Client, cluster map[string]string) *Client {
	asProducer, asConsumer := settings.Producer.Values(c.Config), settings.Consumer.Values(c.Config)
	acks, reset := asProducer.String("acks"), strings.ToLower(asConsumer.String("auto.offset.reset"))
	if acks != AcksNone && acks != AcksLeader {
		acks = AcksAll
	}
	retries := asProducer.String("retries") != "0"
	consumerProtocol, session := strings.EqualFold(asConsumer.String("group.protocol"), "consumer"), asConsumer.Positive("session.timeout.ms")
	if consumerProtocol {
		session = settings.Broker.Values(cluster).Positive("group.consumer.session.timeout.ms")
	}
	return &Client{
		RequestTimeout: asProducer.Millis("request.timeout.ms"), ConnectTimeout: asProducer.Millis("socket.connection.setup.timeout.ms"),
		Name: c.Name,
		Lab:  c.Role == history.RoleLab,
		Acks: acks,
		// Idempotence is on by default, but gives way to settings that conflict with it.
		Idempotent:     asProducer.Bool("enable.idempotence") && acks == AcksAll && retries,
		Retries:        retries,
		OneInFlight:    asProducer.Int("max.in.flight.requests.per.connection") == 1,
		Compresses:     asProducer.String("compression.type") != "none",
		BatchBytes:     asProducer.Int("batch.size"),
		Transit:        min(asProducer.Millis("request.timeout.ms"), time.Hour) * time.Duration(min(asProducer.Positive("max.in.flight.requests.per.connection"), 1000)),
		ChecksCRCs:     asConsumer.Bool("check.crcs"),
		ReadsCommitted: c.Role != history.RoleConsumer || c.Output != "" || strings.EqualFold(asConsumer.String("isolation.level"), "read_committed"),
		ResetsOffset:   reset != "none",
		ResetsToLatest: reset != "none" && reset != "earliest",

		Topics: c.AllTopics(), Group: c.Group, Instance: c.Config["group.instance.id"],
		TransactionalID: c.Config["transactional.id"], Output: c.Output, ExactlyOnce: c.ExactlyOnce,
		ConsumerProtocol: consumerProtocol,
		AutoCommit:       asConsumer.Bool("enable.auto.commit"),
		HandOff:          c.HandOff,
		SessionTimeout:   time.Duration(session) * time.Millisecond,
		MaxPollInterval:  time.Duration(asConsumer.Positive("max.poll.interval.ms")) * time.Millisecond,
	}
}

// Client is the named client. One that the header does not list has the default settings.
func (r *Run) Client(name string) *Client {
	if r.clients[name] == nil {
		r.clients[name] = newClient(history.Client{Name: name}, r.Header.Config)
	}
	return r.clients[name]
}

// Unlimited is the value of a limit that is not set.
const Unlimited = math.MaxInt64

// Topic is what a topic's settings come to, with the cluster's settings and Kafka's defaults behind them. Where nodes
// differ, each field has the value that promises least.
type Topic struct {
	// MinISR is min.insync.replicas, or the number of replicas if that is lower.
	MinISR int
	// Replication is 0 if it is not known.
	Replication      int
	UncleanElections bool
	// ELR says that the controller keeps eligible leader replicas.
	ELR             bool
	SyncsEveryWrite bool
	Compacted       bool
	MaxBatchBytes   int
	// Retention and RetentionBytes are Unlimited unless segments may be deleted for that reason.
	Retention                      time.Duration
	RetentionBytes                 int64
	CompactionLag, DeleteRetention time.Duration
	// StampsAppendTime and Recompresses say that brokers choose the timestamps, and a codec.
	StampsAppendTime, Recompresses bool
}

// Topic is the named topic. One that the header does not list has the cluster's settings.
func (r *Run) Topic(name string) Topic {
	topic, ok := r.topics[name]
	if !ok {
		topic = r.newTopic(name)
		r.topics[name] = topic
	}
	return topic
}

func (r *Run) newTopic(name string) Topic {
	var declared history.Topic
	if name == placement.OffsetsTopic {
		declared.Replication = r.cluster.Positive("offsets.topic.replication.factor")
	}
	if name == placement.TransactionsTopic {
		declared = r.transactionLog()
	}
	for _, t := range r.Header.Topics {
		if t.Name == name {
			declared = t
		}
	}
	t := Topic{
		Replication: declared.Replication, MinISR: cmp.Or(declared.Replication, math.MaxInt), SyncsEveryWrite: true,
		ELR: r.cluster.String("eligible.leader.replicas.version") != "0", MaxBatchBytes: math.MaxInt,
		Retention: Unlimited, RetentionBytes: Unlimited, CompactionLag: Unlimited, DeleteRetention: Unlimited,
	}
	t.admit(settings.TopicValues(declared.Config, r.Header.Config))
	for _, own := range r.Header.NodeConfig {
		config := map[string]string{}
		maps.Copy(config, r.Header.Config)
		maps.Copy(config, own)
		t.admit(settings.TopicValues(declared.Config, config))
	}
	return t
}

// admit loosens the topic to allow what a node with some settings may do.
func (t *Topic) admit(v settings.Values) {
	policy, codec := strings.ToLower(v.String("cleanup.policy")), v.String("compression.type")
	t.MinISR = min(t.MinISR, v.Positive("min.insync.replicas"))
	t.UncleanElections = t.UncleanElections || v.Bool("unclean.leader.election.enable")
	t.SyncsEveryWrite = t.SyncsEveryWrite && v.Int64("flush.messages") == 1
	t.Compacted = t.Compacted || strings.Contains(policy, "compact")
	t.MaxBatchBytes = min(t.MaxBatchBytes, v.Int("max.message.bytes"))
	t.CompactionLag = min(t.CompactionLag, v.Millis("min.compaction.lag.ms"))
	t.DeleteRetention = min(t.DeleteRetention, v.Millis("delete.retention.ms"))
	t.StampsAppendTime = t.StampsAppendTime || v.String("message.timestamp.type") == "LogAppendTime"
	t.Recompresses = t.Recompresses || codec != "producer" && codec != "uncompressed"
	if strings.Contains(policy, "delete") && v.Int64("retention.ms") >= 0 {
		t.Retention = min(t.Retention, v.Millis("retention.ms"))
	}
	if strings.Contains(policy, "delete") && v.Int64("retention.bytes") >= 0 {
		t.RetentionBytes = min(t.RetentionBytes, v.Int64("retention.bytes"))
	}
}

// clusterSettings takes the cluster for one of the lab's, whose internal topics have no more replicas than it has brokers.
func clusterSettings(h history.Header) settings.Values {
	config := settings.InternalTopicDefaults(cmp.Or(h.Brokers, math.MaxInt))
	maps.Copy(config, h.Config)
	return settings.Broker.Values(config)
}

// OffsetsPartition is the partition of the offsets topic that holds a group.
func (r *Run) OffsetsPartition(group string) event.TopicPartition {
	partitions := r.cluster.Positive("offsets.topic.num.partitions")
	return event.TopicPartition{Topic: placement.OffsetsTopic, Partition: placement.PartitionFor(group, partitions)}
}

// OffsetsRetention is how long an empty group keeps its offsets at least.
func (r *Run) OffsetsRetention() time.Duration {
	return time.Duration(r.cluster.Positive("offsets.retention.minutes")) * time.Minute
}

// StartSaving is the longest that a broker takes to save the start of a log.
func (r *Run) StartSaving() time.Duration {
	return r.cluster.Millis("log.initial.task.delay.ms") + r.cluster.Millis("log.flush.start.offset.checkpoint.interval.ms")
}

// ConnectionIdle is how long a broker keeps a connection on which nothing arrives.
func (r *Run) ConnectionIdle() time.Duration { return r.cluster.Millis("connections.max.idle.ms") }

// BrokerSession is how long a controller waits for a broker's heartbeat.
func (r *Run) BrokerSession() time.Duration { return r.cluster.Millis("broker.session.timeout.ms") }

// ProducerExpiry is how long a replica remembers a producer that writes no more.
func (r *Run) ProducerExpiry() time.Duration { return r.cluster.Millis("producer.id.expiration.ms") }
