package detect

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
	"github.com/brokerlab/brokerlab/internal/event"
)

// noOffset is the offset of an instance that concerns none.
const noOffset = -1

// Extent is where and when some instances happened in one partition. It has no topic if they concern none.
type Extent struct {
	event.TopicPartition
	Count int
	// FirstOffset and LastOffset are -1 if they concern no offset.
	FirstOffset, LastOffset int64
	From, To                time.Duration
}

// Finding is the instances of one kind that one cause permits, or that none does.
type Finding struct {
	// Grant and Example are the first instance's.
	Grant     permit.Grant
	Example   string
	Extents   []Extent
	WriteView func(io.Writer) error
}

// Findings is what a detector found.
type Findings struct {
	List []*Finding
	// Undecided says, in a sentence each, what the detector could not judge.
	Undecided []string
}

// instance is the extent of one instance.
func instance(p event.TopicPartition, offset int64, at time.Duration) Extent {
	return Extent{TopicPartition: p, Count: 1, FirstOffset: offset, LastOffset: offset, From: at, To: at}
}

// add counts instances towards the finding with their permit. describe is called only for the first.
func (f *Findings) add(e Extent, p permit.Grant, describe func() string) *Finding {
	i := slices.IndexFunc(f.List, func(other *Finding) bool { return other.Grant.By() == p.By() })
	if i < 0 {
		i, f.List = len(f.List), append(f.List, &Finding{Grant: p, Example: describe()})
	}
	finding := f.List[i]
	for j := len(finding.Extents) - 1; j >= 0; j-- {
		if finding.Extents[j].TopicPartition == e.TopicPartition {
			finding.Extents[j].widen(e)
			return finding
		}
	}
	finding.Extents = append(finding.Extents, e)
	return finding
}

func (e *Extent) widen(by Extent) {
	e.Count += by.Count
	e.From, e.To = min(e.From, by.From), max(e.To, by.To)
	e.LastOffset = max(e.LastOffset, by.LastOffset)
	if e.FirstOffset == noOffset || (by.FirstOffset != noOffset && by.FirstOffset < e.FirstOffset) {
		e.FirstOffset = by.FirstOffset
	}
}

// told says how an observation came about, as in "record 7 was" told(s).
func told(s facts.Observation) string {
	switch {
	case s.IsFinal():
		return "found in the final log"
	case s.IsAck():
		return fmt.Sprintf("acknowledged to %s by %s at %s", s.Entry.Client, s.Entry.Answerer(), history.Seconds(s.Entry.Time))
	}
	return fmt.Sprintf("read by %s from %s at %s", s.Entry.Client, s.Entry.Answerer(), history.Seconds(s.Entry.Time))
}

// when is the time that places an observation in the run. The final read's own time would not.
func when(s facts.Observation) time.Duration {
	if s.IsFinal() && s.Send != nil {
		return s.Send.Invoke.Time
	}
	return s.Entry.Time
}
