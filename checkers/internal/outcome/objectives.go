package outcome

import (
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/figure"
)

// Objective is a limit and what was measured against it, both in the unit of its figure.
type Objective struct {
	Name string `json:"name"`
	// One of Topic, Group and Consumer is set, unless the limit is the whole scenario's.
	Topic    string  `json:"topic,omitempty"`
	Group    string  `json:"group,omitempty"`
	Consumer string  `json:"consumer,omitempty"`
	Limit    float64 `json:"limit"`
	Measured float64 `json:"measured"`
	Met      bool    `json:"met"`
}

// Gauge is one of the Figures.
type Gauge struct {
	// Name is that of its objective, and Title heads its column.
	Name, Title string
	Of          func(Figures) float64
	// Write gives a value its unit.
	Write func(float64) string
	// OfReads says that it depends on who reads.
	OfReads bool
	// noise is the most by which it differs between runs that fared alike.
	noise float64
	limit func(history.Objectives) (value float64, given bool)
}

// The names of some objectives.
const (
	Lost        = "lost"
	Repeated    = "repeated"
	Redelivered = "redelivered"
	FailedSends = "failed-sends"
	WriteOutage = "write-outage"
	ReadOutage  = "read-outage"
)

var gauges = []Gauge{
	counted(Lost, "lost", false, func(f Figures) int { return f.Lost }, func(o history.Objectives) *int { return o.Lost }),
	counted(Repeated, "repeated", false, func(f Figures) int { return f.Repeated }, func(o history.Objectives) *int { return o.Repeated }),
	counted(Redelivered, "redelivered", true, func(f Figures) int { return f.Redelivered }, func(o history.Objectives) *int { return o.Redelivered }),
	counted(FailedSends, "failed sends", false, func(f Figures) int { return f.FailedSends }, func(o history.Objectives) *int { return o.FailedSends }),
	timed(WriteOutage, "write outage", false, time.Second,
		func(f Figures) float64 { return f.WriteOutageSeconds }, func(o history.Objectives) *time.Duration { return o.WriteOutage }),
	timed(ReadOutage, "read outage", true, time.Second,
		func(f Figures) float64 { return f.ReadOutageSeconds }, func(o history.Objectives) *time.Duration { return o.ReadOutage }),
	timed("ack-p99", "ack p99", false, time.Millisecond,
		func(f Figures) float64 { return f.AckP99Millis }, func(o history.Objectives) *time.Duration { return o.AckP99 }),
	timed("end-to-end-p99", "end-to-end p99", true, time.Millisecond,
		func(f Figures) float64 { return f.EndToEndP99Millis }, func(o history.Objectives) *time.Duration { return o.EndToEndP99 }),
	noisy(10, counted("lag", "peak lag", true, func(f Figures) int { return f.PeakLag }, func(o history.Objectives) *int { return o.Lag })),
}

// IsClearlyBelow reports whether the figure of one outcome is lower than that of another by more than chance.
func (g Gauge) IsClearlyBelow(low, high Figures) bool {
	return g.Of(low)+g.noise < 0.8*g.Of(high)
}

func counted(name, title string, ofReads bool, of func(Figures) int, limit func(history.Objectives) *int) Gauge {
	return Gauge{
		Name: name, Title: title, OfReads: ofReads, Of: func(f Figures) float64 { return float64(of(f)) },
		Write: func(value float64) string { return figure.Count(int(value)) },
		limit: func(o history.Objectives) (float64, bool) { return inUnits(limit(o), 1) },
	}
}

func timed(name, title string, ofReads bool, unit time.Duration, of func(Figures) float64, limit func(history.Objectives) *time.Duration) Gauge {
	return Gauge{
		Name: name, Title: title, OfReads: ofReads, Of: of, noise: 0.5,
		Write: func(value float64) string { return figure.Seconds(value * unit.Seconds()) },
		limit: func(o history.Objectives) (float64, bool) { return inUnits(limit(o), unit) },
	}
}

func noisy(noise float64, g Gauge) Gauge {
	g.noise = noise
	return g
}

func inUnits[T int | time.Duration](limit *T, unit T) (value float64, given bool) {
	if limit == nil {
		return 0, false
	}
	return float64(*limit) / float64(unit), true
}

// Gauges lists the figures in the order in which they are shown.
func Gauges() []Gauge { return slices.Clone(gauges) }

// Gauge is the figure that the objective limits.
func (o Objective) Gauge() Gauge { return gaugeOf(o.Name) }

func gaugeOf(name string) Gauge {
	return gauges[slices.IndexFunc(gauges, func(g Gauge) bool { return g.Name == name })]
}

// Title is the objective's name, and whose it is.
func (o Objective) Title() string {
	switch {
	case o.Topic != "":
		return o.Name + " of topic " + o.Topic
	case o.Group != "":
		return o.Name + " of group " + o.Group
	case o.Consumer != "":
		return o.Name + " of " + o.Consumer
	}
	return o.Name
}

// String is a sentence.
func (o Objective) String() string {
	fate, write := "missed", o.Gauge().Write
	if o.Met {
		fate = "met"
	}
	return fmt.Sprintf("The objective %s is %s: %s, and the limit is %s.", o.Title(), fate, write(o.Measured), write(o.Limit))
}

// IsLimited reports whether some objective of a run limits a figure of a topic's writes.
func IsLimited(header history.Header, name, topic string) bool {
	has := func(o history.Objectives) bool { return gaugeOf(name).isLimitedBy(o) }
	return has(header.Objectives) ||
		slices.ContainsFunc(header.Topics, func(t history.Topic) bool { return t.Name == topic && has(t.Objectives) }) ||
		slices.ContainsFunc(header.Clients, func(c history.Client) bool { return has(c.Objectives) && slices.Contains(c.AllTopics(), topic) })
}

func (g Gauge) isLimitedBy(o history.Objectives) bool {
	_, given := g.limit(o)
	return given
}

// judge measures the scenario's own limits on whatever has no limit of its own on that figure.
func judge(header history.Header, all parts, ofTopic map[string]parts, ofReader map[*reader]parts, readers []*reader) []Objective {
	judged := []Objective{}
	if !header.HasObjectives() {
		return judged
	}
	own := map[string]history.Objectives{}
	for _, t := range header.Topics {
		own[t.Name] = t.Objectives
	}
	for _, g := range gauges {
		add := func(o Objective, limits history.Objectives, of parts) {
			if limit, given := g.limit(limits); given {
				o.Name, o.Limit, o.Measured = g.Name, limit, g.Of(of.figures())
				o.Met = o.Measured <= limit
				judged = append(judged, o)
			}
		}
		add(Objective{}, header.Objectives, parts{
			slices.DeleteFunc(slices.Clone(all.writes), func(w *writes) bool { return g.isLimitedBy(own[w.topic]) }),
			slices.DeleteFunc(slices.Clone(all.reads), func(r *reads) bool { return g.isLimitedBy(own[r.topic]) || g.isLimitedBy(r.reader.objectives) }),
		})
		for _, t := range header.Topics {
			add(Objective{Topic: t.Name}, t.Objectives, ofTopic[t.Name])
		}
		for _, r := range readers {
			if r.group != nil {
				add(Objective{Group: r.name}, r.objectives, ofReader[r])
			} else {
				add(Objective{Consumer: r.name}, r.objectives, ofReader[r])
			}
		}
	}
	return judged
}

// WorstOf joins the objectives of two runs of one scenario. The first may have none.
func WorstOf(some, others []Objective) []Objective {
	worst := slices.Clone(others)
	for i := range min(len(some), len(others)) {
		if some[i].Measured > others[i].Measured {
			worst[i] = some[i]
		}
	}
	return worst
}
