package permit

import (
	"math"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// LongAgo stands for a time that is not known, and may be any.
const LongAgo time.Duration = math.MinInt64

// Rules answers for one run.
type Rules struct {
	run        *facts.Run
	account    *fold.Account
	partitions map[event.TopicPartition]*Partition
	groups     map[*facts.Group]*Group
	anyFault   bool
	// elections holds when an administrator asked for an unclean one.
	elections fold.Times
}

// Partition answers for one partition.
type Partition struct {
	// Partition is a copy of the account's, since polled evidence may add to it.
	fold.Partition
	Evidence Evidence

	rules *Rules
	name  event.TopicPartition
	topic facts.Topic
	// seen is nil if no client mentioned the partition.
	seen *facts.Partition
	// These are filled on first use.
	stalls      map[*history.Entry]Grant
	falseStarts map[history.Life]falseStart
}

// New gives the rules for a run.
func New(run *facts.Run) *Rules {
	r := &Rules{run: run, account: run.Account, partitions: map[event.TopicPartition]*Partition{}, groups: map[*facts.Group]*Group{}}
	for _, f := range r.account.Faults {
		switch r.anyFault = r.anyFault || f.Fired(); {
		case f.Election == fault.UncleanElection && f.Fired():
			r.elections = append(r.elections, f.From)
		case f.Election == fault.UncleanElection:
			// A request that got no answer is recorded as never fired, at the end, and may have taken effect.
			r.elections = append(r.elections, 0)
		}
	}
	return r
}

// For is the rules as they apply to one partition.
func (r *Rules) For(name event.TopicPartition) *Partition {
	if r.partitions[name] == nil {
		p := &Partition{
			Partition: *r.account.Partition(name), rules: r, name: name, stalls: map[*history.Entry]Grant{},
			topic: r.run.Topic(name.Topic), seen: r.run.Partition(name.Topic, name.Partition),
		}
		r.partitions[name], p.Evidence = p, evidenceOf(p)
	}
	return r.partitions[name]
}

// targetsOf lists the partitions that some sends can have gone to.
func (r *Rules) targetsOf(sends ...*facts.Send) (targets []*Partition) {
	for _, seen := range r.run.Partitions {
		if slices.ContainsFunc(sends, seen.IsTargetOf) {
			targets = append(targets, r.For(seen.TopicPartition))
		}
	}
	return targets
}
