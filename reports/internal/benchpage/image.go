package benchpage

import (
	"fmt"
	"image/color"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// The image stands in other pages, without the report's style, so it has a fixed size. These are in points.
const (
	barPitch, textWidth, maxLabelRunes = 19, 105, 70

	headlineColumns, panelWidth, panelTitleHeight = 3, 250, 46
)

// midGrey can be read on white and on black.
var midGrey = color.RGBA{0x73, 0x7c, 0x89, 0xff}

// WriteHeadline writes the headlines as an image with no background. Without headlines the image is blank.
func (p *Page) WriteHeadline(w io.Writer) error {
	svg, err := drawHeadlines(headlinePanels(p.Result))
	if err != nil {
		return err
	}
	var document strings.Builder
	if _, err := svg.WriteTo(&document); err != nil {
		return err
	}
	// Arial has the widths of the font that the plot was laid out in, which few readers have.
	_, err = io.WriteString(w, strings.Replace(document.String(), "</svg>",
		"<style>text { font-family: Arial, 'Liberation Sans', sans-serif !important; }</style></svg>", 1))
	return err
}

func drawHeadlines(panels [][]bar) (*vgsvg.Canvas, error) {
	if len(panels) == 0 {
		return vgsvg.New(1, 1), nil
	}
	tallest := len(slices.MaxFunc(panels, func(a, b []bar) int { return len(a) - len(b) }))
	tiles := draw.Tiles{Cols: headlineColumns, Rows: (len(panels) + headlineColumns - 1) / headlineColumns, PadLeft: 4, PadX: 10}
	svg := vgsvg.New(headlineColumns*panelWidth, vg.Length(tiles.Rows*(panelTitleHeight+tallest*barPitch+8)))
	canvas := draw.New(svg)
	note := newPlot().Y.Tick.Label
	note.XAlign, note.YAlign, note.Font.Size = draw.XLeft, draw.YTop, 10
	title := note
	title.Font.Size = 14
	for i, bars := range panels {
		tile, figure := tiles.At(canvas, i%headlineColumns, i/headlineColumns), bars[0].figure
		tile.FillText(title, vg.Point{X: tile.Min.X, Y: tile.Max.Y - 8}, figure.Headline)
		tile.FillText(note, vg.Point{X: tile.Min.X, Y: tile.Max.Y - 26}, string(better(figure.Unit)))
		if err := drawBars(draw.Crop(tile, 0, 0, 8, 4-panelTitleHeight), bars); err != nil {
			return nil, err
		}
	}
	return svg, nil
}

// newPlot has no background, and axes that are only their labels.
func newPlot() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Width, axis.Tick.Length, axis.Tick.Width = 0, 0, 0
		axis.Tick.Label.Color, axis.Tick.Label.Font.Variant, axis.Tick.Label.Font.Size = midGrey, "Sans", 11
	}
	return p
}

// drawBars starts each bar at zero and writes its median after it, so the plot needs no axis. The longest bar
// leaves textWidth for that.
func drawBars(canvas draw.Canvas, bars []bar) error {
	p := newPlot()
	p.HideX()
	var names plot.ConstantTicks
	for i, b := range bars {
		y := -float64(i)
		shape, err := plotter.NewBarChart(plotter.Values{b.figure.Median}, barPitch*0.75)
		if err != nil {
			return err
		}
		fill := color.RGBA{A: 0xff}
		if _, err := fmt.Sscanf(string(b.fill), "#%02x%02x%02x", &fill.R, &fill.G, &fill.B); err != nil {
			return err
		}
		shape.Horizontal, shape.XMin, shape.Color, shape.LineStyle.Color = true, y, fill, fill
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
