package assess

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/figure"
)

// ill is a cell that is slow or losing, and the run that shows it.
type ill struct {
	cell *Cell
	run  *run
	// remedies are the cures that are left to try, best first. Cured is the run with the last that was tried.
	remedies    []remedy
	cured       *run
	curedSuffix string
}

// judge tells each topic's story by the outage's worst run, unless the topic fared worse in another. So few runs need a
// file and a cure.
func (l layout) judge(o *outage) (judged Outage, ills []*ill) {
	judged = Outage{Name: o.name, Description: o.description, BeyondOneFailure: o.beyondOneFailure, Topics: make([]Cell, len(l.base.Topics))}
	for _, r := range o.runs {
		judged.Outcome, judged.Objectives = judged.Outcome.Worst(r.result.Outcome), checkers.WorstOf(judged.Objectives, r.result.Objectives)
	}
	worstFirst := slices.SortedStableFunc(slices.Values(o.runs), func(a, b *run) int {
		return cmp.Or(cmp.Compare(b.result.Outcome.Lost, a.result.Outcome.Lost), cmp.Compare(b.result.Outcome.LongestOutageSeconds(), a.result.Outcome.LongestOutageSeconds()))
	})
	for i, t := range l.base.Topics {
		cell, shown := &judged.Topics[i], worstFirst[0]
		cell.Name, cell.Status = t.Name, statusIn(shown.result, t.Name)
		for _, r := range worstFirst {
			if status := statusIn(r.result, t.Name); gravity(status) > gravity(cell.Status) {
				cell.Status, shown = status, r
			}
			cell.Outcome = cell.Outcome.Worst(r.result.OfTopic(t.Name))
		}
		switch found := (&ill{cell: cell, run: shown}); cell.Status {
		case Losing:
			ills = append(ills, l.explainLoss(found))
		case Slow:
			ills = append(ills, l.explainWait(found))
		}
	}
	return judged, ills
}

func gravity(s Status) int { return slices.Index([]Status{Unwritten, Safe, Slow, Losing}, s) }

func statusIn(r checkers.Result, topic string) Status {
	switch o := r.OfTopic(topic); {
	case len(harms(r, topic)) > 0:
		return Losing
	case len(excesses(r, topic)) > 0:
		return Slow
	case o.WriteOutageSeconds == 0 && o.AckP99Millis == 0:
		return Unwritten
	}
	return Safe
}

// harms lists the anomalies by which a topic lost records, or a group passed some over.
func harms(r checkers.Result, topic string) []checkers.Anomaly {
	return slices.DeleteFunc(slices.Clone(r.Anomalies), func(a checkers.Anomaly) bool {
		return a.Kind != checkers.LostWrite && a.Kind != checkers.Unseen || !a.Concerns(topic)
	})
}

// excesses lists the figures of a topic that are over their limits.
func excesses(r checkers.Result, topic string) (over []checkers.Gauge) {
	notable := checkers.NotableOutage.Seconds()
	usual := map[string]float64{checkers.FailedSendsObjective: 0, checkers.WriteOutageObjective: notable, checkers.ReadOutageObjective: notable}
	for _, g := range checkers.Gauges() {
		limit, limited := usual[g.Name]
		own := slices.IndexFunc(r.Objectives, func(o checkers.Objective) bool { return o.Name == g.Name && o.Topic == topic })
		others := slices.DeleteFunc(slices.Clone(r.Objectives), func(o checkers.Objective) bool { return o.Name != g.Name || o.Topic != "" })
		value := g.Of(r.OfTopic(topic))
		isOver := limited && value > limit
		if own >= 0 {
			isOver = !r.Objectives[own].Met
		} else if len(others) > 0 {
			isOver = slices.ContainsFunc(others, func(o checkers.Objective) bool { return !o.Met && value > o.Limit })
		}
		if isOver {
			over = append(over, g)
		}
	}
	return over
}

func (l layout) explainLoss(i *ill) *ill {
	harm, count := harms(i.run.result, i.cell.Name)[0], 0
	for _, e := range harm.Evidence {
		if e.Topic == i.cell.Name {
			i.cell.Partitions, count = append(i.cell.Partitions, e.Partition), count+e.Count
		}
	}
	slices.Sort(i.cell.Partitions)
	fate, standing := "lost", "Kafka allows this: "+harm.PermittedBy
	if harm.Kind == checkers.Unseen {
		fate = "never processed"
	}
	if harm.PermittedBy == "" {
		standing = "Kafka does not permit that"
	}
	i.cell.Cause = fmt.Sprintf("%s of %s %s. %s%s.", figure.Counted(count, "record"), i.cell.Place(), fate, l.exposure(i), standing)
	i.remedies = l.remediesForLoss(i, harm)
	return i
}

func (l layout) explainWait(i *ill) *ill {
	r, topic := i.run.result, i.cell.Name
	outages := r.LongestOutages(func(o checkers.Outage) bool { return o.Topic == topic })
	var sentences []string
	for _, o := range outages {
		part := o.Longest()
		if sentences = append(sentences, fmt.Sprintf("%s. The longest part of the wait was %s.", o, part)); i.cell.Partitions == nil {
			i.cell.Partitions = slices.Sorted(slices.Values(o.Partitions))
		}
	}
	for _, g := range excesses(r, topic) {
		if g.Name != checkers.WriteOutageObjective && g.Name != checkers.ReadOutageObjective || len(outages) == 0 {
			sentences = append(sentences, fmt.Sprintf("It had %s: %s.", g.Title, g.Write(g.Of(r.OfTopic(topic)))))
		}
	}
	i.cell.Cause, i.remedies = strings.TrimSpace(strings.Join(sentences, " ")+" "+l.exposure(i)), l.remediesForWait(i, outages)
	return i
}

// exposure is a sentence on the first of the cell's partitions that the outage left without a replica, if there is one.
func (l layout) exposure(i *ill) string {
	for _, partition := range i.cell.Partitions {
		tp := event.TopicPartition{Topic: i.cell.Name, Partition: max(partition, 0)}
		ids := l.replicasOf(tp)
		switch {
		case slices.ContainsFunc(ids, func(id int32) bool { return !slices.Contains(i.run.outage.lost, id) }):
		case len(ids) == 1:
			return fmt.Sprintf("The only replica of %s is on broker %d. ", tp.Name(), ids[0])
		default:
			return fmt.Sprintf("Every replica of %s is in zone %s, on the brokers %s. ", tp.Name(), l.zoneOf(ids[0]), fault.Spell(slices.Sorted(slices.Values(ids))))
		}
	}
	return ""
}
