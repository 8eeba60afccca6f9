package look

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"math"
	"strconv"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"gonum.org/v1/plot"
)

//go:embed style.css
var style string

// WritePage fills in the page.tmpl among some templates. They can use the template style.css, and the functions
// that are given here or to it.
func WritePage[Page any](w io.Writer, templates fs.FS, functions template.FuncMap, page Page) error {
	t := template.New("page.tmpl").Funcs(template.FuncMap{"count": Count, "counted": Counted, "seconds": Seconds, "latency": Duration}).Funcs(functions)
	template.Must(t.New("style.css").Parse(style))
	return template.Must(t.ParseFS(templates, "*.tmpl")).Execute(w, page)
}

// Count writes 12345 as 12,345.
func Count(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// Counted is a count with its noun, which must have a regular plural.
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Seconds is Duration for a number of seconds.
func Seconds(s float64) string { return Duration(time.Duration(s * float64(time.Second))) }

// Duration is a length of time, to about three digits.
func Duration(d time.Duration) string {
	value, unit := d.Seconds(), " s"
	if d > 0 && d < time.Second {
		value, unit = value*1000, " ms"
	}
	if value >= 100 {
		return fmt.Sprintf("%.0f%s", value, unit)
	}
	return strconv.FormatFloat(value, 'g', 3, 64) + unit
}

// CountTicks go from 0 to at least highest, in round steps.
func CountTicks(highest float64) plot.ConstantTicks {
	const maxSteps = 4
	step := RoundStep(int(math.Ceil(highest / maxSteps)))
	steps := max(1, int(math.Ceil(highest/float64(step))))
	var ticks plot.ConstantTicks
	for i := range steps + 1 {
		ticks = append(ticks, plot.Tick{Value: float64(i * step), Label: Count(i * step)})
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
