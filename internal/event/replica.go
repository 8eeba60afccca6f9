package event

import "fmt"

// BecameLeader says that a broker began to act as a partition's leader, or went on in a new epoch.
type BecameLeader struct {
	TopicPartition
	Broker int32 `json:"broker"`
	Epoch  int32 `json:"epoch"`
	// EndOffset is the end of its log at that moment.
	EndOffset int64 `json:"end_offset"`
	// LastEpoch is the leader epoch of the offset before that, if the log knows it. The two tell which log it has.
	LastEpoch *int32 `json:"last_epoch,omitempty"`
}

func (BecameLeader) Kind() string { return "became-leader" }
func (e BecameLeader) String() string {
	return fmt.Sprintf("broker %d leads %s in epoch %d from offset %d", e.Broker, e.Name(), e.Epoch, e.EndOffset)
}

// BecameFollower says that a broker learnt of an epoch in which it does not lead a partition.
type BecameFollower struct {
	TopicPartition
	Broker int32 `json:"broker"`
	Leader int32 `json:"leader"`
	Epoch  int32 `json:"epoch"`
}

func (BecameFollower) Kind() string { return "became-follower" }
func (e BecameFollower) String() string {
	if e.Leader == NoLeader {
		return fmt.Sprintf("broker %d knows of no leader for %s in epoch %d", e.Broker, e.Name(), e.Epoch)
	}
	return fmt.Sprintf("broker %d follows broker %d for %s in epoch %d", e.Broker, e.Leader, e.Name(), e.Epoch)
}

// ISRProposed says that a leader asked the controller to change a partition's ISR.
type ISRProposed struct {
	TopicPartition
	Broker int32   `json:"broker"`
	ISR    []int32 `json:"isr"`
	// PartitionEpoch is that of the state which the leader asked to have replaced.
	PartitionEpoch int32 `json:"partition_epoch"`
}

func (ISRProposed) Kind() string { return "isr-proposed" }
func (e ISRProposed) String() string {
	return fmt.Sprintf("broker %d proposed ISR %v for %s", e.Broker, e.ISR, e.Name())
}

// ISRRefused says that a leader was told that its proposal had no effect, and went back to the ISR that it had.
type ISRRefused ISRProposed

func (ISRRefused) Kind() string { return "isr-refused" }
func (e ISRRefused) String() string {
	return fmt.Sprintf("broker %d was refused ISR %v for %s", e.Broker, e.ISR, e.Name())
}

// LogTruncated says that a follower dropped the offsets from To up to, but not including, From.
type LogTruncated struct {
	TopicPartition
	Broker int32 `json:"broker"`
	From   int64 `json:"from"`
	To     int64 `json:"to"`
}

func (LogTruncated) Kind() string { return "log-truncated" }
func (e LogTruncated) String() string {
	return fmt.Sprintf("broker %d truncated %s from offset %d to %d", e.Broker, e.Name(), e.From, e.To)
}

// LogRecovered says that a broker checked a log after an unclean shutdown.
type LogRecovered struct {
	TopicPartition
	Broker    int32 `json:"broker"`
	EndOffset int64 `json:"end_offset"`
	// DroppedBytes is the torn or damaged tail that it cut off.
	DroppedBytes int64 `json:"dropped_bytes,omitempty"`
	// Repaired means that the log was not whole as it lay, even if no bytes were left to drop. It is for the node's own log only.
	Repaired bool `json:"-"`
}

func (LogRecovered) Kind() string { return "log-recovered" }
func (e LogRecovered) String() string {
	text := fmt.Sprintf("broker %d recovered %s up to offset %d", e.Broker, e.Name(), e.EndOffset)
	if e.DroppedBytes > 0 {
		text += fmt.Sprintf(", dropping %d damaged bytes", e.DroppedBytes)
	}
	return text
}

// LogSyncing says that a broker began the sync that makes Offset a log's recovery point.
type LogSyncing struct {
	TopicPartition
	Broker int32 `json:"broker"`
	Offset int64 `json:"offset"`
}

func (LogSyncing) Kind() string { return "log-syncing" }
func (e LogSyncing) String() string {
	return fmt.Sprintf("broker %d is syncing %s up to offset %d", e.Broker, e.Name(), e.Offset)
}

// The reasons for which a log's start moves.
const (
	StartByRetentionTime = "retention.ms"
	StartByRetentionSize = "retention.bytes"
	StartByDeleteRecords = "delete-records"
	// StartByLeader is a follower that takes over its leader's start.
	StartByLeader = "leader"
	// StartByCheckpoint is a log that came back from a crash shorter than its saved start.
	StartByCheckpoint = "checkpoint"
)

// LogStartMoved says that a replica gave up the offsets from From up to, but not including, To.
type LogStartMoved struct {
	TopicPartition
	Broker int32  `json:"broker"`
	From   int64  `json:"from"`
	To     int64  `json:"to"`
	Reason string `json:"reason"`
	// Emptied says that its log ended below To, so that it began anew and forgot every producer.
	Emptied bool `json:"emptied,omitempty"`
}

func (LogStartMoved) Kind() string { return "log-start-moved" }
func (e LogStartMoved) String() string {
	cause := "to obey " + e.Reason
	switch e.Reason {
	case StartByDeleteRecords:
		cause = "at a client's request"
	case StartByLeader:
		cause = "as its leader did"
	case StartByCheckpoint:
		cause = "where it had begun before a crash"
	}
	return fmt.Sprintf("broker %d moved the start of %s from offset %d to %d, %s", e.Broker, e.Name(), e.From, e.To, cause)
}
