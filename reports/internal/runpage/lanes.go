package runpage

import (
	"fmt"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/reports/internal/look"
)

const (
	// minBarWidth lets an instant show in the narrowest window.
	minBarWidth look.Percent = 0.4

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

func layOut(axis axis, groups []group) (drawn []look.Group) {
	for _, g := range groups {
		if len(g.lanes) == 0 {
			continue
		}
		d := look.Group{Title: shorten(g.title, maxTitleRunes-min(len(g.lanes[0].role), roleRunes)), FullTitle: g.title}
		for _, l := range g.lanes {
			d.Lanes = append(d.Lanes, look.Lane{Role: l.role, Bars: l.bars(axis)})
		}
		drawn = append(drawn, d)
	}
	return drawn
}

func (l lane) bars(axis axis) []look.Bar {
	var bars []look.Bar
	for _, s := range l.spans {
		if s.from < 0 && s.to <= 0 {
			continue
		}
		left := axis.x(s.from)
		bars = append(bars, look.Bar{
			X: left, Width: max(minBarWidth, (axis.x(s.to) - left).Rounded()), Class: s.class, Names: s.labels,
			Detail: fmt.Sprintf("%s to %s: %s", history.Seconds(max(0, s.from)), history.Seconds(s.to), s.detail),
		})
	}
	return bars
}
