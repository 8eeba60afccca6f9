// Package history is the record of a run: what clients asked and saw, the faults, and the cluster's events.
//
// It follows Jepsen. An operation is two entries, an invoke and a completion, and took effect somewhere between them.
// A completion is ok, fail (it certainly had no effect) or unknown (it may have had one, or may yet). That third
// outcome is what a timeout leaves, and a checker must accept either fate for it. All times are on one clock that no
// fault moves, so the order of entries is the real order.
package history

import (
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// Version is the version of the history format.
const Version = 1

// History is a header and its entries, in order of time.
type History struct {
	Header Header
	Lines  []Line
}

// Header describes the run. Each config holds only the settings that differ from Kafka's defaults, or were given.
type Header struct {
	Version  int    `json:"version"`
	Scenario string `json:"scenario,omitempty"`
	Target   string `json:"target,omitempty"`
	Seed     uint64 `json:"seed"`
	// Duration is how long the workload ran. Healing and draining follow it.
	Duration time.Duration `json:"duration_ns"`
	// WarmUp is how long it ran before time 0.
	WarmUp  time.Duration `json:"warm_up_ns,omitempty"`
	Brokers int           `json:"brokers,omitempty"`
	// BrokerIDs lists the declared brokers. Without it, no entry can name broker 0.
	BrokerIDs []int32           `json:"broker_ids,omitempty"`
	Config    map[string]string `json:"config,omitempty"`
	// NodeConfig holds, by a node's name, the settings that it has of its own.
	NodeConfig map[string]map[string]string `json:"node_config,omitempty"`
	Topics     []Topic                      `json:"topics"`
	Clients    []Client                     `json:"clients,omitempty"`
	Expect     []string                     `json:"expect,omitempty"`
	Allow      []string                     `json:"allow,omitempty"`
	// Objectives hold for the topics and consumers that have no limit of their own on a figure.
	Objectives Objectives `json:"objectives,omitzero"`
	Service    *Service   `json:"service,omitempty"`
	// Polled says that the events come from asking the cluster again and again. They are then late, may skip a state,
	// and say nothing of a broker's log.
	Polled bool `json:"polled,omitempty"`
	// Notice is what the recorder had to say of the settings. Checkers pass it on, and do not act on it.
	settings.Notice
}

// Topic is a topic as it was created.
type Topic struct {
	Name        string            `json:"name"`
	Partitions  int32             `json:"partitions"`
	Replication int               `json:"replication,omitempty"`
	Config      map[string]string `json:"config,omitempty"`
	Objectives  Objectives        `json:"objectives,omitzero"`
}

// All lists the topic's partitions.
func (t Topic) All() []event.TopicPartition {
	partitions := make([]event.TopicPartition, t.Partitions)
	for i := range partitions {
		partitions[i] = event.TopicPartition{Topic: t.Name, Partition: int32(i)}
	}
	return partitions
}

// Role is what a client does.
type Role string

// The roles. A lab client is one that the lab adds: the prober, and the writer of sentinels.
const (
	RoleProducer Role = "producer"
	RoleConsumer Role = "consumer"
	RoleLab      Role = "lab"
)

// Client is one client of the run.
type Client struct {
	Name   string            `json:"name"`
	Role   Role              `json:"role"`
	Topic  string            `json:"topic,omitempty"`
	Config map[string]string `json:"config,omitempty"`
	// Topics takes the place of Topic for a client that has several.
	Topics []string `json:"topics,omitempty"`
	Zone   string   `json:"zone,omitempty"`
	Group  string   `json:"group,omitempty"`
	// HandOff says that a consumer polls on while a worker does the work, so that commits can run ahead of it.
	HandOff bool `json:"hand_off,omitempty"`
	// Output makes a consumer a member of a pipeline: for each record of Topic, its group writes one to Output.
	Output string `json:"output,omitempty"`
	// ExactlyOnce says that a pipeline commits its offsets in the transactions that hold its output.
	ExactlyOnce bool `json:"exactly_once,omitempty"`
	// Objectives are for a consumer, or for its whole group.
	Objectives Objectives `json:"objectives,omitzero"`
}

// Type is the type of an entry.
type Type string

// The types. An operation is an Invoke and then, with the same Client, Incarnation and ID, one of OK, Fail and
// Unknown. One that never completes, because its client died, counts as Unknown.
const (
	Invoke    Type = "invoke"
	OK        Type = "ok"
	Fail      Type = "fail"
	Unknown   Type = "unknown"
	Assign    Type = "assign"
	Revoke    Type = "revoke"
	Process   Type = "process"
	Fault     Type = "fault"
	Event     Type = "event"
	FinalRead Type = "final-read"
)

// Op is the kind of an operation.
type Op string

const (
	// OpSend appends one record. Its invoke has Topic and one Record without an offset. Its completion has
	// Topic, Partition (-1 if none was chosen) and, when OK, Offset (-1 under acks=0) and Batch.
	OpSend Op = "send"
	// OpPoll is an OK entry with no invoke: the Records of one partition that a poll gave the application, fetched
	// from position Offset.
	OpPoll Op = "poll"
	// OpSeek is an OK entry with no invoke: a consumer moved its position to Offset. Reason says why.
	OpSeek Op = "seek"
	// OpLatest asks for a partition's latest offset, which an OK has in Offset.
	OpLatest Op = "latest"
	// OpDrain is an OK or Fail entry with no invoke, after the faults are healed: Client reached the sentinel of
	// a partition, or gave up because nothing progressed. The sentinel's own writer and the final read report it too.
	OpDrain Op = "drain"
)

// The reasons for a seek.
const (
	SeekStart      = "start"        // no position yet, so auto.offset.reset chose one
	SeekOutOfRange = "out-of-range" // the position was outside the log, so auto.offset.reset chose one
	SeekTruncation = "truncation"   // the leader's epochs showed that the log had been cut below the position
)

// Entry is one thing that happened, as its recorder tells it and as a file holds it.
type Entry struct {
	// Time is on the lab's clock, which no fault moves. It is 0 when the workload has warmed up, and negative before.
	Time time.Duration `json:"time_ns"`
	Type Type          `json:"type"`
	Op   Op            `json:"op,omitempty"`
	ID   int64         `json:"id,omitempty"`

	// Client is the client that acted, or the node that emitted an event.
	Client      string `json:"client,omitempty"`
	Incarnation int    `json:"incarnation,omitempty"`
	// Node is the broker that answered, and Epoch the leader epoch in which the client took it to lead.
	Node  Node  `json:"node,omitzero"`
	Epoch int32 `json:"epoch,omitempty"`
	// Follower takes the place of Node in a poll that a follower served. Which leader committed its records is not known.
	Follower Node `json:"follower,omitzero"`

	Topic     string `json:"topic,omitempty"`
	Partition int32  `json:"partition,omitempty"`
	// Offset is as each Op says. In a FinalRead, which holds all of one partition, it is the log's start.
	Offset int64 `json:"offset,omitempty"`
	// Batch is shared by the sends of one incarnation that were acknowledged as one batch.
	Batch int64 `json:"batch,omitempty"`
	// Attempts, in a send's completion, is how many times the record reached a socket. It is 0 if not recorded.
	Attempts int      `json:"attempts,omitempty"`
	Records  []Record `json:"records,omitempty"`
	// Reason is the error of a Fail or an Unknown, or the reason for a seek.
	Reason string `json:"reason,omitempty"`

	Group      string            `json:"group,omitempty"`
	Member     string            `json:"member,omitempty"`
	Generation int32             `json:"generation,omitempty"`
	Offsets    []PartitionOffset `json:"offsets,omitempty"`

	// Transaction counts an incarnation's transactions from 1. It is 0 outside one.
	Transaction int64 `json:"transaction,omitempty"`
	// Abort says that an OpEnd asks to abort, and BumpsEpoch that it follows KIP-890, where each end fences the last.
	Abort      bool `json:"abort,omitempty"`
	BumpsEpoch bool `json:"bumps_epoch,omitempty"`
	// Producer is the id and epoch that the invoke of an OpEnd carried.
	Producer *Producer `json:"producer,omitempty"`
	// ReadCommitted says that a poll or a final read was made with isolation.level=read_committed.
	ReadCommitted bool `json:"read_committed,omitempty"`

	Exchange *Exchange    `json:"exchange,omitempty"`
	Fault    *FaultRecord `json:"fault,omitempty"`
	Event    event.Event  `json:"-"`
}

// Record is a record as it was sent or read.
type Record struct {
	Offset int64 `json:"offset,omitempty"`
	// ID is unique to one send in the whole history.
	ID  string `json:"id"`
	Key string `json:"key,omitempty"`
	// Sum is a checksum of the value.
	Sum uint32 `json:"sum,omitempty"`
	// Size, in an invoke, is the bytes of the key, the value and the headers. Tombstone says that the value is null.
	Size      int32 `json:"size,omitempty"`
	Tombstone bool  `json:"tombstone,omitempty"`
	// Source, in the invoke of a pipeline's send, is the ID of the record that this one was made from.
	Source string `json:"source,omitempty"`
}

// Recorder takes entries as they happen, and sets their Time.
type Recorder func(Entry)
