package observe

import (
	"time"

	"github.com/brokerlab/brokerlab/internal/labtag"
)

// Unknown stands for an offset, a lag, a size or a broker that is not known, or does not exist.
const Unknown = -1

// State is the cluster as one poll saw it. It is shared, so nobody may change it. No list in it is nil, and
// brokers, topics and groups are sorted.
type State struct {
	// Time is when the poll ended.
	Time      time.Time `json:"time"`
	ClusterID string    `json:"cluster_id"`
	// Informant is the broker that gave the metadata, or Unknown.
	Informant int32 `json:"informant"`
	// Stale means that no broker gave metadata, so leaders and replicas are the last ones known.
	Stale    bool      `json:"stale"`
	Brokers  []Broker  `json:"brokers"`
	Topics   []Topic   `json:"topics"`
	Groups   []Group   `json:"groups"`
	Problems []Problem `json:"problems"`

	// routes has the address at which each broker answered.
	routes map[int32]string
}

// Problem is something that could not be asked, and why.
type Problem struct {
	// Broker is Unknown if no one broker is at fault.
	Broker int32  `json:"broker"`
	What   string `json:"what"`
	Error  string `json:"error"`
}

// Broker is a registered broker, fenced or not.
type Broker struct {
	ID   int32  `json:"id"`
	Addr string `json:"addr"`
	Rack string `json:"rack,omitempty"`
	// Fenced is the controller's view, and Reachable the observer's: the broker answered its latest questions.
	Fenced    bool `json:"fenced"`
	Reachable bool `json:"reachable"`
	// Leaders and Replicas count partitions.
	Leaders  int `json:"leaders"`
	Replicas int `json:"replicas"`
	// Bytes is the last known size of all its logs, or Unknown.
	Bytes int64 `json:"bytes"`
}

// Topic has its partitions in order.
type Topic struct {
	Name       string      `json:"name"`
	ID         string      `json:"id"`
	Internal   bool        `json:"internal"`
	Partitions []Partition `json:"partitions"`
	// UUID is ID as the protocol takes it.
	UUID [16]byte `json:"-"`
	// Traffic adds up what its brokers have counted, across their restarts.
	Traffic labtag.Traffic `json:"-"`
}

// Partition is where a partition lives and what its log holds.
type Partition struct {
	Partition int32 `json:"partition"`
	// Leader is Unknown if there is none.
	Leader   int32   `json:"leader"`
	Epoch    int32   `json:"epoch"`
	Replicas []int32 `json:"replicas"`
	ISR      []int32 `json:"isr"`
	// MinISR is how many replicas must be in sync for a write with acks=all, or Unknown.
	MinISR int `json:"min_isr"`
	// Adding and Removing are the replicas that a reassignment is moving.
	Adding   []int32 `json:"adding"`
	Removing []int32 `json:"removing"`
	// Start is the log's first offset and End its high watermark. Both are Unknown until a leader has answered.
	Start int64 `json:"start"`
	End   int64 `json:"end"`
	// Bytes is the size of the leader's log, or Unknown.
	Bytes int64 `json:"bytes"`
	// Stale means that no leader answered this time, so Start, End and Bytes are the last ones known.
	Stale bool `json:"stale"`

	// counted is the offset up to which throughput has been counted, or Unknown.
	counted int64
}

// Group is a consumer group, or any other group of the classic protocol.
type Group struct {
	Name string `json:"name"`
	// Protocol is "classic" or "consumer".
	Protocol string `json:"protocol"`
	// State is Kafka's word, such as "Stable", "Empty", "PreparingRebalance" or "Reconciling".
	State       string   `json:"state"`
	Assignor    string   `json:"assignor"`
	Coordinator int32    `json:"coordinator"`
	Members     []Member `json:"members"`
	// Offsets has each partition that is assigned to a member or has a committed offset.
	Offsets []Offset `json:"offsets"`
	// Lag adds up the lags that are known. It is Unknown if none is.
	Lag int64 `json:"lag"`
	// Stale means that no coordinator answered this time, so members and commits are the last ones known.
	Stale bool `json:"stale"`
}

// Member is one client in a group.
type Member struct {
	ID         string `json:"id"`
	ClientID   string `json:"client_id"`
	InstanceID string `json:"instance_id,omitempty"`
	Host       string `json:"host"`
	// Partitions is its assignment, by topic.
	Partitions map[string][]int32 `json:"partitions"`
}

// Offset is a group's place in a partition.
type Offset struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	// Member is the id of the member that has the partition, if any.
	Member string `json:"member,omitempty"`
	// Committed is Unknown before the first commit. Lag then counts from the log's start. It is Unknown if End is.
	Committed int64 `json:"committed"`
	End       int64 `json:"end"`
	Lag       int64 `json:"lag"`
	// Stale means that Committed or End is only the last one known.
	Stale bool `json:"stale"`
}

// Throughput is the recent past, oldest first. Internal topics are left out.
type Throughput struct {
	// Samples are the whole cluster's, or one topic's if one was asked for.
	Samples []Sample `json:"samples"`
	// Topics has each topic's latest sample.
	Topics map[string]Sample `json:"topics"`
}

// Sample holds rates a second, none of them negative.
type Sample struct {
	Time time.Time `json:"time"`
	// RecordsIn is how fast high watermarks rose, and RecordsCommitted how fast the groups' offsets did.
	RecordsIn        float64 `json:"records_in"`
	RecordsCommitted float64 `json:"records_committed"`
	// BytesIn and BytesOut are clients' record batches. Without counters from the brokers they are nil.
	BytesIn  *float64 `json:"bytes_in"`
	BytesOut *float64 `json:"bytes_out"`
	// Lag adds up all groups.
	Lag int64 `json:"lag"`
	// Partial means that some leader or coordinator did not answer, so the rates may be too low.
	Partial bool `json:"partial"`
}
