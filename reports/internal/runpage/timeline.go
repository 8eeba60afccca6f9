package runpage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/figure"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/reports/internal/look"
)

// The timeline shows the most eventful partitions, and folds more of them away below the plots, with those of
// internal topics.
const (
	maxShownPartitions  = 6
	maxFoldedPartitions = 200
)

type timeline struct {
	Lanes, Throughput, Latency look.Plot
	Bucket                     time.Duration
	// CutPeak is the highest throughput if the plot cuts it off, and otherwise 0.
	CutPeak int
	// Folded holds the lanes of FoldedCount partitions, and OmittedCount have none.
	Folded                                look.Plot
	ShownCount, FoldedCount, OmittedCount int
	Groups                                excerpt[groupView]
}

func newTimeline(h *history.History, r checkers.Result, axis axis, account *fold.Account, traffic *traffic) timeline {
	back := backdrop{axis, look.Plot{Timeline: true, X: axis.seconds(), Shades: faultyStretches(account.Faults).bars(axis)}}
	if h.Header.Duration > 0 {
		back.plot.Rule = axis.x(h.Header.Duration)
	}
	cluster := readCluster(h, account, axis.end)
	ranked := cluster.ranked(r.Anomalies)
	shown := first(maxShownPartitions, slices.DeleteFunc(slices.Clone(ranked), (*partition).isInternal))
	folded := first(maxFoldedPartitions, slices.DeleteFunc(ranked, func(p *partition) bool { return slices.Contains(shown.Rows, p) }))
	t := timeline{
		Lanes: back.lanes("Faults, leaders and ISRs",
			slices.Concat(faultGroups(account.Faults), anomalyGroups(r.Anomalies), cluster.overview(), cluster.groups(shown.Rows))),
		Folded:       back.lanes("Leaders and ISRs of more partitions", cluster.groups(folded.Rows)),
		Latency:      back.latency(traffic),
		Groups:       viewGroups(readGroups(h, account, axis), back),
		Bucket:       axis.bucket,
		ShownCount:   len(shown.Rows),
		FoldedCount:  len(folded.Rows),
		OmittedCount: folded.Omitted,
	}
	t.Throughput, t.CutPeak = back.throughput(traffic)
	return t
}

func faultyStretches(faults []*fold.Fault) lane {
	var spans []span
	for _, f := range faults {
		if f.Undone {
			spans = append(spans, span{from: f.From, to: f.Until})
		}
	}
	return lane{spans: merge(spans)}
}

// merge joins the spans that overlap. Each stretch keeps the text of its first.
func merge(spans []span) []span {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var merged []span
	for _, s := range spans {
		if n := len(merged); n > 0 && s.from <= merged[n-1].to {
			merged[n-1].to = max(merged[n-1].to, s.to)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// faultGroups has a group for each verb, in order of first use.
func faultGroups(faults []*fold.Fault) []group {
	var verbs []string
	spans := map[string][]span{}
	for _, f := range faults {
		if !f.Fired() {
			continue
		}
		if spans[f.Verb] == nil {
			verbs = append(verbs, f.Verb)
		}
		labels := []string{strings.Join(f.Nodes, ", ")}
		if len(f.Nodes) > 1 {
			labels = append(labels, figure.Counted(len(f.Nodes), "node"))
		}
		s := span{f.From, f.From, "fault", labels, f.Text}
		if f.Undone {
			s.to = f.Until
		}
		spans[f.Verb] = append(spans[f.Verb], s)
	}
	groups := make([]group, len(verbs))
	for i, verb := range verbs {
		groups[i] = group{verb, stack("fault", spans[verb])}
	}
	return groups
}

func anomalyGroups(anomalies []checkers.Anomaly) []group {
	var groups []group
	for _, a := range anomalies {
		var spans []span
		for _, e := range a.Evidence {
			spans = append(spans, span{from: e.From, to: e.To, class: "anomaly", detail: fmt.Sprintf("%s (%s in all)", a.Kind, figure.Count(a.Count))})
		}
		if len(spans) > 0 {
			groups = append(groups, group{string(a.Kind), []lane{{spans: merge(spans)}}})
		}
	}
	return groups
}

func (c *cluster) overview() []group {
	var groups []group
	if len(c.controller.spans) > 0 {
		groups = append(groups, group{"controller", []lane{c.controller}})
	}
	if len(c.partitions) > 1 {
		groups = append(groups, group{"all partitions", []lane{c.overall}})
	}
	return groups
}

func (p *partition) isInternal() bool { return strings.HasPrefix(p.latest.Topic, "__") }

// ranked puts partitions with anomalies first, and then those that changed most.
func (c *cluster) ranked(anomalies []checkers.Anomaly) []*partition {
	harm := map[event.TopicPartition]int{}
	for _, a := range anomalies {
		for _, e := range a.Evidence {
			harm[e.TopicPartition] += e.Count
		}
	}
	return slices.SortedFunc(maps.Values(c.partitions), func(a, b *partition) int {
		return cmp.Or(harm[b.latest.TopicPartition]-harm[a.latest.TopicPartition], b.changes-a.changes, byName(a, b))
	})
}

func byName(a, b *partition) int { return a.latest.Compare(b.latest.TopicPartition) }

func (c *cluster) groups(partitions []*partition) []group {
	var groups []group
	for _, p := range slices.SortedFunc(slices.Values(partitions), byName) {
		groups = append(groups, c.group(p))
	}
	return groups
}
