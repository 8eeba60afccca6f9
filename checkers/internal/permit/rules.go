package permit

import (
	"math"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
)

// LongAgo stands for a time that is not known, and may be any.
const LongAgo time.Duration = math.MinInt64

// Rules answers for one run.
type Rules struct {
	run        *facts.Run
	account    *fold.Account
	partitions map[event.TopicPartition]*Partition
	groups     map[*facts.Group]*Group
	// These are filled on first use.
	misdirected    map[producerTo]fold.Times
	unansweredEnds map[history.Life][]*facts.Request
	lateEnds       map[lateEndOf]Grant
}

// Partition answers for one partition.
type Partition struct {
	// Partition is a copy of the account's, since polled evidence may add to it.
	fold.Partition
	Evidence Evidence

	rules *Rules
	name  event.TopicPartition
	topic facts.Topic
	// end is when clients last had to do with it, so that nothing later is a cause.
	end time.Duration
	// seen is nil if no client mentioned the partition.
	seen *facts.Partition
	// These are filled on first use.
	stalls      map[*history.Line]Grant
	falseStarts map[history.Life]falseStart
	firstKept   map[*history.Life]int
	lastMoves   []fold.StartMove
	sized       *sizing
	keys        map[string]*keyHistory
	nextKept    map[*facts.Send]*facts.Send
}

// New gives the rules for a run.
func New(run *facts.Run) *Rules {
	return &Rules{run: run, account: run.Account, partitions: map[event.TopicPartition]*Partition{}, groups: map[*facts.Group]*Group{}}
}

// For is the rules as they apply to one partition.
func (r *Rules) For(name event.TopicPartition) *Partition {
	if r.partitions[name] == nil {
		p := &Partition{
			Partition: *r.account.Partition(name), rules: r, name: name, stalls: map[*history.Line]Grant{},
			topic: r.run.Topic(name.Topic), end: r.run.EndOf(name.Topic), seen: r.run.Partition(name.Topic, name.Partition),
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
