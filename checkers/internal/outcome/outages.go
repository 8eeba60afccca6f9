package outcome

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
	"github.com/brokerlab/brokerlab/internal/figure"
)

// maxOutages is how many a report explains.
const maxOutages = 500

// Outage is the longest time for which a partition of a topic took no write, or gave one reader no record.
type Outage struct {
	Topic string `json:"topic"`
	// Reader is a group or a consumer. It is empty for an outage of writes.
	Reader string `json:"reader,omitempty"`
	// Partitions were all down for a second or more of that time. The first was down for all of it, and is -1 if the
	// sends ended before they had a partition.
	Partitions  []int32 `json:"partitions"`
	FromSeconds float64 `json:"from_seconds"`
	Seconds     float64 `json:"seconds"`
	// Parts add up to Seconds, and are in order of their beginnings.
	Parts []Part `json:"parts"`
}

// Part is the time of an outage that went by for one cause.
type Part struct {
	Cause       Cause   `json:"cause"`
	FromSeconds float64 `json:"from_seconds"`
	Seconds     float64 `json:"seconds"`
	Text        string  `json:"text"`
	// Cure would shorten it. It is empty where no setting does.
	Cure permit.Cure `json:"-"`
}

func explain(run *facts.Run, all parts) []Outage {
	type suffered struct {
		stalls
		reader *reader
	}
	var found []suffered
	for _, w := range all.writes {
		found = append(found, suffered{w.stalls, nil})
	}
	for _, r := range all.reads {
		found = append(found, suffered{r.stalls, r.reader})
	}
	found = slices.DeleteFunc(found, func(s suffered) bool { return len(s.notable) == 0 })
	slices.SortStableFunc(found, func(a, b suffered) int { return cmp.Compare(b.longest.length(), a.longest.length()) })
	outages := []Outage{}
	for _, s := range found[:min(len(found), maxOutages)] {
		worst := s.longest
		o := Outage{
			Topic: worst.Topic, Partitions: []int32{worst.Partition}, FromSeconds: worst.from.Seconds(), Seconds: worst.length().Seconds(),
			Parts: newInquiry(run, worst, s.reader).divide(),
		}
		if s.reader != nil {
			o.Reader = s.reader.name
		}
		for _, other := range s.notable { // They are in order of partition.
			overlaps := min(other.to, worst.to)-max(other.from, worst.from) >= Notable
			if overlaps && other.Partition != noPartition && other.Partition != worst.Partition && other.Partition != o.Partitions[len(o.Partitions)-1] {
				o.Partitions = append(o.Partitions, other.Partition)
			}
		}
		outages = append(outages, o)
	}
	return outages
}

// String says who waited, when, and for which partitions.
func (o Outage) String() string {
	const maxNamed = 8
	place := o.Topic
	if o.Partitions[0] != noPartition {
		place = fmt.Sprint(o.Topic, "/", o.Partitions[0])
	}
	text := fmt.Sprintf("%s took no write", place)
	if o.Reader != "" {
		text = fmt.Sprintf("%s got no record from %s", o.Reader, place)
	}
	text += fmt.Sprintf(" for %s, from %.3f s", figure.Seconds(o.Seconds), o.FromSeconds)
	others := o.Partitions[1:]
	if len(others) == 0 {
		return text
	}
	named := strings.ReplaceAll(strings.Trim(fmt.Sprint(others[:min(len(others), maxNamed)]), "[]"), " ", ", ")
	if len(others) > maxNamed {
		named += ", ..."
	}
	return fmt.Sprintf("%s. %s of the topic stalled too (%s)", text, figure.Counted(len(others), "more partition"), named)
}

// String gives its length, its cause and its text.
func (p Part) String() string {
	return fmt.Sprintf("%s of %s: %s", figure.Seconds(p.Seconds), p.Cause, p.Text)
}

// Longest is the part that took most of the time.
func (o Outage) Longest() Part {
	return slices.MaxFunc(o.Parts, func(a, b Part) int { return cmp.Compare(a.Seconds, b.Seconds) })
}

// divide cuts the stall wherever something happened, and asks what held the partition up in each piece.
func (q inquiry) divide() (parts []Part) {
	cuts := slices.DeleteFunc(q.moments(), func(t time.Duration) bool { return t <= q.from || t >= q.to })
	slices.Sort(cuts)
	from := q.from
	for _, to := range slices.Compact(append(cuts, q.to)) {
		part := q.causeAt(from)
		i := slices.IndexFunc(parts, func(other Part) bool { return other.Cause == part.Cause })
		if i < 0 {
			part.FromSeconds = from.Seconds()
			i, parts = len(parts), append(parts, part)
		}
		parts[i].Seconds, from = parts[i].Seconds+(to-from).Seconds(), to
	}
	return parts
}

// Cure joins those of the parts that took a tenth of the time or more. One wait often hides another, so that the cure
// of a single part would buy little.
func (o Outage) Cure() (cure permit.Cure) {
	var texts []string
	for _, part := range o.Parts {
		if part.Cure.Text != "" && part.Seconds >= o.Seconds/10 {
			texts, cure.Settings = append(texts, part.Cure.Text), append(cure.Settings, part.Cure.Settings...)
		}
	}
	cure.Text = strings.Join(texts, "; ")
	return cure
}

// LongestOutages is the longest of writes and the longest of reads, among those that fit.
func (r Report) LongestOutages(fits func(Outage) bool) (longest []Outage) {
	for _, ofReads := range []bool{false, true} {
		if i := slices.IndexFunc(r.Outages, func(o Outage) bool { return o.Reader != "" == ofReads && fits(o) }); i >= 0 {
			longest = append(longest, r.Outages[i])
		}
	}
	return longest
}
