// Package reports turns a run into files: its result, its history, and a page that explains both. It does the
// same for a sweep, a comparison of targets and a benchmark.
//
// Each result is written twice: as JSON, which is a versioned format for programs, and as report.html, which is for
// people and may change. A report decides nothing that its result does not say. Files take the place of earlier ones
// only once they are all whole.
package reports

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/scratch"
	"github.com/brokerlab/brokerlab/reports/internal/runpage"
	"github.com/brokerlab/brokerlab/scenarios"
)

// Write makes dir if need be, and writes result.json, history.jsonl and report.html in it. The report is one file
// that needs no network. For each anomaly that has porcupine's view, it links a linearizability-N.html beside it.
func Write(dir string, h *history.History, r checkers.Result) error {
	files := []scratch.File{
		scratch.JSON("result.json", r),
		{Name: "history.jsonl", Write: h.Write},
		{Name: PageFile, Write: func(w io.Writer) error { return runpage.Write(w, h, r) }},
	}
	for i, anomaly := range r.Anomalies {
		if anomaly.WriteView != nil {
			files = append(files, scratch.File{Name: runpage.ViewName(i), Write: anomaly.WriteView})
		}
	}
	return scratch.Replace(dir, append(files, serviceLogs(h)...)...)
}

// Read gives back the run that Write wrote in a folder. It judges the history again, since result.json leaves out some of
// what a report shows.
func Read(folder fs.FS) (scenarios.Outcome, error) {
	var written checkers.Result
	text, err := fs.ReadFile(folder, "result.json")
	if err == nil {
		err = json.Unmarshal(text, &written)
	}
	if err != nil {
		return scenarios.Outcome{}, fmt.Errorf("cannot read the result.json of a run: %w", err)
	}
	file, err := folder.Open("history.jsonl")
	if err != nil {
		return scenarios.Outcome{}, err
	}
	defer file.Close()
	h, err := history.Read(file)
	if err != nil {
		return scenarios.Outcome{}, fmt.Errorf("history.jsonl: %w", err)
	}
	r := checkers.Check(h)
	r.TraceHash, r.SimulatedSeconds, r.WallSeconds = written.TraceHash, written.SimulatedSeconds, written.WallSeconds
	return scenarios.Outcome{Result: r, History: h}, nil
}

// PageFile is the name of every kind of report.
const PageFile = "report.html"

// CheckFolder makes dir if need be, and says why results could not be written in it. Call it before the work.
func CheckFolder(dir string) error {
	return scratch.CheckFolder(dir, PageFile, "result.json", "history.jsonl", "sweep.json", scenarios.ExploreRecord, scenarios.TestRecord, "assess.json", "bench.json", "fidelity.json")
}

// writeResultAndPage makes dir if need be, and writes a result in it twice: as JSON, and as report.html.
func writeResultAndPage[Result any](dir, name string, r Result, page func(io.Writer, Result) error) error {
	return scratch.Replace(dir, scratch.JSON(name, r), scratch.File{Name: PageFile, Write: func(w io.Writer) error { return page(w, r) }})
}

// OutcomeText is a table of what happened to each topic and reader of a run, for a terminal.
func OutcomeText(r checkers.Result) string {
	const maxRows = 10
	table := runpage.NewOutcomeTable(r, maxRows)
	rows := [][]string{table.Head}
	for _, row := range table.Rows {
		rows = append(rows, row.Cells)
	}
	if table.Omitted > 0 {
		return columns(rows) + fmt.Sprintf("and %d more, which fared better\n", table.Omitted)
	}
	return columns(rows)
}
