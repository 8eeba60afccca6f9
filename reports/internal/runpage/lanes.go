package runpage

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/brokerlab/brokerlab/checkers/history"
)

// The sizes of a lane, in pixels.
const (
	laneHeight  = 20
	groupGap    = 7
	minBarWidth = 2
	// runeWidth is a generous guess at a label's width, which only the browser knows.
	runeWidth    = 6.2
	labelPadding = 4

	// A title shares its column with the role, if its lane has one.
	maxTitleRunes = 22
	roleRunes     = 6
)

// span is a stretch of time in a lane.
type span struct {
	from, to time.Duration
	// class picks its colour in style.css.
	class string
	// labels are ever shorter ways to name it, of which the first that fits is drawn.
	labels []string
	detail string
}

// lane is a row of spans, in order of time.
type lane struct {
	// role says what the row shows of its group.
	role  string
	spans []span
}

// group is the lanes of one thing, such as a partition.
type group struct {
	title string
	lanes []lane
}

// begin ends the lane's last span at s.from, and adds s. A span like the last one only prolongs it.
func (l *lane) begin(s span) {
	if n := len(l.spans); n > 0 {
		if l.spans[n-1].detail == s.detail {
			return
		}
		l.spans[n-1].to = s.from
	}
	l.spans = append(l.spans, s)
}

// stack spreads spans that overlap over lanes, up to a limit past which they share the last.
func stack(role string, spans []span) []lane {
	const maxLanes = 6
	var lanes []lane
	for _, s := range spans {
		i := 0
		for i < min(len(lanes), maxLanes-1) && lanes[i].spans[len(lanes[i].spans)-1].to > s.from {
			i++
		}
		if i == len(lanes) {
			lanes = append(lanes, lane{role: role})
		}
		lanes[i].spans = append(lanes[i].spans, s)
	}
	return lanes
}

// row is a lane as it is drawn.
type row struct {
	Y                      int
	Title, FullTitle, Role string
	Bars                   []bar
}

type bar struct {
	X, Width, LabelX     float64
	Class, Label, Detail string
}

func layOut(axis axis, groups []group) (rows []row, height int) {
	for _, g := range groups {
		height += groupGap
		for i, l := range g.lanes {
			r := row{Y: height, Role: l.role, Bars: l.bars(axis)}
			if i == 0 {
				r.Title, r.FullTitle = shorten(g.title, maxTitleRunes-min(len(l.role), roleRunes)), g.title
			}
			rows, height = append(rows, r), height+laneHeight
		}
	}
	return rows, height + groupGap
}

func (l lane) bars(axis axis) []bar {
	var bars []bar
	for i, s := range l.spans {
		if s.from < 0 && s.to <= 0 {
			continue
		}
		left, roomEnd := axis.x(s.from), float64(dataRight)
		if i+1 < len(l.spans) {
			roomEnd = axis.x(l.spans[i+1].from)
		}
		b := bar{X: left, Width: max(minBarWidth, tenths(axis.x(s.to)-left)), Class: s.class}
		b.Detail = fmt.Sprintf("%s to %s: %s", history.Seconds(max(0, s.from)), history.Seconds(s.to), s.detail)
		b.label(s.labels, roomEnd-left-b.Width)
		bars = append(bars, b)
	}
	return bars
}

// label takes the first label that fits inside the bar, or in the free room after it.
func (b *bar) label(labels []string, roomAfter float64) {
	for _, label := range labels {
		switch width := runeWidth*float64(utf8.RuneCountInString(label)) + labelPadding; {
		case width <= b.Width:
			b.Label, b.LabelX = label, tenths(b.X+labelPadding)
			return
		case width <= roomAfter:
			b.Label, b.LabelX = label, tenths(b.X+b.Width+labelPadding)
			return
		}
	}
}
