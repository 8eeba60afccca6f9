package permit

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

var byMissedCleaning = declare("delete.retention.ms", "Cleaner", func(c Case) Cure {
	return Cure{
		"a delete.retention.ms above the replica's absence would have kept the tombstone or marker until it had been copied",
		[]Setting{topic("delete.retention.ms", inUnits(tenfold*max(c.cause.topic.DeleteRetention, time.Minute), time.Millisecond))},
	}
})

// keyHistory is what was written under one key of a compacted partition.
type keyHistory struct {
	// writes are those that can have committed, in order of their sends. Reach[i] is the highest offset at which any
	// up to writes[i] can have stood.
	writes []*facts.Send
	reach  []int64
	// first and last are its lowest and highest offsets in the final log, or -1.
	first, last int64
	// deletedBelow is the highest offset of a tombstone that may have expired by the final read.
	deletedBelow int64
	// lostBelow is the highest offset of a write that Kafka may have taken back, and loss is why. They are filled on first use.
	lostBelow int64
	loss      *Grant
}

// reachOf is the highest offset at which a copy of a record can have stood.
func reachOf(s *facts.Send) int64 {
	if s.HighestOffset < 0 || s.MayHaveRetried() && !s.Client.Idempotent {
		return math.MaxInt64 - 1
	}
	return s.HighestOffset
}

func (p *Partition) key(name string) *keyHistory {
	if p.keys == nil {
		p.indexKeys()
	}
	if p.keys[name] == nil {
		p.keys[name] = &keyHistory{first: -1, last: -1}
	}
	return p.keys[name]
}

func (p *Partition) indexKeys() {
	p.keys = map[string]*keyHistory{}
	for _, s := range p.rules.run.SendsTo(p.seen) {
		if t := s.Transaction; t != nil && t.Outcome() == history.Fail && s.DirtyRead == nil && !p.mayBeOverturned(s) {
			continue
		}
		k, reach := p.key(s.Record().Key), reachOf(s)
		if p.seen.Final != nil && p.mayHaveExpired(s, p.seen.Final.Time) {
			k.deletedBelow = max(k.deletedBelow, reach)
		}
		if n := len(k.reach); n > 0 {
			reach = max(reach, k.reach[n-1])
		}
		k.writes, k.reach = append(k.writes, s), append(k.reach, reach)
	}
	for _, s := range p.seen.Log {
		k := p.key(s.Record.Key)
		if k.last = s.Offset; k.first < 0 {
			k.first = s.Offset
		}
	}
}

// mayHaveExpired reports whether a record is a tombstone that the cleaner may drop by a time. It stays for
// delete.retention.ms after its first cleaning.
func (p *Partition) mayHaveExpired(s *facts.Send, at time.Duration) bool {
	return s.Record().Tombstone && p.age(s, at, true)-p.topic.CompactionLag >= p.topic.DeleteRetention
}

// isSuperseded reports whether the cleaner may have met a later write of a key by a time. It leaves alone what is
// younger than min.compaction.lag.ms.
func (p *Partition) isSuperseded(key string, offset int64, at time.Duration) bool {
	k := p.key(key)
	for i, _ := slices.BinarySearch(k.reach, offset+1); i < len(k.writes) && k.writes[i].Sent <= at; i++ {
		if s := k.writes[i]; reachOf(s) > offset && p.age(s, at, p.topic.StampsAppendTime) >= p.topic.CompactionLag {
			return true
		}
	}
	return false
}

// MayBeCompacted reports whether some replica may have cleaned a record away by a time.
func (p *Partition) MayBeCompacted(s facts.Observation, at time.Duration) bool {
	return p.topic.Compacted && (p.isSuperseded(s.Record.Key, s.Offset, at) || s.Send != nil && p.mayHaveExpired(s.Send, at))
}

// compactedAway reports whether compaction explains that the final log lacks a record. Its key must be left with a
// later value, or be gone altogether after a tombstone.
func (p *Partition) compactedAway(s *facts.Send) bool {
	offset, at := s.Done.Offset, p.seen.Final.Time
	if _, taken := p.seen.At(offset); taken || !p.topic.Compacted {
		return false
	}
	k := p.key(s.Record().Key)
	if (k.last > offset || k.deletedBelow > offset) && p.isSuperseded(s.Record().Key, offset, at) {
		return k.last > offset || k.first < 0 || !s.Record().Tombstone
	}
	return p.mayHaveExpired(s, at) && (k.first < 0 || k.first > offset)
}

// lostToCleaning decides on a record that compaction may have removed, though the final log lacks what would explain
// that. Either the write that it gave way to was lost afterwards, or it is a tombstone that a replica never copied.
func (p *Partition) lostToCleaning(s *facts.Send) Grant {
	offset, at := s.Done.Offset, p.seen.Final.Time
	if _, taken := p.seen.At(offset); taken || !p.topic.Compacted {
		return Grant{}
	}
	k := p.key(s.Record().Key)
	if k.loss == nil {
		k.loss = &Grant{}
		for _, later := range k.writes {
			c := Claim{Offset: reachOf(later), Written: later.Sent, Asked: later.Sent, Answered: at, Committed: true, Missed: at}
			if later.FinalOffset >= 0 || c.Offset <= k.lostBelow {
				continue
			}
			if granted := cmp.Or(p.Loss(c), p.Hidden(later)); granted.Granted() {
				k.lostBelow, *k.loss = c.Offset, granted.after("compaction can have removed it for record %s, which was then lost, since ", later.Record().ID)
			}
		}
	}
	if offset < k.lostBelow && p.isSuperseded(s.Record().Key, offset, at) {
		return *k.loss
	}
	if s.Record().Tombstone {
		return p.missedCleaning(s, at)
	}
	return Grant{}
}

// missedCleaning decides whether a broker can have led by a time without a tombstone or marker that was written after a
// send. The cleaner drops those after delete.retention.ms without asking whether every replica has them, so one
// that was away keeps the old value, or records whose fate it never learns.
func (p *Partition) missedCleaning(s *facts.Send, by time.Duration) Grant {
	if !p.topic.Compacted || p.age(s, by, true) < p.topic.DeleteRetention {
		return Grant{}
	}
	if len(p.Changes) == 0 {
		return p.doubtUnless(false, Grant{Permit: byMissedCleaning}, "a replica was out of sync for longer than delete.retention.ms")
	}
	for i, c := range p.Changes[:len(p.Changes)-1] {
		until := p.Changes[i+1].At
		if c.At-p.rules.account.Lag > by || until < s.Sent || p.age(s, until, true) < p.topic.DeleteRetention {
			continue
		}
		for _, id := range c.Replicas {
			if !slices.Contains(c.ISR, id) && p.Evidence.mayHaveLed(id, until, by) {
				return p.grant(byMissedCleaning, "broker %d was out of sync until %s or later, by when the cleaner may have dropped "+
					"a tombstone or a marker that it had not copied, and then led", id, history.Seconds(until))
			}
		}
	}
	return Grant{}
}
