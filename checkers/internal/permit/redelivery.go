package permit

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

var (
	byResetToEarliest = declare("auto.offset.reset=earliest", "ConsumerConfig", cureEviction)
	byAtLeastOnce     = declare("at-least-once delivery", "run: rebalance", cureEviction)
	byDuplicate       = declare("a duplicate", Reasoning, nil)
)

// Redelivery decides on work on a record that the group had processed before. That offset has now been processed some
// times in all, and some of them by the member itself. Each of its own needs a delivery to it that came first.
func (g *Group) Redelivery(s *facts.GroupPartition, work *history.Line, record history.Placed, times, own int) Grant {
	if times == 1 {
		return grant(byDuplicate, "the log gave the record at two offsets, which is judged by itself")
	}
	// A zombie reads last and was assigned first: the repeat is down to where its successor began.
	var cause delivery
	for _, d := range g.deliveriesOf(s, record) {
		if d.poll.Time > work.Time {
			break
		}
		if d.poll.Life() == work.Life() {
			own--
		}
		if cause.poll == nil || d.began >= cause.began {
			cause = d
		}
	}
	if own > 0 {
		return g.rules.For(s.TopicPartition).Corruption(work.Time)
	}
	return cause.grant
}

// delivery is an occasion on which a member was rightly given a record.
type delivery struct {
	poll *history.Line
	// began is when the member was assigned the partition or went back in it.
	began time.Duration
	// grant is what permits it, if it was not the first.
	grant Grant
}

type delivered struct {
	gp     *facts.GroupPartition
	offset int64
	id     string
}

// deliveriesOf lists them in order of time. It goes through a record's polls only once, since a group that loops
// repeats it thousands of times.
func (g *Group) deliveriesOf(s *facts.GroupPartition, record history.Placed) []delivery {
	key := delivered{s, record.Offset, record.ID}
	if known, ok := g.deliveries[key]; ok {
		return known
	}
	p := g.rules.For(s.TopicPartition)
	var all []delivery
	lastPolls := map[*facts.Ownership]facts.Observation{}
	for _, poll := range g.pollsAt(p, record.Offset) {
		t := s.OwnershipOf(poll.Entry)
		if t == nil || poll.Record.ID != record.ID || !t.BeganAsTold() {
			continue
		}
		d := assigned(t)
		if last, again := lastPolls[t]; again {
			d = p.wentBack(t, last, poll.Entry.Time)
		}
		if d.poll, lastPolls[t] = poll.Entry, poll; d.grant.Granted() {
			all = append(all, d)
		}
	}
	g.deliveries[key] = all
	return all
}

func assigned(t *facts.Ownership) delivery {
	client, at := t.Member.Client, t.Assign.Time
	if t.Start != nil && t.Start.Reason == history.SeekStart {
		return delivery{began: at, grant: grant(byResetToEarliest, "%s was given the partition at %s, and found no committed offset", client, history.Seconds(at))}
	}
	return delivery{began: at, grant: grant(byAtLeastOnce, "%s was given the partition at %s, and went on from the last commit", client, history.Seconds(at))}
}

// wentBack decides whether a member had reason to return to a record by a time, after a poll in the same ownership.
func (p *Partition) wentBack(t *facts.Ownership, last facts.Observation, by time.Duration) delivery {
	if seek := seekBack(t.Returns, last, by); seek != nil {
		return delivery{began: seek.Time, grant: grant(byAtLeastOnce, "%s could not finish a round, and at %s went back to the last commit", seek.Client, history.Seconds(seek.Time))}
	}
	if seek := seekBack(t.Forced, last, by); seek != nil {
		return delivery{began: seek.Time, grant: cmp.Or(p.lossSince(last, seek.Time), p.startFellBack(seek, last.Offset+1))}
	}
	return delivery{}
}

// seekBack is the last of some seeks that went to a polled record or below, after that poll and by a time, or nil.
func seekBack(seeks []*history.Line, poll facts.Observation, by time.Duration) *history.Line {
	for _, seek := range slices.Backward(seeks[:sort.Search(len(seeks), func(i int) bool { return seeks[i].Time > by })]) {
		if seek.Time < poll.Entry.Time {
			break
		}
		if seek.Offset <= poll.Offset {
			return seek
		}
	}
	return nil
}
