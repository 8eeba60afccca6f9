package permit

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/net/batch"
)

var (
	byRetention = declare("retention", "run: retention", cureBy(
		"a higher retention.ms or retention.bytes would have kept the records until they were read",
		topic("retention.ms", "-1"), topic("retention.bytes", "-1")))
	byDeleteRecords = declare("delete-records", "UnifiedLog", nil)
)

// Removal decides whether retention, a DeleteRecords or compaction may have taken a record out of the final log. The
// log's start is not taken on the broker's word. Doubt is a sentence, if the history lacks what would settle it.
func (p *Partition) Removal(s *facts.Send) (may bool, doubt string) {
	offset, start := s.Done.Offset, p.seen.Start()
	if offset < 0 && start > 0 && p.precedesFinalLog(s) {
		offset = start - 1
	}
	var granted Grant
	if 0 <= offset && offset < start {
		granted = p.startMayPass(offset, s, p.startPassedAt(offset, s.Sent))
	}
	if (!granted.Granted() || granted.Doubt != "") && p.compactedAway(s) {
		return true, ""
	}
	return granted.Granted(), granted.Doubt
}

// precedesFinalLog reports whether the final log holds no earlier record of the same producer.
func (p *Partition) precedesFinalLog(s *facts.Send) bool {
	if p.firstKept == nil {
		p.firstKept = map[*history.Life]int{}
		for _, record := range slices.Backward(p.seen.Log) {
			if record.Send != nil {
				p.firstKept[record.Send.Producer] = record.Send.Order
			}
		}
	}
	first, kept := p.firstKept[s.Producer]
	return !kept || s.Order < first
}

// startPassedAt is when the broker that served the final read gave up an offset, or else the time of that read.
func (p *Partition) startPassedAt(offset int64, sent time.Duration) time.Duration {
	if p.lastMoves == nil {
		p.lastMoves = []fold.StartMove{}
		for _, move := range p.StartMoves {
			if p.seen.Final.Node.Is(move.Broker) && move.At <= p.seen.Final.Time {
				p.lastMoves = append(p.lastMoves[:movesUpTo(p.lastMoves, move.From)], move)
			}
		}
	}
	if i := movesUpTo(p.lastMoves, offset); i < len(p.lastMoves) && p.lastMoves[i].At >= sent {
		return p.lastMoves[i].At
	}
	return p.seen.Final.Time
}

// movesUpTo counts the rising moves that do not pass an offset.
func movesUpTo(moves []fold.StartMove, offset int64) int {
	return sort.Search(len(moves), func(i int) bool { return moves[i].To > offset })
}

// startMayPass decides whether the log's start may have passed an offset by a time, given the record that stood there.
func (p *Partition) startMayPass(offset int64, s *facts.Send, at time.Duration) Grant {
	at = min(at, p.end)
	for _, f := range p.rules.account.Fired(fault.DeleteRecords) {
		if f.Topic == p.name.Topic && f.Partition == p.name.Partition && f.From <= at && offset < f.Before {
			return Grant{Permit: byDeleteRecords, Where: p.name}
		}
	}
	granted := Grant{Permit: byRetention, Where: p.name}
	if p.age(s, at, p.topic.StampsAppendTime) >= p.topic.Retention {
		return p.doubtUnless(len(p.Changes) > 0 || at-s.Sent+p.Evidence.clockSkew() >= p.topic.Retention, granted, "a clock that jumped was a replica's")
	}
	if p.topic.RetentionBytes == facts.Unlimited {
		return Grant{}
	}
	if p.sized == nil {
		p.sized = p.measure()
	}
	switch granted.Doubt = p.sized.doubt; {
	case granted.Doubt != "", offset < p.sized.highestStart:
		return granted
	}
	return Grant{}
}

// age is the most that a replica can have taken a record's age to be at a time. A clock that is behind makes a record
// older if it dates it, which a broker's does only in some cases.
func (p *Partition) age(s *facts.Send, at time.Duration, datedByBroker bool) time.Duration {
	at = min(at, p.end)
	age := at - s.Sent + p.Evidence.clockSkew()
	for _, f := range p.rules.account.Fired(fault.ClockJump) {
		onReplica := slices.ContainsFunc(f.Brokers(), func(id int32) bool { return p.mayHaveHeld(id, at) })
		if f.Overlaps(s.Sent, at) && (onReplica && (f.By > 0 || datedByBroker) || f.By < 0 && slices.Contains(f.Nodes, s.Client.Name)) {
			age += min(f.By.Abs(), facts.Unlimited-age-1)
		}
	}
	return age
}

// mayHaveHeld reports whether a broker can have been a replica by a time.
func (p *Partition) mayHaveHeld(id int32, by time.Duration) bool {
	// One that was removed goes on until it hears of that, so any earlier state counts.
	known := p.Changes.By(min(by, fold.Never-fold.PollLag) + p.rules.account.Lag)
	return len(known) == 0 || slices.ContainsFunc(known, func(c fold.Change) bool { return slices.Contains(c.Replicas, id) })
}

// sizing is how far retention.bytes lets a log's start move, or else why that is not known.
type sizing struct {
	highestStart int64
	doubt        string
}

// The most that the parts of a batch take, beside its header and its records' own bytes.
const (
	recordFieldBytes = 9
	codecFrameBytes  = 64
	markerBytes      = batch.HeaderBytes + 17
)

// measure finds the highest offset from which the log can have held retention.bytes, since retention never leaves
// less. It counts each record as high as it can have stood, in each copy that it can have had, uncompressed.
func (p *Partition) measure() *sizing {
	bytesAt, last := map[int64]int64{}, map[*history.Life]*facts.Send{}
	for _, s := range p.rules.run.SendsTo(p.seen) {
		size, offset, previous := int64(s.Record().Size), s.HighestOffset, last[s.Producer]
		if size == 0 {
			return &sizing{doubt: fmt.Sprintf("The history has no sizes of records, so it cannot show whether retention.bytes let the start of %s move.", p.name.Name())}
		}
		if offset < 0 && s.Outcome() == history.OK && p.precedesFinalLog(s) {
			continue
		}
		size += recordFieldBytes + 3*int64(kbin.VarlongLen(size+recordFieldBytes))
		if last[s.Producer] = s; previous == nil || previous.HighestOffset+1 != offset || !s.SharesBatch(previous) || offset == p.seen.Start() {
			if size += batch.HeaderBytes; s.Client.Compresses || p.topic.Recompresses {
				size += codecFrameBytes
			}
		}
		if s.Transaction != nil && s.FinalOffset < 0 {
			size += markerBytes
		}
		if offset < 0 || s.MayHaveRetried() && !s.Client.Idempotent {
			offset = math.MaxInt64
		}
		if s.Done != nil && !s.Client.Idempotent {
			size *= int64(max(s.Done.Attempts, 1))
		}
		bytesAt[offset] += size
	}
	var total int64
	above := int64(math.MaxInt64)
	for _, offset := range slices.Backward(slices.Sorted(maps.Keys(bytesAt))) {
		for ; p.seen.Transactional && above != math.MaxInt64 && above-1 > offset; above-- {
			if total += markerBytes; total >= p.topic.RetentionBytes {
				return &sizing{highestStart: above - 1}
			}
		}
		if total, above = total+bytesAt[offset], offset; total >= p.topic.RetentionBytes {
			return &sizing{highestStart: offset}
		}
	}
	return &sizing{}
}

// passedBy decides whether the log's start had moved past an offset by a time, and was allowed to. Retention goes on
// after the final read, where only the cluster's events can deny it.
func (p *Partition) passedBy(offset int64, at time.Duration) Grant {
	return p.passedHolding(offset, p.oldestAt(offset), at)
}

// passedBeforeSeek is passedBy for an offset that a consumer sought past. If the only record known there was sent after
// the seek, it is of a later log. The one that the consumer missed is no older than the one before its position.
func (p *Partition) passedBeforeSeek(offset, position int64, seek *history.Line) Grant {
	oldest := p.oldestAt(offset)
	if oldest != nil && oldest.Sent > seek.Time && offset < seek.Offset {
		oldest = p.oldestAt(position - 1)
	}
	return p.passedHolding(offset, oldest, seek.Time)
}

// passedHolding is passedBy, given the oldest record that can have stood at the offset, or nil.
func (p *Partition) passedHolding(offset int64, oldest *facts.Send, at time.Duration) Grant {
	if p.seen.Final != nil && offset >= p.seen.Start() && !p.Evidence.mayHaveMovedStart(offset, at) {
		return Grant{}
	}
	var granted Grant
	if oldest != nil {
		granted = p.startMayPass(offset, oldest, at)
	}
	if granted.Granted() {
		granted.Because = fmt.Sprintf("the log's start had passed offset %d by %s", offset, history.Seconds(at))
	}
	return granted
}

func (p *Partition) startPassed(offset int64, at time.Duration) bool {
	return p.passedBy(offset, at).Granted()
}

// oldestAt is the earliest send that can have stood at an offset, or nil.
func (p *Partition) oldestAt(offset int64) (oldest *facts.Send) {
	for _, s := range p.seen.Observed(offset) {
		if s.Send != nil && (oldest == nil || s.Send.Order < oldest.Order) {
			oldest = s.Send
		}
	}
	if oldest != nil && !p.topic.Compacted { // A segment dates from the records that compaction has left in it.
		return oldest
	}
	if i := slices.IndexFunc(p.rules.run.Sends, p.seen.IsTargetOf); i >= 0 {
		return p.rules.run.Sends[i]
	}
	return nil
}
