package runpage

import (
	"html/template"

	"gonum.org/v1/plot"
)

// WithStyle adds the template style.css to t, so that another kind of report looks like this one.
func WithStyle(t *template.Template) (*template.Template, error) {
	return t.ParseFS(files, "style.css")
}

// Seconds writes a length of time as this page does.
func Seconds(s float64) string { return seconds(s) }

// CountTicks go from 0 to at least highest, as this page's do.
func CountTicks(highest float64) plot.ConstantTicks { return countTicks(highest) }
