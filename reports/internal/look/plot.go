package look

import (
	"fmt"
	"slices"
	"strings"
)

// Plot is lines over two axes, or else groups of lanes over one. The template "plot" draws it.
//
// Every place in it is a share of an axis, so it fills any width without scaling its text.
type Plot struct {
	// Name is for those who cannot see it, and Caption stands under the X axis.
	Name, Caption string
	// Timeline gives it the margins that all such plots share, so that their X axes line up.
	Timeline bool
	// An axis without ticks is not drawn.
	X, Y Axis
	// Shades stand behind everything, at the full height.
	Shades []Bar
	// Rule is the place of an upright dashed line, or 0 for none.
	Rule   Percent
	Lines  []Line
	Groups []Group
}

// Point is a pair of values on a plot's axes.
type Point struct{ X, Y float64 }

// Line joins points. What lies above the Y axis's Max is cut off.
type Line struct {
	Color          Color
	Dashed, Dotted bool
	Points         []Point
}

// Extent is the least and the greatest Y of some lines. Both are 0 if there are no points.
func Extent(lines []Line) (least, greatest float64) {
	var values []float64
	for _, l := range lines {
		for _, point := range l.Points {
			values = append(values, point.Y)
		}
	}
	if len(values) == 0 {
		return 0, 0
	}
	return slices.Min(values), slices.Max(values)
}

// Group is the lanes of one thing, such as a partition.
type Group struct {
	// FullTitle shows on pointing at the title.
	Title, FullTitle string
	Lanes            []Lane
}

// Lane is one row of bars, from left to right, and of dots over them.
type Lane struct {
	// Role says what the row shows of its group. Only a timeline has room for it.
	Role string
	Bars []Bar
	Dots []Dot
}

// Bar is a stretch of the X axis.
type Bar struct {
	X, Width Percent
	// Class picks its colour in style.css, unless it has a Color.
	Class string
	Color Color
	// Names are ever shorter ways to name it, of which the first that fits is drawn.
	Names []string
	// Value is always drawn, after the bar. Detail shows on pointing at the bar.
	Value, Detail string
}

// End is where the bar stops.
func (b Bar) End() Percent { return (b.X + b.Width).Rounded() }

// Dot marks one value in a lane.
type Dot struct {
	X      Percent
	Color  Color
	Radius float64
	Hollow bool
}

// Path is a line's points as SVG lists them, in a box of 100 by 100.
func (p Plot) Path(l Line) string {
	var path strings.Builder
	for _, point := range l.Points {
		fmt.Fprintf(&path, "%v,%v ", p.X.At(point.X), p.Y.Down(point.Y))
	}
	return path.String()
}
