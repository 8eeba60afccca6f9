// Package facts indexes a history: it pairs invokes with their completions, and sorts what clients saw by
// partition and offset. It judges nothing.
package facts

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// PollLag is how long after a change a poll is taken to have shown it, where no leader epoch gives the order.
const PollLag = 2 * time.Second

// Run is an indexed history. It points into the history, which must not change.
type Run struct {
	Header history.Header
	// Sends are in order of their invokes.
	Sends []*Send
	// Partitions are in order of topic and number.
	Partitions []*Partition
	// Groups are in order of appearance.
	Groups []*Group
	// Transactions are in order of their first operations.
	Transactions []*Transaction
	// Consumption holds the polls, seeks, assignments and revocations in order.
	Consumption []*history.Entry
	// Stalls are the drains that failed.
	Stalls []*history.Entry
	Faults []*history.Entry
	Events []*history.Entry
	// End is the time of the last entry.
	End time.Duration
	// Flaw describes the first entry that does not fit with the others, if there is one.
	Flaw string

	partitions map[event.TopicPartition]*Partition
	cluster    settings.Values
	topics     map[string]Topic
	clients    map[string]*Client
	groups     map[string]*Group
	sends      map[string]*Send
}

// Send is the sending of one record.
type Send struct {
	Client *Client
	Invoke *history.Entry
	// Done is the completion. It is nil if the client died first.
	Done *history.Entry
	// Order is the send's place in Run.Sends.
	Order int
	// FinalOffset is the lowest offset at which a final read holds the record, or -1.
	FinalOffset int64
	// Producer is shared by the sends of one life of a client.
	Producer *Process
	// Transaction is nil outside one.
	Transaction *Transaction
	// Sent is the time of the invoke.
	Sent time.Duration

	// These repeat what the entries say. The checks ask often, and a long history's entries fit in no cache.
	record        history.Record
	acked, failed bool
	completedIn   *Partition
	// readCommitted says that a read_committed reader was given the record.
	readCommitted bool
}

// Record is the record as it was sent.
func (s *Send) Record() *history.Record { return &s.record }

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

// Process is one life of a client.
type Process struct {
	Client      string
	Incarnation int
}

// ProcessOf is the life of the client that made an entry.
func ProcessOf(e *history.Entry) Process { return Process{e.Client, e.Incarnation} }

// Sighting is a report that a record stands at an offset: an acknowledgement, a poll or the final read.
type Sighting struct {
	Offset int64
	Record *history.Record
	// Send is nil if nobody sent the record.
	Send  *Send
	Entry *history.Entry

	// time is the entry's, in a sighting of the index. Reading it here spares a visit to the entry.
	time time.Duration
}

// PrecedesSend reports whether a sighting of the index came before its record was sent.
func (s Sighting) PrecedesSend() bool { return s.time < s.Send.Sent }

// IsAck reports whether the sighting is a producer's.
func (s Sighting) IsAck() bool { return s.Entry.Op == history.OpSend }

// IsFinal reports whether the sighting is the final read's.
func (s Sighting) IsFinal() bool { return s.Entry.Type == history.FinalRead }

// Read is a request for the latest offset that got an answer.
type Read struct {
	Invoke, Done *history.Entry
}

// Partition is what clients saw of one partition.
type Partition struct {
	event.TopicPartition
	// Sends are those whose completion names this partition, in order of completion.
	Sends []*Send
	// Sightings are in order of offset, and then of time.
	Sightings []Sighting
	// Reads are in order of completion.
	Reads []Read
	// Final is the last final read, or nil. Log is its records in order of offset.
	Final *history.Entry
	Log   []Sighting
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
func (p *Partition) At(offset int64) (Sighting, bool) {
	if at := Between(p.Log, offset, offset+1); len(at) > 0 {
		return at[0], true
	}
	return Sighting{}, false
}

// IsContested reports whether two records were reported at an offset.
func (p *Partition) IsContested(offset int64) bool {
	return Differ(Between(p.Sightings, offset, offset+1))
}

// Between is the part of some ordered sightings whose offsets lie in [from, to).
func Between(sightings []Sighting, from, to int64) []Sighting {
	compare := func(s Sighting, offset int64) int { return cmp.Compare(s.Offset, offset) }
	first, _ := slices.BinarySearchFunc(sightings, from, compare)
	count, _ := slices.BinarySearchFunc(sightings[first:], to, compare)
	return sightings[first : first+count]
}

// Differ reports whether sightings are of more than one record.
func Differ(sightings []Sighting) bool {
	for i := 1; i < len(sightings); i++ {
		// One send has one id, and comparing sends spares a visit to the records, which lie all over the history.
		first, s := &sightings[0], &sightings[i]
		if (s.Send == nil || s.Send != first.Send) && s.Record.ID != first.Record.ID {
			return true
		}
	}
	return false
}

// ByOffset yields the runs of ordered sightings that share an offset.
func ByOffset(sightings []Sighting) iter.Seq[[]Sighting] {
	return func(yield func([]Sighting) bool) {
		for rest := sightings; len(rest) > 0; {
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

// Group is the named group, or nil if no client mentioned it.
func (r *Run) Group(name string) *Group { return r.groups[name] }

// SendOf is the send of a record, or nil if nobody sent it.
func (r *Run) SendOf(id string) *Send { return r.sends[id] }

// Seconds writes a time on the history's clock for an explanation.
func Seconds(t time.Duration) string { return strconv.FormatFloat(t.Seconds(), 'f', 3, 64) + " s" }
