// Package look holds what every report has in common: its style, its plots and its way of writing figures.
//
// A report is one file that people attach to a ticket, so it has no scripts and fetches nothing. Its style sheet is
// inlined, and its plots are SVG elements that are drawn here, not in the browser. Names from a scenario or a cluster
// reach it only through html/template or the plots' own escaping.
package look

import (
	"html/template"
	"image/color"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/vgsvg"
)

// The colours of text, rules and series. style.css repeats them.
var (
	Ink    = color.RGBA{0x1b, 0x22, 0x30, 0xff}
	Grey   = color.RGBA{0x5b, 0x64, 0x72, 0xff}
	Faint  = color.RGBA{0xe3, 0xe6, 0xeb, 0xff}
	Blue   = color.RGBA{0x25, 0x63, 0xeb, 0xff}
	Teal   = color.RGBA{0x0d, 0x94, 0x88, 0xff}
	Red    = color.RGBA{0xdc, 0x26, 0x26, 0xff}
	Purple = color.RGBA{0x93, 0x33, 0xea, 0xff}
)

// NewPlot has no background, and axes that are only their labels.
func NewPlot(labels color.Color) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Width, axis.Tick.Length, axis.Tick.Width = 0, 0, 0
		axis.Tick.Label.Color, axis.Tick.Label.Font.Variant, axis.Tick.Label.Font.Size = labels, "Sans", 11
		axis.Label.TextStyle.Color, axis.Label.TextStyle.Font = labels, axis.Tick.Label.Font
	}
	return p
}

// Element is a drawing as an svg element, to stand in a page.
func Element(svg *vgsvg.Canvas) (template.HTML, error) {
	var out strings.Builder
	if _, err := svg.WriteTo(&out); err != nil {
		return "", err
	}
	// Text is placed by the widths of Liberation Sans, which Arial and Helvetica share.
	document := strings.ReplaceAll(out.String(), "font-family:Liberation Sans", "font-family:Liberation Sans,Arial,Helvetica,sans-serif")
	return template.HTML(document[strings.Index(document, "<svg"):]), nil //nolint:gosec // vgsvg escapes all text.
}
