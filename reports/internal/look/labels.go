package look

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Only the browser knows how wide a plot is, and so which labels fit. They are chosen here for each of a few ranges of
// width, and style.css hides those of class not-N in range N. These are the ranges' least widths, in pixels.
var ranges = [...]float64{280, 360, 510, 800, 1080}

// These sizes are in pixels. style.css repeats the margins.
const (
	// runeWidth is a generous guess for the plots' font.
	runeWidth = 6.4
	labelGap  = 4

	timelineLeft, timelineRight = 64, 20
	// From a width of titlesBeside, a timeline's titles stand in a wider margin, and no longer above their lanes.
	titlesBeside, wideTimelineLeft = 800, 170
	// maxLeftShare bounds the margin of any other plot. Longer titles wrap.
	maxLeftShare = 0.4
)

func textWidth(text string) float64 { return runeWidth * float64(utf8.RuneCountInString(text)) }

// Label is a text at a place on the X axis.
type Label struct {
	X    Percent
	Text string
	fits [len(ranges)]bool
}

// Class hides the label at the widths where it does not fit.
func (l Label) Class() string {
	var classes []string
	for i, fits := range l.fits {
		if !fits {
			classes = append(classes, fmt.Sprint("not-", i))
		}
	}
	return strings.Join(classes, " ")
}

// Margins is the room on each side of the X axis, in pixels.
type Margins struct{ Left, Right int }

// Margins are those that the titles, the ticks and the values need. A timeline does not use them.
func (p Plot) Margins() Margins {
	var left, right float64
	for _, t := range p.Y.Ticks {
		left = max(left, textWidth(t.Label))
	}
	if n := len(p.X.Ticks); n > 0 {
		left, right = max(left, textWidth(p.X.Ticks[0].Label)/2), textWidth(p.X.Ticks[n-1].Label)/2
	}
	for _, g := range p.Groups {
		left = max(left, textWidth(g.Title))
		for _, lane := range g.Lanes {
			for _, b := range lane.Bars {
				right = max(right, textWidth(b.Value))
			}
		}
	}
	return Margins{int(left) + 3*labelGap, int(right) + labelGap}
}

// percentWidth is the pixels in one percent of the X axis, in a plot of some width.
func (p Plot) percentWidth(width float64) float64 {
	switch {
	case !p.Timeline:
		m := p.Margins()
		return (width - min(float64(m.Left), maxLeftShare*width) - float64(m.Right)) / 100
	case width >= titlesBeside:
		return (width - wideTimelineLeft - timelineRight) / 100
	}
	return (width - timelineLeft - timelineRight) / 100
}

// XLabels names every tick where there is room, or else every second, or third, and so on.
func (p Plot) XLabels() []Label {
	labels := make([]Label, len(p.X.Ticks))
	for i, t := range p.X.Ticks {
		labels[i] = Label{X: p.X.At(t.Value), Text: t.Label}
	}
	for r, width := range ranges {
		stride := 1
		for crowded(labels, stride, p.percentWidth(width)) {
			stride++
		}
		for i := 0; i < len(labels); i += stride {
			labels[i].fits[r] = true
		}
	}
	return labels
}

func crowded(labels []Label, stride int, percentWidth float64) bool {
	for i := stride; i < len(labels); i += stride {
		a, b := labels[i-stride], labels[i]
		if float64(b.X-a.X)*percentWidth < (textWidth(a.Text)+textWidth(b.Text))/2+2*labelGap {
			return true
		}
	}
	return false
}

// Names are the labels of a lane's bar: at each width, the first name that fits inside it, or in the free room after it.
func (p Plot) Names(lane Lane, bar int) []Label {
	b, roomEnd := lane.Bars[bar], Percent(100)
	if len(b.Names) == 0 {
		return nil
	}
	if bar+1 < len(lane.Bars) {
		roomEnd = lane.Bars[bar+1].X
	}
	var labels []Label
	for r, width := range ranges {
		label, ok := b.name(roomEnd, p.percentWidth(width))
		if !ok {
			continue
		}
		at := slices.IndexFunc(labels, func(l Label) bool { return l.X == label.X && l.Text == label.Text })
		if at < 0 {
			at, labels = len(labels), append(labels, label)
		}
		labels[at].fits[r] = true
	}
	return labels
}

func (b Bar) name(roomEnd Percent, percentWidth float64) (Label, bool) {
	for _, name := range b.Names {
		switch needs := Percent((textWidth(name) + labelGap) / percentWidth); {
		case needs <= min(b.Width, roomEnd-b.X):
			return Label{X: b.X, Text: name}, true
		case needs <= roomEnd-b.End():
			return Label{X: b.End(), Text: name}, true
		}
	}
	return Label{}, false
}
