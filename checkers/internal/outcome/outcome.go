// Package outcome measures what happened to the messages: how many were lost or repeated, and how long they waited.
// It judges them against the run's objectives, and explains each outage by what the cluster was doing.
//
// Everything is measured once, for the writes of each topic and for each reader's reads of each topic. The figures of a
// topic, a group, an objective or the whole run are those of some of these parts.
package outcome

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/internal/facts"
)

// Figures is what happened to some of the workload's messages. Times and lag leave out the warm-up.
type Figures struct {
	// Lost, Repeated and Redelivered count the anomalies lost-write, duplicate and redelivery.
	Lost        int `json:"lost"`
	Repeated    int `json:"repeated"`
	Redelivered int `json:"redelivered"`
	// FailedSends counts every send that ended without an acknowledgement.
	FailedSends int `json:"failed_sends"`
	// WriteOutageSeconds is the longest time for which a partition had a send waiting, or failing, and acknowledged none.
	WriteOutageSeconds float64 `json:"write_outage_seconds"`
	// ReadOutageSeconds is the longest time for which a reader had an acknowledged record waiting in a partition, and got
	// none from it.
	ReadOutageSeconds float64 `json:"read_outage_seconds"`
	// AckP99Millis is from a send to its acknowledgement, and EndToEndP99Millis to the end of a reader's first work on it.
	AckP99Millis      float64 `json:"ack_p99_ms"`
	EndToEndP99Millis float64 `json:"end_to_end_p99_ms"`
	// PeakLag is the most acknowledged records that waited for one reader at once.
	PeakLag int `json:"peak_lag"`
}

// Named is the figures of a topic or a reader. A reader has those of the writes to its topics too.
type Named struct {
	Name    string  `json:"name"`
	Outcome Figures `json:"outcome"`
}

// Report is the outcome of a run.
type Report struct {
	Outcome Figures `json:"outcome"`
	Topics  []Named `json:"topics"`
	Groups  []Named `json:"groups"`
	// Consumers are those without a group.
	Consumers  []Named     `json:"consumers"`
	Objectives []Objective `json:"objectives"`
	// Outages holds the longest of each topic's writes, and of each reader's reads of it, if that is Notable. The longest comes first.
	Outages []Outage `json:"outages"`
}

// Anomalies is what the detectors counted, by topic. Redelivered is by group first.
type Anomalies struct {
	Lost, Repeated map[string]int
	Redelivered    map[string]map[string]int
}

// parts is some of what was measured. The reads of one reader stand together.
type parts struct {
	writes []*writes
	reads  []*reads
}

// Measure is the outcome of a run that has no flaw.
func Measure(run *facts.Run, found Anomalies) Report {
	readers := readersOf(run)
	all := parts{measureWrites(run, found), measureReads(run, readers, found)}
	r := Report{Outcome: all.figures(), Topics: []Named{}, Groups: []Named{}, Consumers: []Named{}}
	ofTopic, ofReader := all.split()
	for _, topic := range slices.Sorted(maps.Keys(ofTopic)) {
		r.Topics = append(r.Topics, Named{topic, ofTopic[topic].figures()})
	}
	for _, reader := range readers {
		if named := (Named{reader.name, ofReader[reader].figures()}); reader.group != nil {
			r.Groups = append(r.Groups, named)
		} else {
			r.Consumers = append(r.Consumers, named)
		}
	}
	r.Objectives, r.Outages = judge(run.Header, all, ofTopic, ofReader, readers), explain(run, all)
	return r
}

func (all parts) split() (ofTopic map[string]parts, ofReader map[*reader]parts) {
	ofTopic, ofReader = map[string]parts{}, map[*reader]parts{}
	for _, w := range all.writes {
		ofTopic[w.topic] = parts{writes: []*writes{w}}
	}
	for _, r := range all.reads {
		topic, reader := ofTopic[r.topic], ofReader[r.reader]
		ofTopic[r.topic] = parts{topic.writes, append(topic.reads, r)}
		ofReader[r.reader] = parts{append(reader.writes, topic.writes...), append(reader.reads, r)}
	}
	return ofTopic, ofReader
}

func (all parts) figures() (f Figures) {
	var toAck, endToEnd [][]time.Duration
	for _, w := range all.writes {
		f.Lost, f.Repeated, f.FailedSends = f.Lost+w.lost, f.Repeated+w.repeated, f.FailedSends+w.failed
		f.WriteOutageSeconds, toAck = max(f.WriteOutageSeconds, w.longest.length().Seconds()), append(toAck, w.latencies)
	}
	var own []*reads
	for i, r := range all.reads {
		f.Redelivered += r.redelivered
		f.ReadOutageSeconds, endToEnd = max(f.ReadOutageSeconds, r.longest.length().Seconds()), append(endToEnd, r.latencies)
		if own = append(own, r); i+1 == len(all.reads) || all.reads[i+1].reader != r.reader {
			f.PeakLag, own = max(f.PeakLag, peakLag(own)), nil
		}
	}
	f.AckP99Millis, f.EndToEndP99Millis = p99Millis(toAck), p99Millis(endToEnd)
	return f
}

// p99Millis is the least time that 99% of those in some sorted lists do not exceed. It is 0 if there are none.
func p99Millis(lists [][]time.Duration) float64 {
	count := 0
	for _, list := range lists {
		count += len(list)
	}
	if count == 0 {
		return 0
	}
	above := count - int(math.Ceil(0.99*float64(count)))
	var highest []time.Duration
	for _, list := range lists {
		highest = append(highest, list[max(0, len(list)-above-1):]...)
	}
	slices.SortFunc(highest, func(a, b time.Duration) int { return cmp.Compare(b, a) })
	return float64(highest[above].Microseconds()) / 1000
}

// Worst takes each figure from whichever of two has the higher.
func (f Figures) Worst(other Figures) Figures {
	return Figures{
		max(f.Lost, other.Lost), max(f.Repeated, other.Repeated), max(f.Redelivered, other.Redelivered), max(f.FailedSends, other.FailedSends),
		max(f.WriteOutageSeconds, other.WriteOutageSeconds), max(f.ReadOutageSeconds, other.ReadOutageSeconds),
		max(f.AckP99Millis, other.AckP99Millis), max(f.EndToEndP99Millis, other.EndToEndP99Millis), max(f.PeakLag, other.PeakLag),
	}
}

// LongestOutageSeconds is the longer of the write outage and the read outage.
func (f Figures) LongestOutageSeconds() float64 {
	return max(f.WriteOutageSeconds, f.ReadOutageSeconds)
}

// OfTopic is zero for a topic that the run does not have.
func (r Report) OfTopic(name string) Figures {
	if i := slices.IndexFunc(r.Topics, func(t Named) bool { return t.Name == name }); i >= 0 {
		return r.Topics[i].Outcome
	}
	return Figures{}
}
