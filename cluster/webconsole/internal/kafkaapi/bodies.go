// Package kafkaapi serves the routes that go through Kafka's protocol: a cluster's state, its records and an operator's actions.
package kafkaapi

import (
	"encoding/json"
	"time"
)

// Page answers GET /api/topics/{topic}/records.
type Page struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	// Start is the log's first offset and End its high watermark.
	Start int64 `json:"start"`
	End   int64 `json:"end"`
	// Records are in the log's order. Transaction markers are left out.
	Records []Record `json:"records"`
	// Next is the offset at which the following page begins. It equals End on the last page.
	Next int64 `json:"next"`
}

// Record is one record of a Page. A null key or value is nil.
type Record struct {
	Offset  int64     `json:"offset"`
	Time    time.Time `json:"time"`
	Key     *Data     `json:"key"`
	Value   *Data     `json:"value"`
	Headers []Header  `json:"headers"`
	// HeaderCount is more than len(Headers) if some were left out.
	HeaderCount int `json:"header_count"`
	// Transactional records are shown whether or not their transaction committed.
	Transactional bool `json:"transactional"`
}

// Header is one header of a Record. A null value is nil.
type Header struct {
	Key   Data  `json:"key"`
	Value *Data `json:"value"`
}

// Data shows bytes.
type Data struct {
	// Encoding is "text" for valid UTF-8, and otherwise "base64".
	Encoding string `json:"encoding"`
	Text     string `json:"text"`
	// Size counts all the bytes, and Cut means that Text shows only the first of them.
	Size int  `json:"size"`
	Cut  bool `json:"cut"`
}

// NewTopic is the body of POST /api/topics. A number that is left out takes the cluster's default.
type NewTopic struct {
	Name              string            `json:"name"`
	Partitions        *int32            `json:"partitions"`
	ReplicationFactor *int16            `json:"replication_factor"`
	Config            map[string]string `json:"config"`
}

// Growth is the body of POST /api/topics/{topic}/partitions.
type Growth struct {
	// Count is the new total.
	Count int32 `json:"count"`
}

// Election is the body of POST /api/elections. With no Topic it covers every topic.
type Election struct {
	Topic string `json:"topic"`
}

// PlanRequest is the body of POST /api/reassignments/plan.
type PlanRequest struct {
	Topics  []string `json:"topics"`
	Brokers []int32  `json:"brokers"`
}

// Plan answers a PlanRequest with two of Kafka's reassignment files:
// {"version":1,"partitions":[{"topic":"a","partition":0,"replicas":[1,2],"log_dirs":["any","any"]}]}.
type Plan struct {
	Current  json.RawMessage `json:"current"`
	Proposed json.RawMessage `json:"proposed"`
}

// Reassignment is the body of POST /api/reassignments.
type Reassignment struct {
	// Plan is a reassignment file, such as a Plan's Proposed.
	Plan json.RawMessage `json:"plan"`
}

// Done answers every action that the cluster carried out.
type Done struct {
	// Text says what was done, as the timeline does.
	Text string `json:"text"`
}
