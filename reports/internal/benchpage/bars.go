package benchpage

import (
	"fmt"
	"html/template"
	"image/color"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/brokerlab/brokerlab/reports/internal/look"
	"github.com/brokerlab/brokerlab/scenarios/bench"
)

const (
	barPitch, maxLabelRunes = 19, 70
	cpuWidth                = 1100

	headlineColumns, panelWidth, panelTitleHeight = 3, 250, 46
)

// midGrey can be read on white and on black.
var midGrey = color.RGBA{0x73, 0x7c, 0x89, 0xff}

type bar struct {
	label  string
	fill   color.RGBA
	figure bench.Figure
}

// drawBars starts each bar at zero and writes its median after it, so the plot needs no axis. The longest bar
// leaves textWidth for that.
func drawBars(canvas draw.Canvas, bars []bar, ink color.Color, textWidth vg.Length) error {
	p := look.NewPlot(ink)
	p.HideX()
	var names plot.ConstantTicks
	for i, b := range bars {
		y := -float64(i)
		shape, err := plotter.NewBarChart(plotter.Values{b.figure.Median}, barPitch*0.75)
		if err != nil {
			return err
		}
		shape.Horizontal, shape.XMin, shape.Color, shape.LineStyle.Color = true, y, b.fill, b.fill
		p.Add(shape)
		names = append(names, plot.Tick{Value: y, Label: fmt.Sprintf("%.*s", maxLabelRunes, b.label)})
	}
	p.X.Min, p.X.Max = 0, max(p.X.Max, 1e-9)
	p.Y.Tick.Marker, p.Y.Min, p.Y.Max = names, 0.5-float64(len(bars)), 0.5
	// The medians are written apart from the plot, which would otherwise shrink by a width that depends on them.
	area := draw.Crop(canvas, 0, -textWidth, 0, 0)
	p.Draw(area)
	data := p.DataCanvas(area)
	x, y := p.Transforms(&data)
	style := p.Y.Tick.Label
	style.XAlign = draw.XLeft
	for i, b := range bars {
		canvas.FillText(style, vg.Point{X: x(b.figure.Median) + 5, Y: y(-float64(i)) + style.FontExtents().Descent}, quantity(b.figure.Median, b.figure.Unit))
	}
	return nil
}

// cpuChart is nil for a suite with no figure in time per GiB. It shows the first such figure.
func cpuChart(cases []bench.Case, colors palette) (*chart, error) {
	columns := columnsOf(cases...)
	at := slices.IndexFunc(columns, func(c column) bool { return isTimePerGiB(c.Unit) })
	if at < 0 {
		return nil, nil
	}
	result := &chart{Title: columns[at].Name, Note: string(lower)}
	var bars []bar
	for _, c := range cases {
		label := c.Name
		for _, e := range c.Entries {
			if f := columns[at].find(e); f != nil {
				fill := colors.color(e.Contender)
				label, bars = "", append(bars, bar{label, fill, *f})
				result.Legend = appendNew(result.Legend, key{Label: e.Contender, Color: hex(fill)})
			}
		}
	}
	if len(bars) == 0 {
		return nil, nil
	}
	svg := vgsvg.New(cpuWidth, vg.Length(len(bars)*barPitch+8))
	err := drawBars(draw.Crop(draw.New(svg), 12, 0, 0, 0), bars, look.Ink, 90)
	if err == nil {
		result.SVG, err = look.Element(svg)
	}
	return result, err
}

// headlinePanels has the bars of each headline, from the first case that has it.
func headlinePanels(r bench.Result) (panels [][]bar) {
	taken := map[string]bool{"": true}
	for _, s := range r.Suites {
		colors := newPalette(s.Cases)
		for _, c := range s.Cases {
			for _, column := range columnsOf(c) {
				var bars []bar
				for _, e := range c.Entries {
					if f := column.find(e); f != nil && !taken[f.Headline] {
						bars = append(bars, bar{e.Contender, colors.color(e.Contender), *f})
					}
				}
				if len(bars) > 0 {
					taken[bars[0].figure.Headline], panels = true, append(panels, bars)
				}
			}
		}
	}
	return panels
}

// headlinePlot is empty if no figure is a headline.
func headlinePlot(r bench.Result) (template.HTML, error) {
	panels := headlinePanels(r)
	if len(panels) == 0 {
		return "", nil
	}
	tallest := len(slices.MaxFunc(panels, func(a, b []bar) int { return len(a) - len(b) }))
	tiles := draw.Tiles{Cols: headlineColumns, Rows: (len(panels) + headlineColumns - 1) / headlineColumns, PadLeft: 4, PadX: 10}
	svg := vgsvg.New(headlineColumns*panelWidth, vg.Length(tiles.Rows*(panelTitleHeight+tallest*barPitch+8)))
	canvas := draw.New(svg)
	note := look.NewPlot(midGrey).Y.Tick.Label
	note.XAlign, note.YAlign, note.Font.Size = draw.XLeft, draw.YTop, 10
	title := note
	title.Font.Size = 14
	for i, bars := range panels {
		tile, figure := tiles.At(canvas, i%headlineColumns, i/headlineColumns), bars[0].figure
		tile.FillText(title, vg.Point{X: tile.Min.X, Y: tile.Max.Y - 8}, figure.Headline)
		tile.FillText(note, vg.Point{X: tile.Min.X, Y: tile.Max.Y - 26}, string(better(figure.Unit)))
		if err := drawBars(draw.Crop(tile, 0, 0, 8, 4-panelTitleHeight), bars, midGrey, 105); err != nil {
			return "", err
		}
	}
	return look.Element(svg)
}

// WriteHeadline writes the headline plot as an image with no background. Without headlines the image is blank.
func (p *Page) WriteHeadline(w io.Writer) error {
	if p.Headline == "" {
		_, err := vgsvg.New(1, 1).WriteTo(w)
		return err
	}
	// Arial has the widths of the font that the plot was laid out in, which few readers have.
	_, err := io.WriteString(w, strings.Replace(string(p.Headline), "</svg>",
		"<style>text { font-family: Arial, 'Liberation Sans', sans-serif !important; }</style></svg>", 1))
	return err
}
