package benchpage

import (
	"slices"

	"github.com/brokerlab/brokerlab/reports/internal/look"
	"github.com/brokerlab/brokerlab/scenarios/bench"
)

type chart struct {
	Note   string
	Legend []key
	Plot   look.Plot
}

type key struct {
	Label  string
	Color  look.Color
	Dashed bool
}

// These two stand out on white and on black.
const (
	subjectColor look.Color = "#3b82f6"
	peerColor    look.Color = "#d97706"
)

// palette lists a suite's contenders, so that each keeps one colour in it.
type palette []string

func newPalette(cases []bench.Case) palette {
	p := palette{subject, peer}
	for _, c := range cases {
		for _, e := range c.Entries {
			p = appendNew(p, e.Contender)
		}
	}
	return p
}

func (p palette) color(contender string) look.Color {
	colors := []look.Color{subjectColor, peerColor, look.Teal, look.Purple, look.Grey, look.Red}
	return colors[slices.Index(p, contender)%len(colors)]
}
