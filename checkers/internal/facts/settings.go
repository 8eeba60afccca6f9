package facts

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/placement"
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
	// ResetsOffset is false under auto.offset.reset=none.
	ResetsOffset bool
	// ResetsToLatest says that a reset can pass over records.
	ResetsToLatest bool

	// Topic and Group are as the header gives them, and Instance is group.instance.id.
	Topic, Group, Instance                string
	ConsumerProtocol, AutoCommit, HandOff bool
	// Output and ExactlyOnce are a pipeline's.
	TransactionalID, Output string
	ExactlyOnce             bool
	// SessionTimeout is the cluster's setting under the consumer protocol.
	SessionTimeout, MaxPollInterval time.Duration
}

func newClient(c history.Client, cluster map[string]string) *Client {
	get := func(name string) string { return clean(c.Config[name]) }
	acks := get("acks")
	if acks != AcksNone && acks != AcksLeader {
		acks = AcksAll
	}
	retries := get("retries") != "0"
	consumerProtocol, session := get("group.protocol") == "consumer", get("session.timeout.ms")
	if consumerProtocol {
		session = cluster["group.consumer.session.timeout.ms"]
	}
	return &Client{
		Name: c.Name,
		Lab:  c.Role == history.RoleLab,
		Acks: acks,
		// Idempotence is on by default, but gives way to settings that conflict with it.
		Idempotent:     get("enable.idempotence") != "false" && acks == AcksAll && retries,
		Retries:        retries,
		OneInFlight:    get("max.in.flight.requests.per.connection") == "1",
		ChecksCRCs:     get("check.crcs") != "false",
		ResetsOffset:   get("auto.offset.reset") != "none",
		ResetsToLatest: get("auto.offset.reset") != "none" && get("auto.offset.reset") != "earliest",

		Topic: c.Topic, Group: c.Group, Instance: c.Config["group.instance.id"],
		TransactionalID: c.Config["transactional.id"], Output: c.Output, ExactlyOnce: c.ExactlyOnce,
		ConsumerProtocol: consumerProtocol,
		AutoCommit:       get("enable.auto.commit") != "false",
		HandOff:          c.HandOff,
		SessionTimeout:   time.Duration(positive(session, 45_000)) * time.Millisecond,
		MaxPollInterval:  time.Duration(positive(get("max.poll.interval.ms"), 300_000)) * time.Millisecond,
	}
}

// Client is the named client. One that the header does not list has the default settings.
func (r *Run) Client(name string) *Client {
	if r.clients[name] == nil {
		r.clients[name] = newClient(history.Client{Name: name}, r.Header.Config)
	}
	return r.clients[name]
}

// Topic is what a topic's settings come to, with the cluster's settings and Kafka's defaults behind them.
type Topic struct {
	// MinISR is min.insync.replicas, or the number of replicas if that is lower.
	MinISR           int
	UncleanElections bool
	// ELR says that the controller keeps eligible leader replicas.
	ELR             bool
	SyncsEveryWrite bool
	Compacted       bool
	// LimitsSize says that the largest batch is not the default.
	LimitsSize bool
}

// Topic is the named topic. One that the header does not list has the cluster's settings.
func (r *Run) Topic(name string) Topic {
	var declared history.Topic
	if name == placement.OffsetsTopic {
		declared.Replication = positive(r.Header.Config["offsets.topic.replication.factor"], min(3, cmp.Or(r.Header.Brokers, 3)))
	}
	if name == transactionTopic {
		declared = r.transactionLog()
	}
	for _, t := range r.Header.Topics {
		if t.Name == name {
			declared = t
		}
	}
	get := func(topicName, brokerName string) string {
		return clean(cmp.Or(declared.Config[topicName], r.Header.Config[brokerName]))
	}
	minISR := positive(get("min.insync.replicas", "min.insync.replicas"), 1)
	return Topic{
		MinISR:           min(minISR, cmp.Or(declared.Replication, minISR)),
		UncleanElections: get("unclean.leader.election.enable", "unclean.leader.election.enable") == "true",
		ELR:              clean(r.Header.Config["eligible.leader.replicas.version"]) != "0",
		SyncsEveryWrite:  get("flush.messages", "log.flush.interval.messages") == "1",
		Compacted:        strings.Contains(get("cleanup.policy", "log.cleanup.policy"), "compact"),
		LimitsSize:       get("max.message.bytes", "message.max.bytes") != "",
	}
}

// HomeOf is the partition of the offsets topic that holds a group.
func (r *Run) HomeOf(group string) event.TopicPartition {
	partitions := positive(r.Header.Config["offsets.topic.num.partitions"], 50)
	return event.TopicPartition{Topic: placement.OffsetsTopic, Partition: placement.PartitionFor(group, partitions)}
}

// OffsetsRetention is how long an empty group keeps its offsets at least.
func (r *Run) OffsetsRetention() time.Duration {
	const week = 7 * 24 * 60
	return time.Duration(positive(r.Header.Config["offsets.retention.minutes"], week)) * time.Minute
}

// positive reads a setting that Kafka holds in 32 bits. Anything but a positive number gives the default.
func positive(value string, byDefault int) int {
	n, err := strconv.ParseInt(clean(value), 10, 32)
	if err != nil || n <= 0 {
		return byDefault
	}
	return int(n)
}

func clean(value string) string { return strings.ToLower(strings.TrimSpace(value)) }
