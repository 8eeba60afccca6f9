package permit

import (
	"cmp"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
)

var byOffsetsRetention = declare("offsets.retention.minutes", "run: offsets-expired", cureOffsetsRetention)

// span includes both of its ends.
type span struct{ from, to time.Duration }

// expired decides whether a partition's offset, committed since a time, can have expired within a span. No member may
// subscribe to its topic then. Its age counts from when a classic group became empty, and else from the commit:
//
//	  0 s  the last commit
//	 50 s  the last member leaves
//	 60 s  with a retention of a minute, the offset can expire under the consumer protocol
//	110 s  it can expire in a classic group
func (g *Group) expired(s *facts.GroupPartition, since time.Duration, within span) Grant {
	vacancies, stamped := g.vacancies(s.Topic), commitSpan(s, since, within.to)
	// A group with members on other topics need not be empty.
	shared := slices.ContainsFunc(g.seen.Partitions, func(other *facts.GroupPartition) bool { return other.Topic != s.Topic })
	fromCommit := shared || g.usesConsumerProtocol()
	if len(s.Commits) > 0 && g.offsets.lossBetween(since, within.to).Granted() {
		// The coordinator can have gone back to any earlier state of the group.
		vacancies, shared = []span{{s.Commits[0].Invoke.Time, fold.Never}}, true
		fromCommit = false
	}
	for _, vacancy := range vacancies {
		from, to := max(vacancy.from, within.from), min(vacancy.to, within.to)
		forgotten := from <= to && g.wasForgotten(since, from)
		if from > to || !shared && !forgotten && !g.offsets.Evidence.mayBeEmpty(g.past, from, to) {
			continue
		}
		begun := span{vacancy.from, to}
		if fromCommit || forgotten || vacancy.from == LongAgo {
			begun = stamped
		}
		if earliest := g.offsets.clocks(begun).from; earliest != fold.Never && g.offsets.clocks(span{from, to}).to >= earliest+g.rules.run.OffsetsRetention() {
			granted := grant(byOffsetsRetention, "group %s had no member that read %s, and by its coordinator's clock the offset had expired", g.seen.Name, s.Topic)
			return g.offsets.doubtUnless(len(g.offsets.Changes) > 0 || to >= begun.from+g.rules.run.OffsetsRetention() || g.jumpedAtCoordinator(), granted,
				"the clock that jumped was its coordinator's")
		}
	}
	return Grant{}
}

// wasForgotten reports whether the record of the group's last members can have been lost before a commit, with no
// rebalance from that record until a later time. The commit then made the group anew, and no event says that it is empty.
func (g *Group) wasForgotten(committed, until time.Duration) bool {
	earlier, _ := slices.BinarySearch(g.past.Settled, committed)
	if earlier == 0 {
		return false
	}
	settled := g.past.Settled[earlier-1]
	return !g.past.Rebalances.Any(settled+1, until) && g.offsets.lossBetween(settled, committed).Granted()
}

// jumpedAtCoordinator reports whether each clock that jumped on brokers did so on one that renewed a member's session.
func (g *Group) jumpedAtCoordinator() bool {
	return !slices.ContainsFunc(g.rules.account.Fired(fault.ClockJump), func(f *fold.Fault) bool {
		brokers := f.Brokers()
		return len(brokers) > 0 && !slices.ContainsFunc(g.seen.Members, func(m *facts.Member) bool {
			return slices.ContainsFunc(m.Renewals, func(r *facts.Request) bool { return slices.Contains(brokers, r.Done.Node.ID()) })
		})
	})
}

// commitSpan is when the coordinator can have dated the last commit, of those that took effect between two times.
func commitSpan(s *facts.GroupPartition, since, by time.Duration) span {
	stamped := span{since, since}
	for _, c := range s.Commits {
		switch {
		case c.Invoke.Time > by || c.Outcome() == history.Fail:
		case c.Outcome() == history.Unknown:
			return span{since, by}
		default:
			stamped.to = max(stamped.to, min(c.Done.Time, by))
		}
	}
	return stamped
}

func (g *Group) usesConsumerProtocol() bool {
	return slices.ContainsFunc(g.seen.Members, func(m *facts.Member) bool { return m.Settings.ConsumerProtocol })
}

// vacancies are the spans, in order, in which clients cannot show that some member held a partition of a topic. An
// empty name stands for every topic.
func (g *Group) vacancies(topic string) []span {
	if known, ok := g.vacant[topic]; ok {
		return known
	}
	var held, vacant []span
	for _, s := range g.seen.Partitions {
		for _, t := range s.Ownerships {
			if topic == "" || s.Topic == topic {
				renewals, _ := g.beforeLoss(g.heeded(t, t), t.Assign.Time)
				held = append(held, span{t.Assign.Time, min(t.GivenUp(), g.safeUntil(t.Member, renewals))})
			}
		}
	}
	slices.SortFunc(held, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	from := LongAgo
	for _, h := range held {
		if h.from > h.to {
			continue
		}
		if h.from > from {
			vacant = append(vacant, span{from, h.from})
		}
		from = max(from, h.to)
	}
	g.vacant[topic] = append(vacant, span{from, fold.Never})
	return g.vacant[topic]
}

// safeUntil is the member's own, unless a late leave can have removed it at any time since its last renewal.
func (g *Group) safeUntil(m *facts.Member, renewals []*facts.Request) time.Duration {
	if n := len(renewals); n > 0 && len(g.lateLeaves(m, renewals[n-1].Done.Member, renewals[n-1].Invoke.Time, fold.Never)) > 0 {
		return renewals[n-1].Invoke.Time
	}
	return m.SafeUntil(renewals)
}

// mayBeEmpty reports whether both the clients and the events leave room for the group to have had no member.
func (g *Group) mayBeEmpty(from, to time.Duration) bool {
	return slices.ContainsFunc(g.vacancies(""), func(v span) bool {
		return v.from <= to && from <= v.to && g.offsets.Evidence.mayBeEmpty(g.past, max(from, v.from), min(to, v.to))
	})
}

// clocks spans all that the wall clocks of the partition's leaders can have read while they led, within a span of the
// lab's clock. It runs from fold.Never if nobody led.
func (p *Partition) clocks(within span) span {
	jumps := p.rules.account.Fired(fault.ClockJump)
	cuts, brokers := []time.Duration{within.from, within.to}, map[int32]bool{}
	if len(p.Changes) == 0 {
		brokers[event.NoLeader] = true // stands for one that no fault names
	}
	for _, c := range p.Changes {
		for _, id := range c.Replicas {
			brokers[id] = true
		}
	}
	for _, f := range jumps {
		cuts = append(cuts, min(max(f.From, within.from), within.to), min(max(f.Until, within.from), within.to))
		for _, id := range f.Brokers() {
			brokers[id] = true
		}
	}
	slices.Sort(cuts)
	read := span{fold.Never, LongAgo}
	for i, to := range cuts[1:] {
		for id := range brokers {
			if from := cuts[i]; p.Evidence.mayHaveLed(id, from, to) {
				ahead := skew(jumps, id, from)
				read = span{min(read.from, from+ahead), max(read.to, to+ahead)}
			}
		}
	}
	return read
}

// skew is how far a broker's wall clock was ahead at a time.
func skew(jumps []*fold.Fault, broker int32, at time.Duration) (ahead time.Duration) {
	for _, f := range jumps {
		if f.From <= at && at < f.Until && slices.Contains(f.Brokers(), broker) {
			ahead += f.By
		}
	}
	return ahead
}
