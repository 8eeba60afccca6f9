package permit

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// reign is the time in which one broker acted as a partition's leader without a break. A deposed leader's reign
// overlaps its successor's until it hears of it.
type reign struct {
	event.BecameLeader
	// lastEpoch is past the first if the epoch rose while the leader stayed. It began at lastFrom.
	lastEpoch   int32
	lastFrom    time.Duration
	from, until time.Duration
	// forkedAt is the lowest offset to which a follower truncated its log to agree with this leader.
	forkedAt int64
}

// change is a decision of the controller.
type change struct {
	event.PartitionChanged
	at time.Duration
}

// load is the time that a broker took to read a partition before it coordinated its groups.
type load struct {
	broker      int32
	from, until time.Duration
}

type corruption struct {
	broker int32
	at     time.Duration
	// partition has no topic if the fault named none.
	partition event.TopicPartition
}

// broker holds the times, in order, at which things happened to one broker.
type broker struct {
	powerLosses, wipes, clockJumps []time.Duration
	// crashes are its unclean ends, with or without a loss of data.
	crashes              []time.Duration
	uncleanRegistrations []time.Duration
	registrations        []time.Duration
	exits, starts        []time.Duration
	// halts are the exits on an error.
	halts []time.Duration
}

// firstIn is the first of some ordered times that lies in [from, to].
func firstIn(times []time.Duration, from, to time.Duration) (time.Duration, bool) {
	i, _ := slices.BinarySearch(times, from)
	if i == len(times) || times[i] > to {
		return never, false
	}
	return times[i], true
}

func anyIn(times []time.Duration, from, to time.Duration) bool {
	_, found := firstIn(times, from, to)
	return found
}

func (r *Rules) broker(id int32) *broker {
	if r.brokers[id] == nil {
		r.brokers[id] = &broker{}
	}
	return r.brokers[id]
}

func (r *Rules) readFaults() {
	for _, e := range r.run.Faults {
		if e.Fault.Election == fault.UncleanElection {
			// A request that got no answer is recorded as never fired, at the end, and may have taken effect.
			asked := e.Time
			if e.Fault.Phase == history.NeverFired {
				asked = 0
			}
			r.elections = append(r.elections, asked)
		}
		if e.Fault.Phase != history.Injected {
			continue
		}
		r.firstFault = min(r.firstFault, e.Time)
		for _, node := range e.Fault.Nodes {
			if id, ok := fault.BrokerID(node); ok {
				r.readBrokerFault(id, e.Time, e.Fault)
			} else if e.Fault.Traits().Crashes {
				r.clientEnds[node] = append(r.clientEnds[node], e.Time)
			}
		}
	}
}

func (r *Rules) readBrokerFault(id int32, at time.Duration, f *history.FaultRecord) {
	b := r.broker(id)
	switch f.Verb {
	case fault.Kill:
		b.crashes = append(b.crashes, at)
	case fault.PowerLoss:
		b.crashes, b.powerLosses = append(b.crashes, at), append(b.powerLosses, at)
	case fault.Wipe:
		b.crashes, b.wipes = append(b.crashes, at), append(b.wipes, at)
	case fault.ClockJump:
		r.clockJumps, b.clockJumps = append(r.clockJumps, at), append(b.clockJumps, at)
	case fault.Corrupt:
		r.corruptions = append(r.corruptions, corruption{id, at, event.TopicPartition{Topic: f.Topic, Partition: f.Partition}})
	}
}

func (r *Rules) readEvents() {
	for _, entry := range r.run.Events {
		switch e := entry.Event.(type) {
		case event.PartitionChanged:
			r.For(e.TopicPartition).addChange(change{e, entry.Time})
		case event.BecameLeader:
			r.For(e.TopicPartition).beginReign(e, entry.Time)
		case event.BecameFollower:
			r.For(e.TopicPartition).endReign(e.Broker, entry.Time)
		case event.LogTruncated:
			r.For(e.TopicPartition).addTruncation(e)
		case event.LogStartMoved:
			p := r.For(e.TopicPartition)
			p.starts = append(p.starts, startMove{e.To, entry.Time})
		case event.CoordinatorLoaded:
			r.For(e.TopicPartition).addLoad(e.Broker, entry.Time)
		case event.GroupRebalancing:
			r.rebalances[e.Group] = append(r.rebalances[e.Group], entry.Time)
		case event.GroupRebalanced:
			if e.Members == 0 {
				r.emptied[e.Group] = append(r.emptied[e.Group], entry.Time)
			} else {
				r.settled[e.Group] = append(r.settled[e.Group], entry.Time)
			}
		case event.BrokerRegistered:
			b := r.broker(e.Broker)
			if b.registrations = append(b.registrations, entry.Time); e.Unclean {
				b.uncleanRegistrations = append(b.uncleanRegistrations, entry.Time)
			}
		case event.NodeReady:
			b := r.broker(e.Node)
			b.starts = append(b.starts, entry.Time)
		case event.NodeExited:
			if id, ok := fault.BrokerID(entry.Client); ok {
				b := r.broker(id)
				if b.exits = append(b.exits, entry.Time); e.Error != "" {
					b.halts = append(b.halts, entry.Time)
				}
			}
		}
	}
	if r.run.Header.Polled {
		for _, b := range r.brokers {
			b.inferUncleanRegistrations()
		}
	}
	for _, p := range r.partitions {
		if p.isPolled() {
			p.addLastLeader()
			p.findTerms()
		}
		for _, g := range p.reigns {
			b := r.broker(g.Broker)
			crash, _ := firstIn(b.crashes, g.from+1, never)
			exit, _ := firstIn(b.exits, g.from+1, never)
			g.until = min(g.until, crash, exit)
		}
		slices.SortStableFunc(p.reigns, func(a, b *reign) int { return cmp.Compare(a.Epoch, b.Epoch) })
	}
}

// addChange drops a decision that a new controller repeats.
func (p *Partition) addChange(c change) {
	if n := len(p.changes); n == 0 || c.MetadataOffset == 0 || c.MetadataOffset >= p.changes[n-1].MetadataOffset {
		p.changes = append(p.changes, c)
	}
}

func (p *Partition) beginReign(e event.BecameLeader, at time.Duration) {
	if n := len(p.reigns); n > 0 {
		last := p.reigns[n-1]
		b := p.rules.broker(e.Broker)
		unbroken := last.until == never && !anyIn(b.crashes, last.from, at) && !anyIn(b.exits, last.from, at)
		if last.Broker == e.Broker && last.lastEpoch+1 == e.Epoch && unbroken {
			last.lastEpoch, last.lastFrom = e.Epoch, at
			return
		}
	}
	p.endReign(e.Broker, at)
	p.reigns = append(p.reigns, &reign{BecameLeader: e, lastEpoch: e.Epoch, lastFrom: at, from: at, until: never, forkedAt: e.EndOffset})
}

func (p *Partition) endReign(broker int32, at time.Duration) {
	for _, g := range slices.Backward(p.reigns) {
		if g.Broker == broker {
			g.until = min(g.until, at)
			return
		}
	}
}

func (p *Partition) addLoad(broker int32, at time.Duration) {
	if n := len(p.reigns); n > 0 && p.reigns[n-1].Broker == broker {
		p.loads = append(p.loads, load{broker, p.reigns[n-1].lastFrom, at})
	}
}

func (p *Partition) addTruncation(e event.LogTruncated) {
	if len(p.reigns) > 0 {
		newest := slices.MaxFunc(p.reigns, func(a, b *reign) int { return cmp.Compare(a.Epoch, b.Epoch) })
		newest.forkedAt = min(newest.forkedAt, e.To)
	}
}

// stateAt is the last decision up to a time.
func (p *Partition) stateAt(t time.Duration) (change, bool) {
	made := sort.Search(len(p.changes), func(i int) bool { return p.changes[i].at > t })
	if made == 0 {
		return change{}, false
	}
	return p.changes[made-1], true
}
