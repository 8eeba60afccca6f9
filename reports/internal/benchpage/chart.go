package benchpage

import (
	"fmt"
	"html/template"
	"image/color"
	"slices"

	"github.com/brokerlab/brokerlab/reports/internal/look"
	"github.com/brokerlab/brokerlab/scenarios/bench"
)

type chart struct {
	Title, Note string
	Legend      []key
	SVG         template.HTML
}

type key struct {
	Label, Color string
	Dashed       bool
}

func hex(c color.RGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

// These two stand out on white and on black.
var (
	subjectColor = color.RGBA{0x3b, 0x82, 0xf6, 0xff}
	peerColor    = color.RGBA{0xd9, 0x77, 0x06, 0xff}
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

func (p palette) color(contender string) color.RGBA {
	colors := []color.RGBA{subjectColor, peerColor, look.Teal, look.Purple, look.Grey, look.Red}
	return colors[slices.Index(p, contender)%len(colors)]
}
