package look

import (
	_ "embed"
	"html/template"
	"io"
	"io/fs"
	"math"

	"github.com/brokerlab/brokerlab/internal/figure"

	"gonum.org/v1/plot"
)

//go:embed style.css
var style string

// WritePage fills in the page.tmpl among some templates. They can use the template style.css, and the functions
// that are given here or to it.
func WritePage[Page any](w io.Writer, templates fs.FS, functions template.FuncMap, page Page) error {
	t := template.New("page.tmpl").Funcs(template.FuncMap{
		"count": figure.Count, "counted": figure.Counted, "seconds": figure.Seconds, "millis": figure.Millis, "latency": figure.Duration,
	}).Funcs(functions)
	template.Must(t.New("style.css").Parse(style))
	return template.Must(t.ParseFS(templates, "*.tmpl")).Execute(w, page)
}

// CountTicks go from 0 to at least highest, in round steps.
func CountTicks(highest float64) plot.ConstantTicks {
	const maxSteps = 4
	step := RoundStep(int(math.Ceil(highest / maxSteps)))
	steps := max(1, int(math.Ceil(highest/float64(step))))
	var ticks plot.ConstantTicks
	for i := range steps + 1 {
		ticks = append(ticks, plot.Tick{Value: float64(i * step), Label: figure.Count(i * step)})
	}
	return ticks
}

// RoundStep is the least of 1, 2, 5, 10, 20 ... that is not below atLeast.
func RoundStep[N ~int | ~int64](atLeast N) N {
	for decade := N(1); ; decade *= 10 {
		for _, step := range []N{decade, 2 * decade, 5 * decade} {
			if step >= atLeast {
				return step
			}
		}
	}
}
