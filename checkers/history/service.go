package history

import "time"

// What a run records of a user's service. The lab cannot see the service's polls or its work, so it judges by what
// came out, and explains by what crossed the wire.
const (
	// Exchanged is a request of an instance, at the time that it ended. One that names several partitions has an
	// entry for each. Node is the broker. Reason is empty for a success, and else the error or Unanswered.
	//
	//	Produce        Records, each with its Offset if it was acknowledged. Producer, if it is idempotent
	//	Fetch          the offsets from Offset up to the exchange's End were in the answer
	//	ListOffsets    Offset is the latest, which it had asked for
	//	OffsetCommit   Offsets. So too TxnOffsetCommit, with its Producer
	//	EndTxn         Producer and Abort
	//	SyncGroup      Offsets names the partitions that it was given. So too ConsumerGroupHeartbeat
	//
	// Other requests have an entry only if they failed.
	Exchanged Type = "exchange"
	// Output is what the service made: the Records of a partition that it writes, read with or without ReadCommitted,
	// or else those that an instance printed or that the results listed. A record's Source is the input whose id it has.
	Output Type = "output"
	// Settled says that the lab has stopped waiting for the service, and has read its outputs. Reason says why, and
	// Offsets is what its group had committed.
	Settled Type = "settled"
)

// Unanswered is the Reason of an exchange that got no answer.
const Unanswered = "no answer"

// Exchange is what an Exchanged entry has of its own.
type Exchange struct {
	API string `json:"api"`
	// Took is how long before the entry the request was sent.
	Took time.Duration `json:"took_ns"`
	// Retriable says that clients try again after its error.
	Retriable bool  `json:"retriable,omitempty"`
	End       int64 `json:"end,omitempty"`
	// These are a Produce's. Acks is -1 for all.
	Acks          int16 `json:"acks,omitempty"`
	Sequence      int32 `json:"sequence,omitempty"`
	Transactional bool  `json:"transactional,omitempty"`
}

// The guarantees of a service or a pipeline.
const (
	AtLeastOnce = "at-least-once"
	ExactlyOnce = "exactly-once"
	AtMostOnce  = "at-most-once"
)

// Service is the user's service of a run.
type Service struct {
	Name      string `json:"name"`
	Instances int    `json:"instances"`
	// Reads is empty for a service that only produces.
	Reads     string `json:"reads,omitempty"`
	Writes    string `json:"writes,omitempty"`
	Group     string `json:"group,omitempty"`
	Guarantee string `json:"guarantee"`
	// DoneBy is where an input's id must show: InTopic, InResults or InStdout.
	DoneBy string `json:"done_by,omitempty"`
}

// Where a service shows that it has done an input.
const (
	InTopic   = "topic"
	InResults = "results"
	InStdout  = "stdout"
)

// FeederName is the lab's producer of a service's inputs.
const FeederName = "feeder"

// Sent is when the request of an Exchanged entry was sent.
func (l *Line) Sent() time.Duration { return l.Time - l.Exchange.Took }
