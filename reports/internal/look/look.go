// Package look holds what every report has in common: its style, its plots and its way of writing figures.
//
// A report is one file that people attach to a ticket, so it has no scripts and fetches nothing. Its style sheet is
// inlined, and its plots are SVG elements that are laid out here. Names from a scenario or a cluster reach it only
// through html/template.
//
// A report is read in windows of any width, and nothing in it scrolls sideways. A [Plot] stretches while its text keeps
// its size. A table with too many columns for the window turns each row into a block: see "stacks" in style.css.
package look

import (
	"embed"
	"html/template"
	"io"
	"io/fs"
	"regexp"

	"github.com/brokerlab/brokerlab/internal/figure"
)

// Color is a colour as CSS writes it.
type Color string

// The colours of series. style.css repeats them.
const (
	Ink    Color = "#1b2230"
	Grey   Color = "#5b6472"
	Blue   Color = "#2563eb"
	Teal   Color = "#0d9488"
	Red    Color = "#dc2626"
	Purple Color = "#9333ea"
)

//go:embed style.css plot.tmpl
var shared embed.FS

var joint = regexp.MustCompile(`([._])(\pL)`)

// wrappable is a name as text that may wrap after its dots and underscores, and so need not break inside its words.
func wrappable(name string) template.HTML {
	return template.HTML(joint.ReplaceAllString(template.HTMLEscapeString(name), "$1<wbr>$2")) //nolint:gosec // The name is escaped.
}

// WritePage fills in the page.tmpl among some templates. They can use the templates style.css and plot, and the
// functions that are given here or to it.
func WritePage[Page any](w io.Writer, templates fs.FS, functions template.FuncMap, page Page) error {
	t := template.New("page.tmpl").Funcs(template.FuncMap{
		"count": figure.Count, "counted": figure.Counted, "seconds": figure.Seconds, "millis": figure.Millis, "latency": figure.Duration,
		"wrappable": wrappable,
	}).Funcs(functions)
	template.Must(t.ParseFS(shared, "*"))
	return template.Must(t.ParseFS(templates, "*.tmpl")).Execute(w, page)
}
