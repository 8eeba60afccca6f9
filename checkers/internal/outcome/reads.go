package outcome

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// reader is a group, or a consumer that has none.
type reader struct {
	name  string
	group *facts.Group
	// client is the consumer, or some member of the group.
	client     string
	objectives history.Objectives
	topics     map[string]bool
	// polls gave it records, and work holds the entries by which it was done with them. Both are in order of time.
	polls, work map[event.TopicPartition][]*history.Line
	// since is when a fault added it. Nothing waited for it before.
	since time.Duration
}

// readersOf lists the groups and then the other consumers, each by name.
func readersOf(run *facts.Run) (all []*reader) {
	groups, loners, lab := map[string]*reader{}, map[string]*reader{}, run.Header.LabClients()
	at := func(client, group string) *reader {
		table, name := groups, group
		if group == "" {
			table, name = loners, client
		}
		if table[name] == nil {
			table[name] = &reader{
				name: name, group: run.Group(group), client: client, topics: map[string]bool{}, since: math.MinInt64,
				polls: map[event.TopicPartition][]*history.Line{},
			}
		}
		return table[name]
	}
	for _, c := range run.Header.Clients {
		if c.Role == history.RoleConsumer {
			r := at(c.Name, c.Group)
			r.objectives = cmp.Or(r.objectives, c.Objectives)
			for _, topic := range c.AllTopics() {
				r.topics[topic] = true
			}
		}
	}
	firstSeen := map[string]time.Duration{}
	for _, e := range slices.Backward(run.Consumption) {
		firstSeen[e.Client] = e.Time
	}
	for _, e := range run.Consumption {
		if e.Op == history.OpPoll && len(e.Records) > 0 && !lab[e.Client] {
			r := at(e.Client, run.GroupOf(e))
			r.topics[e.Topic], r.polls[e.TopicPartition()] = true, append(r.polls[e.TopicPartition()], e)
		}
	}
	for _, f := range slices.Backward(run.Account.Fired(fault.Start)) {
		for _, name := range f.Nodes {
			if seen, ever := firstSeen[name]; loners[name] != nil && (!ever || seen >= f.From) && run.Account.Node(name).EndAfter(0) > f.From {
				loners[name].since = f.From
			}
		}
	}
	for _, table := range []map[string]*reader{groups, loners} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			all = append(all, table[name].withWork())
		}
	}
	return all
}

func (r *reader) withWork() *reader {
	if r.work = r.polls; r.group != nil {
		r.work = map[event.TopicPartition][]*history.Line{}
		for _, e := range r.group.Work {
			r.work[e.TopicPartition()] = append(r.work[e.TopicPartition()], e)
		}
	}
	return r
}

// reads is how one reader fared with one topic.
type reads struct {
	reader      *reader
	topic       string
	redelivered int
	// latencies are sorted, as are the times at which records began and ceased to wait.
	latencies, began, ceased []time.Duration
	stalls
}

func measureReads(run *facts.Run, readers []*reader, found Anomalies) (all []*reads) {
	doneAt := make([]time.Duration, len(run.Sends))
	for _, reader := range readers {
		for _, topic := range slices.Sorted(maps.Keys(reader.topics)) {
			r := &reads{reader: reader, topic: topic}
			if reader.group != nil {
				r.redelivered = found.Redelivered[reader.name][topic]
			}
			for _, p := range run.PartitionsOf(topic) {
				r.measure(run, p, doneAt)
			}
			slices.Sort(r.latencies)
			slices.Sort(r.began)
			slices.Sort(r.ceased)
			all = append(all, r)
		}
	}
	return all
}

// measure has each acknowledged record wait until the reader is first done with it. One that it never gets waits until
// it has passed that offset, or else to the end. One that was lost or aborted was not there to wait.
// doneAt is scratch space, with a place for each send.
func (r *reads) measure(run *facts.Run, p *facts.Partition, doneAt []time.Duration) {
	for _, s := range p.Sends {
		doneAt[s.Order] = fold.Never
	}
	work := r.reader.work[p.TopicPartition]
	progress, reached := make([]time.Duration, len(work)), make([]int64, len(work))
	for i, e := range work {
		if progress[i], reached[i] = e.Time, facts.Position(e); i > 0 {
			reached[i] = max(reached[i], reached[i-1])
		}
		for _, record := range e.Records {
			if s := run.SendOf(record.Content); s != nil {
				doneAt[s.Order] = min(doneAt[s.Order], e.Time)
			}
		}
	}
	waits, compacted := make([]wait, 0, len(p.Sends)), run.Topic(p.Topic).Compacted
	for _, s := range p.Sends {
		if s.Client.Lab || s.Outcome() != history.OK {
			continue
		}
		w, skipped := wait{from: max(s.Done.Time, r.reader.since), to: doneAt[s.Order], client: r.reader.client}, false
		if w.to == fold.Never {
			offset := max(s.Done.Offset, s.FinalOffset)
			if gone := s.FinalOffset < 0 && p.Final != nil; gone && (offset < 0 || offset >= p.Start() && (!compacted || s.Transaction != nil)) {
				continue
			}
			passed := sort.Search(len(reached), func(i int) bool { return reached[i] > offset })
			if w.to, skipped = run.End, passed < len(work); skipped {
				w.to = work[passed].Time
			}
		}
		if sent := max(s.Sent, r.reader.since); sent >= 0 && !skipped {
			r.latencies = append(r.latencies, max(w.to-sent, 0))
		}
		if w.length() > 0 && w.to > 0 {
			waits, r.began, r.ceased = append(waits, w), append(r.began, w.from), append(r.ceased, w.to)
		}
	}
	if r.reader.group != nil {
		for _, poll := range r.reader.polls[p.TopicPartition] {
			progress = append(progress, poll.Time)
		}
		slices.Sort(progress)
	}
	r.find(p.TopicPartition, waits, progress)
}

// peakLag is the most records that waited at once, in the topics of one reader.
func peakLag(topics []*reads) (peak int) {
	began, ceased := topics[0].began, topics[0].ceased
	if len(topics) > 1 {
		began, ceased = nil, nil
		for _, r := range topics {
			began, ceased = append(began, r.began...), append(ceased, r.ceased...)
		}
		slices.Sort(began)
		slices.Sort(ceased)
	}
	done := 0
	for i, at := range began {
		for ceased[done] <= at {
			done++
		}
		peak = max(peak, i+1-done)
	}
	return peak
}
