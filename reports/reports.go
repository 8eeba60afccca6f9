// Package reports turns a run into files: its result, its history, and a page that explains both.
package reports

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/reports/internal/runpage"
)

// Write makes dir if need be, and writes result.json, history.jsonl and report.html in it. The report is one file
// that needs no network. For each anomaly that has porcupine's view, it links a linearizability-N.html beside it.
func Write(dir string, h *history.History, r checkers.Result) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	err := errors.Join(
		writeFile(dir, "result.json", func(w io.Writer) error { return writeJSON(w, r) }),
		writeFile(dir, "history.jsonl", h.Write),
		writeFile(dir, "report.html", func(w io.Writer) error { return runpage.Write(w, h, r) }),
	)
	for i, anomaly := range r.Anomalies {
		if anomaly.WriteView != nil {
			err = errors.Join(err, writeFile(dir, runpage.ViewName(i), anomaly.WriteView))
		}
	}
	return err
}

func writeJSON[Result any](w io.Writer, r Result) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

func writeFile(dir, name string, write func(io.Writer) error) error {
	file, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	if err := errors.Join(write(buffered), buffered.Flush(), file.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", file.Name(), err)
	}
	return nil
}

// writeResultAndPage makes dir if need be, and writes a result in it twice: as JSON, and as report.html.
func writeResultAndPage[Result any](dir, name string, r Result, page func(io.Writer, Result) error) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return errors.Join(
		writeFile(dir, name, func(w io.Writer) error { return writeJSON(w, r) }),
		writeFile(dir, "report.html", func(w io.Writer) error { return page(w, r) }),
	)
}
