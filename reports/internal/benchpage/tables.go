package benchpage

import (
	"iter"
	"slices"

	"github.com/brokerlab/brokerlab/scenarios/bench"
)

// The contenders whose figures are judged against each other.
const (
	subject = "brokerlab"
	peer    = "kafka"
)

type column struct{ Name, Unit string }

func columnOf(f bench.Figure) column { return column{f.Name, f.Unit} }

// find is nil if the entry has no such figure, or no sample of it.
func (c column) find(e bench.Entry) *bench.Figure {
	for _, f := range e.Figures {
		if columnOf(f) == c && len(f.Samples) > 0 {
			return &f
		}
	}
	return nil
}

func columnsOf(cases ...bench.Case) []column {
	var columns []column
	for _, c := range cases {
		for _, e := range c.Entries {
			for _, f := range e.Figures {
				columns = appendNew(columns, columnOf(f))
			}
		}
	}
	return columns
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// table holds the cases that have the same figures.
type table struct {
	Columns []column
	Rows    []row
}

// row names its case only if it is the first of that case.
type row struct {
	Case, Contender string
	Cells           []*bench.Figure
}

func newTables(cases []bench.Case) []table {
	var tables []table
	for _, c := range cases {
		for columns := range evenParts(columnsOf(c)) {
			at := slices.IndexFunc(tables, func(t table) bool { return slices.Equal(t.Columns, columns) })
			if at < 0 {
				at, tables = len(tables), append(tables, table{Columns: columns})
			}
			name := c.Name
			for _, e := range c.Entries {
				r := row{Case: name, Contender: e.Contender}
				for _, column := range columns {
					r.Cells = append(r.Cells, column.find(e))
				}
				name, tables[at].Rows = "", append(tables[at].Rows, r)
			}
		}
	}
	return tables
}

// evenParts cuts a case's columns into as few tables as fit the page.
func evenParts(columns []column) iter.Seq[[]column] {
	const maxColumns = 7
	parts := max(1, (len(columns)+maxColumns-1)/maxColumns)
	return slices.Chunk(columns, max(1, (len(columns)+parts-1)/parts))
}

// loss is a figure in which brokerlab's median is worse than Kafka's.
type loss struct {
	Suite, Case  string
	Ours, Theirs bench.Figure
}

// Overlap reports whether the two ranges over the rounds meet, so that the loss may be noise.
func (l loss) Overlap() bool {
	return len(l.Ours.Samples) > 1 && l.Ours.Min <= l.Theirs.Max && l.Theirs.Min <= l.Ours.Max
}

func (p *Page) compare(s Suite) {
	for i := range s.Cases {
		c := s.withPercentiles(i, tails)
		us := slices.IndexFunc(c.Entries, func(e bench.Entry) bool { return e.Contender == subject })
		them := slices.IndexFunc(c.Entries, func(e bench.Entry) bool { return e.Contender == peer })
		if us < 0 || them < 0 {
			continue
		}
		for _, column := range columnsOf(c) {
			ours, theirs, way := column.find(c.Entries[us]), column.find(c.Entries[them]), better(column.Unit)
			if ours == nil || theirs == nil || way == "" {
				continue
			}
			p.Compared++
			if way == higher && ours.Median < theirs.Median || way == lower && ours.Median > theirs.Median {
				p.Losses = append(p.Losses, loss{s.Name, c.Name, *ours, *theirs})
			}
		}
	}
}
