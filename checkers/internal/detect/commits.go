package detect

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/chain"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/linear"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
)

// orderCommits checks each group's committed offset in each partition as a register. An old answer from a coordinator
// that clients had seen replaced is stale. Any other read that misses an acknowledged commit shows that commit lost,
// or overwritten by a zombie's. The remaining reads go to porcupine. What fits no order, and what is stale, is added
// to the findings of orderPartitions.
//
// A commit in a transaction counts from its own acknowledgement if the transaction committed, since require_stable
// holds reads back until then.
//
// For example, after commits of offsets 3 and then 5 were acknowledged, a read of 3 shows the commit of 5 lost. If a
// commit of 3 had also timed out, it may have landed last: the read then settles that commit, and nothing is lost.
//
// It does not see a commit that was lost and made again between two reads, nor that one commit spans partitions.
func (d *Detector) orderCommits() {
	z := &zombies{reported: map[*facts.Request]bool{}}
	for _, g := range d.run.Groups {
		for _, s := range g.Partitions {
			z.findSentLate(g, s, d.rules.Group(g))
			r := newRegister(g, s, d.rules.Group(g))
			r.run, r.zombies, r.lost, r.stale, r.disorder = d.run, z, &d.lostCommits, &d.stale, &d.notLinearizable
			for _, read := range s.Reads {
				r.judge(read)
			}
			r.search()
		}
		if isUnread(d.run, g) {
			d.lostCommits.Undecided = append(d.lostCommits.Undecided, fmt.Sprintf("Nobody read the offsets of group %s, so lost commits cannot be ruled out.", g.Name))
		}
	}
	d.zombieCommits = z.Findings
}

func isUnread(run *facts.Run, g *facts.Group) bool {
	return slices.ContainsFunc(g.Commits, func(c *facts.Request) bool { return c.Outcome() == history.OK }) &&
		!slices.ContainsFunc(g.Partitions, func(s *facts.GroupPartition) bool { return len(s.Reads) > 0 }) &&
		!slices.ContainsFunc(run.Stalls, func(e *history.Line) bool { return run.GroupOf(e) == g.Name })
}

// write is a commit that is known to have taken effect.
type write struct {
	linear.Write
	commit facts.GroupOffset
	// newest is, of this write and the acknowledged ones before it, the one that was sent last.
	newest *write
}

// writesOf is the commits of one offset.
type writesOf struct {
	// acked is in order of return, and longest is the longest time that one of them took.
	acked   []*write
	longest time.Duration
	// unknown is in order of invokes. Reads have shown that as many as settled took effect.
	unknown []facts.GroupOffset
	settled []*write
	// since is when the first of them all was sent.
	since time.Duration
}

type register struct {
	run   *facts.Run
	group *facts.Group
	gp    *facts.GroupPartition
	rules *permit.Group
	// acked is in order of return.
	acked   []*write
	offsets map[int64]*writesOf
	// firstAnswer holds when each node first answered.
	firstAnswer map[history.Node]time.Duration
	// reads are those that are left for porcupine, and marks the same as the history has them.
	reads    []linear.Read
	answers  []facts.GroupOffset
	lastLost *write

	zombies               *zombies
	lost, stale, disorder *Findings
}

func newRegister(g *facts.Group, s *facts.GroupPartition, rules *permit.Group) *register {
	r := &register{group: g, gp: s, rules: rules, offsets: map[int64]*writesOf{}, firstAnswer: map[history.Node]time.Duration{}}
	for _, c := range s.Commits {
		if c.Stored == history.Fail && c.Outcome() != history.Fail && rules.Overturned(c.Transaction, false).Granted() {
			c.Stored = history.Unknown
		}
		if c.Stored == history.Fail {
			continue
		}
		if r.offsets[c.Offset] == nil {
			r.offsets[c.Offset] = &writesOf{since: c.Invoke.Time}
		}
		if of := r.offsets[c.Offset]; c.Stored == history.Unknown {
			of.unknown = append(of.unknown, c)
		} else {
			r.acked = append(r.acked, &write{Write: linear.Write{Value: c.Offset, Call: c.Invoke.Time, Return: c.Done.Time}, commit: c})
		}
	}
	slices.SortStableFunc(r.acked, func(a, b *write) int { return cmp.Compare(a.Return, b.Return) })
	for i, w := range r.acked {
		if w.newest = w; i > 0 && r.acked[i-1].newest.Call > w.Call {
			w.newest = r.acked[i-1].newest
		}
		of := r.offsets[w.Value]
		of.acked, of.longest = append(of.acked, w), max(of.longest, w.Return-w.Call)
		r.meet(w.commit.Done)
	}
	for _, read := range s.Reads {
		r.meet(read.Done)
	}
	return r
}

func (r *register) meet(answer *history.Line) {
	if first, met := r.firstAnswer[answer.Node]; !met || answer.Time < first {
		r.firstAnswer[answer.Node] = answer.Time
	}
}

// returnedBefore counts the writes, of some in order of return, that returned before a time.
func returnedBefore(writes []*write, t time.Duration) int {
	return sort.Search(len(writes), func(i int) bool { return writes[i].Return >= t })
}

func (r *register) judge(read facts.GroupOffset) {
	of := cmp.Or(r.offsets[read.Offset], &writesOf{since: read.Done.Time + 1})
	if read.Offset != linear.NoValue && of.since > read.Done.Time {
		r.disorder.add(r.instance(read), r.rules.Corruption(read.Done.Time), func(story *chain.Story) string {
			story.OldCommitted(r.group, read)
			return r.tell(read) + ", which nobody had committed"
		})
		return
	}
	// floor has overwritten every write that returned before it was sent.
	var floor *write
	since := permit.LongAgo
	if n := returnedBefore(r.acked, read.Invoke.Time); n > 0 {
		floor = r.acked[n-1].newest
		since = floor.Call
	}
	sources := of.between(since, read.Done.Time)
	if r.isStale(read, floor, sources) {
		return
	}
	sent := of.unknown[:sort.Search(len(of.unknown), func(i int) bool { return of.unknown[i].Invoke.Time > read.Done.Time })]
	if len(sources) == 0 && len(sent) > len(of.settled) {
		w := &write{Write: linear.Write{Value: read.Offset, Call: max(since, sent[0].Invoke.Time), Return: read.Done.Time}, commit: r.likeliest(of, sent, floor, read)}
		of.settled, sources = append(of.settled, w), []*write{w}
	}
	unsettled := len(sent) > len(of.settled)
	if len(sources) == 0 && floor != nil {
		r.reportLost(read, floor)
		return
	}
	if floor != nil && !slices.ContainsFunc(sources, func(w *write) bool { return !isOutranked(w.commit, floor.commit) }) &&
		(!unsettled || isOutranked(sent[len(sent)-1], floor.commit)) {
		r.zombies.report(r.group, r.rules, r.gp, sources[0].commit, read, floor.commit.Invoke)
	}
	r.keep(read, floor, sources, unsettled)
}

// likeliest picks, of the unanswered commits of the offset that a read shows, the one that it settles. That is the last, unless
// an earlier one can still have landed and is not a zombie's.
func (r *register) likeliest(of *writesOf, sent []facts.GroupOffset, floor *write, read facts.GroupOffset) facts.GroupOffset {
	for _, c := range slices.Backward(sent) {
		isSettled := slices.ContainsFunc(of.settled, func(w *write) bool { return w.commit.Request == c.Request })
		if floor != nil && !isSettled && !isOutranked(c, floor.commit) && r.rules.MayLand(c.Request, floor.Call, read.Done.Time) {
			return c
		}
	}
	return sent[len(sent)-1]
}

// between lists the writes that can have taken effect between two times.
func (of *writesOf) between(from, to time.Duration) []*write {
	var found []*write
	for _, w := range of.acked[returnedBefore(of.acked, from):returnedBefore(of.acked, to+of.longest+1)] {
		if w.Call <= to {
			found = append(found, w)
		}
	}
	return append(found, of.settled[returnedBefore(of.settled, from):]...)
}

// isOutranked reports whether a commit is of an earlier generation than another member's, which was sent later.
func isOutranked(c, by facts.GroupOffset) bool {
	a, b := c.Invoke, by.Invoke
	return a.Member != "" && a.Member != b.Member && a.Generation < b.Generation && a.Time <= b.Time
}

// isStale sets aside a read from a deposed coordinator, after another node had answered. It is a finding if it
// differs from that answer.
func (r *register) isStale(read facts.GroupOffset, floor *write, sources []*write) bool {
	var last facts.GroupOffset
	if n := sort.Search(len(r.reads), func(i int) bool { return r.reads[i].Return >= read.Invoke.Time }); n > 0 {
		last = r.answers[n-1]
	}
	if floor != nil && (last.Request == nil || last.Done.Time < floor.Return || last.Done.Node == read.Done.Node) {
		last = floor.commit
	}
	if last.Request == nil || !last.Done.Node.Differs(read.Done.Node) {
		return false
	}
	differs := last.Offset != read.Offset && !slices.ContainsFunc(sources, func(w *write) bool { return w.Return >= last.Done.Time })
	allowed := r.rules.StaleRead(read.Request, differs && r.firstAnswer[read.Done.Node] < last.Done.Time)
	if allowed.Granted() && differs {
		r.stale.add(r.instance(read), allowed, func(story *chain.Story) string {
			story.OldCommitted(r.group, read)
			return fmt.Sprintf("%s, after %s had answered for offset %d at %s", r.tell(read), last.Done.Node, last.Offset, history.Seconds(last.Done.Time))
		})
	}
	return allowed.Granted()
}

func (r *register) reportLost(read facts.GroupOffset, w *write) {
	if r.lastLost == w {
		return
	}
	r.lastLost = w
	allowed := cmp.Or(r.rules.LostCommit(r.gp, w.Call, r.witness(w, read), read), r.rules.Overturned(w.commit.Transaction, true))
	r.lost.add(instance(r.gp.TopicPartition, w.Value, w.Return), allowed, func(story *chain.Story) string {
		story.LostCommit(r.group, w.commit, read)
		return fmt.Sprintf("%s acknowledged offset %d to %s at %s, but %s", w.commit.Done.Node, w.Value, w.commit.Invoke.Client,
			history.Seconds(w.Return), r.tell(read))
	})
}

// witness is the last request before a read to which the true coordinator vouched for a write.
func (r *register) witness(w *write, read facts.GroupOffset) *facts.Request {
	for _, earlier := range slices.Backward(r.answers) {
		if earlier.Done.Time < w.Return {
			break
		}
		if earlier.Offset == w.Value && earlier.Invoke.Time > w.Return && earlier.Done.Time < read.Invoke.Time &&
			!r.rules.StaleRead(earlier.Request, earlier.Done.Node.Differs(read.Done.Node)).Granted() {
			return earlier.Request
		}
	}
	return w.commit.Request
}

func (r *register) keep(read facts.GroupOffset, floor *write, sources []*write, unsettled bool) {
	kept := linear.Read{Value: read.Offset, Call: read.Invoke.Time, Return: read.Done.Time, Unsettled: unsettled}
	for _, w := range sources {
		kept.Writes = append(kept.Writes, &w.Write)
	}
	if floor != nil {
		kept.Writes = append(kept.Writes, &floor.Write)
	}
	r.reads, r.answers = append(r.reads, kept), append(r.answers, read)
}

func (r *register) search() {
	misreads, finished := linear.CheckRegister(r.reads)
	for _, m := range misreads {
		read, before := r.answers[m.Index], max(m.Index-1, 0)
		since := r.reads[before].Call
		for _, w := range r.reads[before].Writes {
			since = min(since, w.Call)
		}
		finding := r.disorder.add(r.instance(read), r.rules.LostCommit(r.gp, since, nil, read), func(story *chain.Story) string {
			story.OldCommitted(r.group, read)
			return fmt.Sprintf("%s, and then %s", r.tell(r.answers[before]), r.tell(read))
		})
		if finding.WriteView == nil {
			finding.WriteView = m.WriteView
		}
	}
	if !finished {
		r.disorder.Undecided = append(r.disorder.Undecided,
			fmt.Sprintf("The search for an order of the commits of group %s in %s gave up: too many overlap.", r.group.Name, r.gp.Name()))
	}
}

func (r *register) instance(read facts.GroupOffset) facts.Extent {
	return instance(r.gp.TopicPartition, read.Offset, read.Done.Time)
}

func (r *register) tell(read facts.GroupOffset) string {
	answer := fmt.Sprint("offset ", read.Offset)
	if read.Offset == linear.NoValue {
		answer = "no offset"
	}
	return fmt.Sprintf("%s told %s at %s that group %s had %s in %s", read.Done.Node, read.Done.Client,
		history.Seconds(read.Done.Time), r.group.Name, answer, r.gp.Name())
}
