package runpage

import (
	"cmp"
	"slices"

	"github.com/brokerlab/brokerlab/checkers"
)

// OutcomeTable is the figures of a run's topics and readers in words, the same for the page and the terminal.
type OutcomeTable struct {
	Head []string
	Rows []OutcomeRow
	// Omitted counts the topics and readers that fared better than all that are shown.
	Omitted int
}

// OutcomeRow is a topic or a reader. A figure that does not apply to it is empty.
type OutcomeRow struct {
	Cells []string
	Loses bool
}

// NewOutcomeTable shows up to so many topics, and as many groups and other consumers. It leaves out the columns of
// readers if there are none.
func NewOutcomeTable(r checkers.Result, limit int) OutcomeTable {
	t, hasReaders := OutcomeTable{Head: []string{""}}, len(r.Groups)+len(r.Consumers) > 0
	gauges := slices.DeleteFunc(checkers.Gauges(), func(g checkers.Gauge) bool { return g.OfReads && !hasReaders })
	for _, g := range gauges {
		t.Head = append(t.Head, g.Title)
	}
	for _, part := range []struct {
		kind string
		all  []checkers.NamedOutcome
	}{{"topic", r.Topics}, {"group", r.Groups}, {"consumer", r.Consumers}} {
		shown := slices.Clone(part.all)
		if len(shown) > limit {
			slices.SortStableFunc(shown, worstFirst)
			shown, t.Omitted = shown[:limit], t.Omitted+len(shown)-limit
		}
		for _, one := range shown {
			row := OutcomeRow{[]string{part.kind + " " + one.Name}, part.kind == "topic" && one.Outcome.Lost > 0}
			for _, g := range gauges {
				if row.Cells = append(row.Cells, ""); g.OfReads || part.kind == "topic" {
					row.Cells[len(row.Cells)-1] = g.Write(g.Of(one.Outcome))
				}
			}
			t.Rows = append(t.Rows, row)
		}
	}
	return t
}

func worstFirst(a, b checkers.NamedOutcome) int {
	return cmp.Or(cmp.Compare(b.Outcome.Lost, a.Outcome.Lost), cmp.Compare(b.Outcome.LongestOutageSeconds(), a.Outcome.LongestOutageSeconds()))
}

// tone is the colour of a result. Green needs every record written once, and no outage that objectives have not judged.
func tone(r checkers.Result) string {
	switch {
	case r.Verdict == checkers.Fail || r.IsHarmful():
		return "bad"
	case r.Verdict == checkers.Unknown || len(r.Outages) > 0 && len(r.Objectives) == 0 || r.Outcome.FailedSends > 0 || r.Outcome.Repeated > 0:
		return "warn"
	}
	return "pass"
}
