// Package assesspage renders an assessment as one page of HTML, with no scripts and nothing to fetch.
//
// It is for a reader who decides and does not debug: the answer, a table of topics against outages, and what to change.
// The cause, the cure and the files of each cell are one click further.
package assesspage

import (
	"cmp"
	"embed"
	"fmt"
	"io"
	"slices"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/internal/figure"
	"github.com/brokerlab/brokerlab/reports/internal/look"
	"github.com/brokerlab/brokerlab/scenarios/assess"
)

//go:embed page.tmpl
var files embed.FS

// Group is the single failures, or the outages beyond them.
type Group struct {
	Title, Note string
	Outages     []Outage
	// Rows holds each topic's cells, with those that lose first.
	Rows [][]Cell
	// Losses has a cell for each topic that loses records, and each cause by which it does.
	Losses []Cell
}

// Outage is a column.
type Outage struct {
	assess.Outage
	// Troubled are its cells that are losing or slow, worst first.
	Troubled []Cell
}

// Cell knows its place on the page.
type Cell struct {
	assess.Cell
	Outage, Anchor string
	// Also names the other outages that have the same cure.
	Also []string
}

// Label is the figure that a cell shows.
func (c Cell) Label() string {
	switch wait := c.Outcome.LongestOutageSeconds(); {
	case c.Status == assess.Losing && c.Outcome.Lost > 0:
		return figure.Count(c.Outcome.Lost) + " lost"
	case c.Status == assess.Losing:
		return "skipped"
	case c.Status == assess.Unwritten:
		return "not written"
	case wait >= checkers.NotableOutage.Seconds():
		return fmt.Sprintf("%s %.0f s", c.Status, wait)
	}
	return string(c.Status)
}

func worstFirst(a, b Cell) int {
	return cmp.Or(cmp.Compare(b.Outcome.Lost, a.Outcome.Lost), cmp.Compare(b.Outcome.LongestOutageSeconds(), a.Outcome.LongestOutageSeconds()))
}

// Groups lays out a result, the same for the page and the terminal.
func Groups(r assess.Result) []Group {
	groups := []Group{
		{Title: "One failure at a time", Note: "These decide the verdict."},
		{Title: "Beyond one failure", Note: "Few clusters are built to come through these. They do not decide the verdict."},
	}
	for column, o := range r.Outages {
		g := &groups[0]
		if o.BeyondOneFailure {
			g = &groups[1]
		}
		if g.Rows == nil {
			g.Rows = make([][]Cell, len(o.Topics))
		}
		shown := Outage{Outage: o}
		for row, topic := range o.Topics {
			c := Cell{Cell: topic, Outage: o.Name, Anchor: fmt.Sprint("cell-", column, "-", row)}
			if g.Rows[row] = append(g.Rows[row], c); c.Cause != "" {
				shown.Troubled = append(shown.Troubled, c)
			}
		}
		slices.SortStableFunc(shown.Troubled, worstFirst)
		g.Outages = append(g.Outages, shown)
	}
	for i := range groups {
		groups[i].findLosses()
	}
	return groups
}

func (g *Group) findLosses() {
	loses := func(c Cell) bool { return c.Status == assess.Losing }
	var losing, others [][]Cell
	for _, row := range g.Rows {
		if slices.ContainsFunc(row, loses) {
			losing = append(losing, row)
		} else {
			others = append(others, row)
		}
	}
	g.Rows = append(losing, others...)
	for _, c := range slices.Concat(losing...) {
		same := slices.IndexFunc(g.Losses, func(other Cell) bool {
			return other.Name == c.Name && c.Cure != nil && other.Cure != nil && c.Cure.Works && other.Cure.Works && slices.Equal(other.Cure.Changes, c.Cure.Changes)
		})
		if loses(c) && same >= 0 {
			g.Losses[same].Also = append(g.Losses[same].Also, c.Outage)
		} else if loses(c) {
			g.Losses = append(g.Losses, c)
		}
	}
}

// Slowest is the slow cell whose cure saves the most time, or nil if no cure does.
func (g Group) Slowest() *Cell {
	cured := slices.DeleteFunc(slices.Concat(g.Rows...), func(c Cell) bool { return c.Status != assess.Slow || c.Cure == nil || !c.Cure.Works })
	if len(cured) == 0 {
		return nil
	}
	gain := func(c Cell) float64 {
		return c.Cure.Before.LongestOutageSeconds() - c.Cure.After.LongestOutageSeconds()
	}
	return new(slices.MaxFunc(cured, func(a, b Cell) int { return cmp.Compare(gain(a), gain(b)) }))
}

// Write renders the page.
func Write(w io.Writer, r assess.Result) error {
	return look.WritePage(w, files, nil, struct {
		assess.Result
		Groups []Group
	}{r, Groups(r)})
}
