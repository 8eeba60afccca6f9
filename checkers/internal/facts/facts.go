// Package facts indexes what clients saw. It judges nothing.
//
// A history is in order of time, and nearly every check asks by place: what was reported at offset 7 of orders/0?
// So the index pairs each invoke with its completion, and files every acknowledgement, poll and final read as an
// [Observation] under its partition and offset. In a sound run all observations of one offset are of one record. A
// group's requests are filed by member and by partition, and a transaction's under the transaction. What the cluster
// did, as against what clients saw of it, is in the run's [fold.Account].
package facts

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/placement"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// Run is an indexed history. It points into the history, which must not change.
type Run struct {
	Header history.Header
	// Account is what the cluster did.
	Account *fold.Account
	// Sends are in order of their invokes.
	Sends []*Send
	// Partitions are in order of topic and number.
	Partitions []*Partition
	// Groups are in order of appearance.
	Groups []*Group
	// Transactions are in order of their first operations.
	Transactions []*Transaction
	// Consumption holds the polls, seeks, assignments and revocations in order.
	Consumption []*history.Line
	// Service is nil if the run has none.
	Service *Service
	// Drains are those that reached the end, and Stalls those that failed.
	Drains, Stalls []*history.Line
	// End is the time of the last entry that a client made. No later fault or event can explain what clients saw.
	End time.Duration
	// Flaw describes the first entry that does not fit with the others, if there is one.
	Flaw string

	partitions map[event.TopicPartition]*Partition
	// topicEnds holds End for each topic, and sharedEnd for the entries of groups and transactions, which can concern any.
	topicEnds map[string]time.Duration
	sharedEnd time.Duration
	cluster   settings.Values
	topics    map[string]Topic
	clients   map[string]*Client
	groups    map[string]*Group
	// sends holds the send of each record, by its Number.
	sends []*Send
	// unplaced holds each topic's sends whose partition their client never told.
	unplaced map[string][]*Send
}

// Send is the sending of one record.
type Send struct {
	Client *Client
	Invoke *history.Line
	// Done is the completion. It is nil if the client died first.
	Done *history.Line
	// Order is the send's place in Run.Sends.
	Order int
	// FinalOffset is the lowest offset at which a final read holds the record, or -1.
	FinalOffset int64
	// HighestOffset is the highest at which anyone reported it, or -1.
	HighestOffset int64
	// Producer is shared by the sends of one life of a client.
	Producer *history.Life
	// Transaction is nil outside one.
	Transaction *Transaction
	// Sent is the time of the invoke.
	Sent time.Duration

	completedIn *Partition
	// These repeat what the completion says. The checks ask often, and a long history's entries fit in no cache.
	acked, failed bool
	// readCommitted says that a read_committed reader was given the record.
	readCommitted bool
	// DirtyRead is the first entry that gave it to one while its transaction was open or had aborted, or nil.
	DirtyRead *history.Line
}

// Record is the record as it was sent.
func (s *Send) Record() *history.Content { return s.Invoke.Records[0].Content }

// Outcome is OK, Fail or Unknown.
func (s *Send) Outcome() history.Type {
	switch {
	case s.acked:
		return history.OK
	case s.failed:
		return history.Fail
	}
	return history.Unknown
}

// MayHaveRetried reports whether the record may have reached a socket more than once.
func (s *Send) MayHaveRetried() bool {
	if s.Done == nil || s.Done.Attempts == 0 {
		return s.Client.Retries
	}
	return s.Done.Attempts > 1
}

// Ended is when the client last had the record in hand. If the client died first, it is the time given.
func (s *Send) Ended(otherwise time.Duration) time.Duration {
	if s.Done == nil {
		return otherwise
	}
	return s.Done.Time
}

// SharesBatch reports whether two records were acknowledged as one batch. A producer that replaces a fenced one counts
// its batches afresh, but no batch spans transactions.
func (s *Send) SharesBatch(other *Send) bool {
	return s.acked && other.acked && s.Done.Batch() != 0 && s.Done.Batch() == other.Done.Batch() && s.Producer == other.Producer && s.Transaction == other.Transaction
}

// SendsTo lists the sends that can have been written to a partition, in order of their invokes.
func (r *Run) SendsTo(p *Partition) []*Send {
	sends := slices.DeleteFunc(slices.Concat(p.Sends, r.unplaced[p.Topic]), func(s *Send) bool { return s.failed })
	slices.SortFunc(sends, func(a, b *Send) int { return a.Order - b.Order })
	return sends
}

// TargetsOf lists the partitions that a send can have gone to.
func (r *Run) TargetsOf(s *Send) []*Partition {
	if s.completedIn != nil {
		return []*Partition{s.completedIn}
	}
	return r.PartitionsOf(s.Invoke.Topic)
}

// PartitionsOf is the part of Partitions that is a topic's.
func (r *Run) PartitionsOf(topic string) []*Partition {
	first := sort.Search(len(r.Partitions), func(i int) bool { return r.Partitions[i].Topic >= topic })
	return r.Partitions[first:sort.Search(len(r.Partitions), func(i int) bool { return r.Partitions[i].Topic > topic })]
}

// Observation is a report that a record stands at an offset: an acknowledgement, a poll or the final read.
type Observation struct {
	Offset int64
	Record *history.Content
	// Send is nil if nobody sent the record.
	Send  *Send
	Entry *history.Line
}

// PrecedesSend reports whether an observation came before its record was sent.
func (s Observation) PrecedesSend() bool { return s.Entry.Time < s.Send.Sent }

// IsAck reports whether the observation is a producer's.
func (s Observation) IsAck() bool { return s.Entry.Op == history.OpSend }

// IsFinal reports whether the observation is the final read's.
func (s Observation) IsFinal() bool { return s.Entry.Type == history.FinalRead }

// Read is a request for the latest offset that got an answer.
type Read struct {
	Invoke, Done *history.Line
}

// Partition is what clients saw of one partition.
type Partition struct {
	event.TopicPartition
	// Sends are those whose completion names this partition, in order of completion.
	Sends []*Send
	// Observations are in order of offset, and then of time.
	Observations []Observation
	// Reads are in order of completion.
	Reads []Read
	// Final is the last final read, or nil. Log is its records in order of offset.
	Final *history.Line
	Log   []Observation
	// Transactional says that a transaction wrote to the topic, so that markers and aborted records take offsets.
	Transactional bool
}

// Start is the first offset of the final log. It is 0 without a final read.
func (p *Partition) Start() int64 {
	if p.Final == nil {
		return 0
	}
	return p.Final.Offset
}

// At is the final log's record at an offset.
func (p *Partition) At(offset int64) (Observation, bool) {
	if at := Between(p.Log, offset, offset+1); len(at) > 0 {
		return at[0], true
	}
	return Observation{}, false
}

// IsContested reports whether two records were reported at an offset.
func (p *Partition) IsContested(offset int64) bool { return Differ(p.Observed(offset)) }

// Between is the part of some ordered observations whose offsets lie in [from, to).
func Between(observations []Observation, from, to int64) []Observation {
	compare := func(s Observation, offset int64) int { return cmp.Compare(s.Offset, offset) }
	first, _ := slices.BinarySearchFunc(observations, from, compare)
	count, _ := slices.BinarySearchFunc(observations[first:], to, compare)
	return observations[first : first+count]
}

// Differ reports whether observations are of more than one record.
func Differ(observations []Observation) bool {
	for i := 1; i < len(observations); i++ {
		if first, r := observations[0].Record, observations[i].Record; r != first && r.Number != first.Number {
			return true
		}
	}
	return false
}

// ByOffset yields the runs of ordered observations that share an offset.
func ByOffset(observations []Observation) iter.Seq[[]Observation] {
	return func(yield func([]Observation) bool) {
		for rest := observations; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].Offset == rest[0].Offset {
				n++
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// Partition is the named partition, or nil if no client mentioned it.
func (r *Run) Partition(topic string, number int32) *Partition {
	return r.partitions[event.TopicPartition{Topic: topic, Partition: number}]
}

// EndOf is the time of the last entry of a client that can concern a topic. The internal topics concern every
// transaction and every group, and so whatever topics those use.
func (r *Run) EndOf(topic string) time.Duration {
	if topic == placement.OffsetsTopic || topic == placement.TransactionsTopic {
		topic = ""
	}
	return max(r.topicEnds[topic], r.sharedEnd)
}

// Group is the named group, or nil if no client mentioned it.
func (r *Run) Group(name string) *Group { return r.groups[name] }

// SendOf is the send of a record, or nil if nobody sent it.
func (r *Run) SendOf(record *history.Content) *Send {
	if int(record.Number) >= len(r.sends) {
		return nil
	}
	return r.sends[record.Number]
}

// Ack is the observation that the send's acknowledgement makes.
func (s *Send) Ack() Observation {
	return Observation{Offset: s.Done.Offset, Record: s.Record(), Send: s, Entry: s.Done}
}

// Observed is the observations of one offset, in order of time.
func (p *Partition) Observed(offset int64) []Observation {
	return Between(p.Observations, offset, offset+1)
}

// GroupOf is the name of the group that an entry concerns. It is empty if there is none.
func (r *Run) GroupOf(e *history.Line) string { return r.Account.GroupOf(e) }

// Extent is where and when some instances happened in one partition. It has no topic if they concern none.
type Extent struct {
	event.TopicPartition
	Count int
	// FirstOffset and LastOffset are -1 if they concern no offset.
	FirstOffset, LastOffset int64
	From, To                time.Duration
}

// Widen adds other instances in the same partition.
func (e *Extent) Widen(by Extent) {
	e.Count += by.Count
	e.From, e.To = min(e.From, by.From), max(e.To, by.To)
	e.LastOffset = max(e.LastOffset, by.LastOffset)
	if e.FirstOffset < 0 || (by.FirstOffset >= 0 && by.FirstOffset < e.FirstOffset) {
		e.FirstOffset = by.FirstOffset
	}
}
