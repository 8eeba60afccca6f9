// Package runpage renders the report of one run as a page of HTML, with no scripts and nothing to fetch.
package runpage

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// The limits that keep a page readable. Each list says how much it leaves out, and history.jsonl has it all.
const (
	maxEvidenceRows = 8
	maxFaultRows    = 200
	maxEventRows    = 1000
	maxClientRows   = 50
	maxTopicRows    = 50
)

//go:embed *.tmpl style.css
var files embed.FS

type page struct {
	Result    checkers.Result
	Header    history.Header
	Anomalies []anomaly
	Timeline  timeline
	Latencies []latencyRow
	Faults    excerpt[*fault]
	Events    excerpt[history.Entry]
	Topics    excerpt[history.Topic]
	Clients   excerpt[history.Client]
}

type anomaly struct {
	checkers.Anomaly
	// Standing says whether the scenario expects it, allows it, or neither.
	Standing string
	// Tone is "bad" for an anomaly that fails the run.
	Tone  string
	Where excerpt[checkers.Evidence]
	View  string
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
	templates, err := template.New("page.tmpl").Funcs(template.FuncMap{
		"count": count, "counted": counted, "seconds": seconds, "latency": latency, "clock": clock,
	}).ParseFS(files, "*.tmpl", "style.css")
	if err != nil {
		return err
	}
	axis, faults := newAxis(h), readFaults(h)
	traffic := measure(h, axis)
	timeline, err := newTimeline(h, r, axis, faults, traffic)
	if err != nil {
		return err
	}
	return templates.Execute(w, page{
		Result:    r,
		Header:    h.Header,
		Anomalies: describe(h.Header, r.Anomalies),
		Timeline:  timeline,
		Latencies: traffic.latencyRows(),
		Faults:    first(maxFaultRows, faults),
		Events:    first(maxEventRows, notableEvents(h)),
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
		default:
			a.Standing, a.Tone = "not expected", "bad"
		}
		if f.PermittedBy == "" && !f.Kind.IsNote() {
			a.Tone = "bad"
		}
		if f.WriteView != nil {
			a.View = ViewName(i)
		}
		anomalies[i] = a
	}
	return anomalies
}

// notableEvents leaves out start-up, routine syncs, and each follower's echo of what the controller decided.
func notableEvents(h *history.History) []history.Entry {
	var entries []history.Entry
	for i := range h.Entries {
		e := &h.Entries[i]
		switch e.Event.(type) {
		case nil, event.BecameFollower, event.LogSyncing:
		default:
			if e.Time >= 0 {
				entries = append(entries, *e)
			}
		}
	}
	return entries
}

// fault is one firing, from all of its phases.
type fault struct {
	history.FaultRecord
	From, To      time.Duration
	Fired, Undone bool
}

func readFaults(h *history.History) []*fault {
	var faults []*fault
	active := map[int]*fault{}
	for i := range h.Entries {
		e := &h.Entries[i]
		switch {
		case e.Fault == nil:
		case e.Fault.Phase != history.Undone:
			f := &fault{FaultRecord: *e.Fault, From: e.Time, To: e.Time, Fired: e.Fault.Phase == history.Injected}
			faults, active[f.ID] = append(faults, f), f
		case active[e.Fault.ID] != nil:
			active[e.Fault.ID].To, active[e.Fault.ID].Undone = e.Time, true
		}
	}
	return faults
}
