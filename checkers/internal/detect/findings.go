package detect

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/internal/blame"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/chain"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
	"github.com/brokerlab/brokerlab/internal/event"
)

// noOffset is the offset of an instance that concerns none.
const noOffset = -1

// Finding is the instances of one kind that one cause permits, or that none does.
type Finding struct {
	// Grant and Plot are the first instance's.
	Grant     permit.Grant
	Plot      chain.Plot
	Extents   []facts.Extent
	WriteView func(io.Writer) error
	// Cause is nil unless the finding is a service's. Inputs then lists the ids of those that it is about.
	Cause  *blame.Cause
	Inputs []string
	// places has the index of each partition's extent.
	places map[event.TopicPartition]int
}

// Findings is what a detector found.
type Findings struct {
	List []*Finding
	// Undecided says, in a sentence each, what the detector could not judge.
	Undecided []string
	// Unchecked counts the workload's acknowledged records that it could not check.
	Unchecked int
	// ByGroup splits the count of redeliveries by group, and then by topic.
	ByGroup map[string]map[string]int
}

// doubt notes a sentence once, unless it is empty.
func (f *Findings) doubt(sentence string) {
	if sentence != "" && !slices.Contains(f.Undecided, sentence) {
		f.Undecided = append(f.Undecided, sentence)
	}
}

// instance is the extent of one instance.
func instance(p event.TopicPartition, offset int64, at time.Duration) facts.Extent {
	return facts.Extent{TopicPartition: p, Count: 1, FirstOffset: offset, LastOffset: offset, From: at, To: at}
}

// add counts instances towards the finding with their permit. Only the first has its plot played. Those that are
// in doubt leave the run undecided instead.
func (f *Findings) add(e facts.Extent, p permit.Grant, plot chain.Plot) *Finding {
	return f.addBy(e, p, nil, plot)
}

// addBy also keeps the causes of a service apart.
func (f *Findings) addBy(e facts.Extent, p permit.Grant, cause *blame.Cause, plot chain.Plot) *Finding {
	if p.Doubt != "" {
		f.doubt(p.Doubt)
		return &Finding{}
	}
	i := slices.IndexFunc(f.List, func(other *Finding) bool { return other.Grant.By() == p.By() && other.Cause == cause })
	if i < 0 {
		i, f.List = len(f.List), append(f.List, &Finding{Grant: p, Plot: plot, Cause: cause, places: map[event.TopicPartition]int{}})
	}
	finding := f.List[i]
	if j, met := finding.places[e.TopicPartition]; met {
		finding.Extents[j].Widen(e)
	} else {
		finding.places[e.TopicPartition], finding.Extents = len(finding.Extents), append(finding.Extents, e)
	}
	return finding
}

// told says how an observation came about, as in "record 7 was" told(s).
func told(s facts.Observation) string {
	switch {
	case s.IsFinal():
		return "found in the final log"
	case s.IsAck():
		return fmt.Sprintf("acknowledged to %s by %s at %s", s.Entry.Client, s.Entry.Node, history.Seconds(s.Entry.Time))
	}
	return fmt.Sprintf("read by %s from %s at %s", s.Entry.Client, s.Entry.Server(), history.Seconds(s.Entry.Time))
}

// when is the time that places an observation in the run. The final read's own time would not.
func when(s facts.Observation) time.Duration {
	if s.IsFinal() && s.Send != nil {
		return s.Send.Invoke.Time
	}
	return s.Entry.Time
}

// ByTopic counts the instances.
func (f Findings) ByTopic() map[string]int {
	counts := map[string]int{}
	for _, finding := range f.List {
		for _, e := range finding.Extents {
			counts[e.Topic] += e.Count
		}
	}
	return counts
}
