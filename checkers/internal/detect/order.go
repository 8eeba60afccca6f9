package detect

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/chain"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/linear"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
)

// orderPartitions finds the operations of each partition that fit no order. An old answer from a leader that clients had
// already seen replaced is stale, and is set aside before the rest are checked.
//
// It covers acks=all appends and reads of the latest offset. Any other record in the final log counts only as a
// write that cannot have committed before it was sent. It does not check fetches, which Kafka lets lag.
func (d *Detector) orderPartitions() {
	for _, p := range d.run.Partitions {
		expected := len(p.Sends) + len(p.Reads)
		o := operations{
			run: d.run, partition: p, rules: d.rules.For(p.TopicPartition),
			ops: make([]linear.Op, 0, expected), answers: make([]*history.Line, 0, expected),
		}
		o.addAppends()
		o.addReads()
		o.setAsideStale(&d.stale)
		o.addSettled(d.run.EndOf(p.Topic))
		conflicts, finished := linear.Check(o.ops)
		for _, c := range conflicts {
			o.report(c, &d.notLinearizable)
		}
		if !finished {
			d.notLinearizable.Undecided = append(d.notLinearizable.Undecided,
				fmt.Sprintf("The search for an order of the operations on %s gave up: too many reads overlap.", p.Name()))
		}
	}
}

// operations is one partition's operations. The Source of each is the index of its answer.
type operations struct {
	run       *facts.Run
	partition *facts.Partition
	rules     *permit.Partition
	ops       []linear.Op
	answers   []*history.Line
}

func (o *operations) add(op linear.Op, answer *history.Line) {
	op.Source = len(o.answers)
	o.ops, o.answers = append(o.ops, op), append(o.answers, answer)
}

// addAppends makes one operation of each batch, since pipelined records would overlap too much for the search.
func (o *operations) addAppends() {
	var first *facts.Send
	for _, s := range o.partition.Observations {
		if !s.IsAck() || s.Send.Client.Acks != facts.AcksAll {
			continue
		}
		if n := len(o.ops) - 1; n >= 0 && o.ops[n].End == s.Offset && s.Send.SharesBatch(first) {
			batch := &o.ops[n]
			batch.End++
			batch.Call, batch.Return = max(batch.Call, s.Send.Sent), max(batch.Return, s.Entry.Time)
			continue
		}
		first = s.Send
		o.add(linear.Op{First: s.Offset, End: s.Offset + 1, Call: s.Send.Sent, Return: s.Entry.Time}, s.Entry)
	}
}

func (o *operations) addReads() {
	for _, r := range o.partition.Reads {
		o.add(linear.Op{First: r.Done.Offset, End: r.Done.Offset, Call: r.Invoke.Time, Return: r.Done.Time}, r.Done)
	}
}

// addSettled settles the other writes against the final log. One that is not there is left out, and one that is
// took effect at some time after it was sent.
func (o *operations) addSettled(end time.Duration) {
	for _, s := range o.partition.Log {
		if s.Send == nil || (isAcked(s.Send) && s.Send.Client.Acks == facts.AcksAll && s.Send.Done.Offset == s.Offset) {
			continue
		}
		o.add(linear.Op{First: s.Offset, End: s.Offset + 1, Call: s.Send.Sent, Return: end}, s.Entry)
	}
}

// setAsideStale removes each read that is below what another node had answered, as a later leader, before the read
// began. A new leader that answers below its predecessor is not stale, but wrong.
func (o *operations) setAsideStale(stale *Findings) {
	if len(o.partition.Reads) == 0 {
		return
	}
	slices.SortStableFunc(o.ops, func(a, b linear.Op) int { return cmp.Compare(a.Return, b.Return) })
	type leader struct {
		node  history.Node
		epoch int32
	}
	firstAnswer := map[leader]time.Duration{}
	peaks := make([]linear.Op, 0, len(o.ops)) // the operations that raised the known end, in order of return
	o.ops = slices.DeleteFunc(o.ops, func(op linear.Op) bool {
		answer := o.answers[op.Source]
		this := leader{answer.Node, answer.Epoch}
		if _, met := firstAnswer[this]; !met {
			firstAnswer[this] = op.Return
		}
		if len(peaks) == 0 || op.End > peaks[len(peaks)-1].End {
			peaks = append(peaks, op)
		}
		before, _ := slices.BinarySearchFunc(peaks, op.Call, func(p linear.Op, t time.Duration) int { return cmp.Compare(p.Return, t) })
		if !op.IsRead() || before == 0 || peaks[before-1].End <= op.End {
			return false
		}
		peak := peaks[before-1]
		other := o.answers[peak.Source]
		succeeded := other.Epoch > answer.Epoch || (firstAnswer[this] < peak.Return && (other.Epoch == answer.Epoch || !peak.IsRead()))
		// A producer may reach a later leader in the belief that it leads an earlier epoch.
		succeeded = succeeded || slices.ContainsFunc(o.run.Account.Partition(o.partition.TopicPartition).Leaderships, func(l *fold.Leadership) bool {
			return other.Node.Is(l.Broker) && l.Epoch > answer.Epoch && l.From <= peak.Return && peak.Return <= l.Until
		})
		if !other.Node.Differs(answer.Node) || !succeeded {
			return false
		}
		allowed := o.rules.StaleRead(op.Call, answer)
		if !allowed.Granted() {
			return false
		}
		stale.add(instance(o.partition.TopicPartition, op.End, op.Return), allowed, func(story *chain.Story) string {
			story.OldAnswer(op, answer)
			return o.describe(op, peak)
		})
		return true
	})
}

func (o *operations) report(c linear.Conflict, found *Findings) {
	by := max(c.Higher.Return, c.Lower.Return)
	allowed := cmp.Or(o.withdrawn(c.Higher, by), o.withdrawn(c.Lower, by))
	if allowed.Granted() && o.isSentinel(c.Higher) && o.isSentinel(c.Lower) {
		return
	}
	finding := found.add(instance(o.partition.TopicPartition, c.Lower.First, c.Lower.Call), allowed, func(story *chain.Story) string {
		story.OldAnswer(c.Lower, o.answers[c.Lower.Source])
		return o.describe(c.Lower, c.Higher)
	})
	if finding.WriteView == nil {
		finding.WriteView = c.WriteView
	}
}

func (o *operations) isSentinel(op linear.Op) bool {
	return !op.IsRead() && o.run.Client(o.answers[op.Source].Client).Lab
}

// withdrawn decides whether Kafka may have taken back, by a time, the last offset that an operation vouched for.
func (o *operations) withdrawn(op linear.Op, by time.Duration) permit.Grant {
	answer := o.answers[op.Source]
	if answer.Type == history.FinalRead {
		return permit.Grant{}
	}
	claim := permit.Claim{
		Offset: op.End - 1, Node: answer.Node, Epoch: answer.Epoch, Committed: true,
		Written: op.Call, Asked: op.Call, Answered: op.Return, Missed: by,
	}
	if op.IsRead() {
		claim.Written = permit.LongAgo
	}
	return o.rules.Loss(claim)
}

func (o *operations) describe(lower, higher linear.Op) string {
	if higher.Return < lower.Call {
		return fmt.Sprintf("in %s, %s, and yet %s", o.partition.Name(), o.tell(higher), o.tell(lower))
	}
	return fmt.Sprintf("in %s, %s, and %s", o.partition.Name(), o.tell(lower), o.tell(higher))
}

func (o *operations) tell(op linear.Op) string {
	answer := o.answers[op.Source]
	switch {
	case answer.Type == history.FinalRead:
		return fmt.Sprintf("a record sent at %s stands at offset %d of the final log", history.Seconds(op.Call), op.First)
	case op.IsRead():
		return fmt.Sprintf("%s asked at %s for the latest offset and got %d from %s at %s",
			answer.Client, history.Seconds(op.Call), op.End, answer.Node, history.Seconds(op.Return))
	}
	return fmt.Sprintf("a batch that %s sent at %s was acknowledged for offset %d by %s at %s",
		answer.Client, history.Seconds(op.Call), op.First, answer.Node, history.Seconds(op.Return))
}
