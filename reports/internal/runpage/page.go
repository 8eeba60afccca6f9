// Package runpage renders the report of one run as a page of HTML, with no scripts and nothing to fetch.
//
// Its heart is a timeline of plots that share one axis of time. A plot has lines, or else lanes: rows of spans, such as
// a partition's leaders, with its ISRs below them. Leaders, ISRs, owners and faults come from the same [fold.Account]
// that the verdict read. Throughput, latency and lag come from what clients recorded, counted in the axis's buckets.
package runpage

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/reports/internal/look"
)

// The limits that keep a page readable. Each list says how much it leaves out, and history.jsonl has it all.
const (
	maxEvidenceRows = 8
	maxOutages      = 6
	maxFaultRows    = 200
	maxEventRows    = 1000
	maxClientRows   = 50
	maxTopicRows    = 50
)

//go:embed *.tmpl
var files embed.FS

type page struct {
	Result    checkers.Result
	Header    history.Header
	Tone      string
	Outcome   OutcomeTable
	Outages   excerpt[checkers.Outage]
	Anomalies []anomaly
	Timeline  timeline
	Latencies []latencyRow
	Faults    excerpt[*fold.Fault]
	Events    excerpt[*history.Line]
	Topics    excerpt[history.Topic]
	Clients   excerpt[history.Client]
}

type anomaly struct {
	checkers.Anomaly
	// Standing says whether the scenario expects it, allows it, or neither.
	Standing string
	// Tone is "bad" for a loss, and for an anomaly that fails the run.
	Tone  string
	Where excerpt[checkers.Evidence]
	View  string
	// Sights are the anomalies that follow from it, each with its View.
	Sights []anomaly
}

// excerpt is the start of a list.
type excerpt[T any] struct {
	Rows    []T
	Omitted int
}

func first[T any](limit int, rows []T) excerpt[T] {
	shown := min(limit, len(rows))
	return excerpt[T]{rows[:shown], len(rows) - shown}
}

// ViewName is the file that the page links for porcupine's view of the result's anomaly at that index.
func ViewName(anomaly int) string { return fmt.Sprintf("linearizability-%d.html", anomaly+1) }

// Write renders the page.
func Write(w io.Writer, h *history.History, r checkers.Result) error {
	axis, account := newAxis(h), fold.Of(h)
	traffic := measure(h, axis)
	functions := template.FuncMap{
		"clock":       history.Seconds,
		"percentiles": func() []string { return []string{"median", "p90", "p99", "p99.9", "max"} },
	}
	return look.WritePage(w, files, functions, page{
		Result:    r,
		Header:    h.Header,
		Tone:      tone(r),
		Outcome:   NewOutcomeTable(r, maxTopicRows),
		Outages:   first(maxOutages, r.Outages),
		Anomalies: describe(h.Header, r.Anomalies),
		Timeline:  newTimeline(h, r, axis, account, traffic),
		Latencies: traffic.latencyRows(),
		Faults:    first(maxFaultRows, account.Faults),
		Events:    first(maxEventRows, slices.DeleteFunc(slices.Clone(account.Events), isRoutine)),
		Topics:    first(maxTopicRows, h.Header.Topics),
		Clients:   first(maxClientRows, h.Header.Clients),
	})
}

func describe(header history.Header, found []checkers.Anomaly) []anomaly {
	anomalies := make([]anomaly, len(found))
	for i, f := range found {
		a := anomaly{Anomaly: f, Tone: "warn"}
		if len(f.Evidence) > 1 { // or else the explanation has said it all
			a.Where = first(maxEvidenceRows, f.Evidence)
		}
		switch {
		case slices.Contains(header.Expect, string(f.Kind)):
			a.Standing = "expected"
		case f.Kind.IsNote():
			a.Standing, a.Tone = "note", "plain"
		case slices.Contains(header.Allow, string(f.Kind)):
			a.Standing = "allowed"
		case !f.Fails(header):
			a.Standing = "left to the objectives"
		default:
			a.Standing = "not expected"
		}
		if f.Fails(header) || f.Kind == checkers.LostWrite {
			a.Tone = "bad"
		}
		if f.WriteView != nil {
			a.View = ViewName(i)
		}
		anomalies[i] = a
	}
	for i, loss := range found {
		anomalies[i].Sights = slices.DeleteFunc(slices.Clone(anomalies), func(a anomaly) bool { return !a.Follows(loss) })
	}
	return slices.DeleteFunc(anomalies, func(a anomaly) bool { return slices.ContainsFunc(found, a.Follows) })
}

// isRoutine picks start-up, syncs, and each follower's echo of what the controller decided.
func isRoutine(e *history.Line) bool {
	switch e.Event.(type) {
	case event.BecameFollower, event.LogSyncing:
		return true
	}
	return e.Time < 0
}
