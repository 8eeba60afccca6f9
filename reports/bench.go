package reports

import (
	"errors"
	"io"
	"os"

	"github.com/brokerlab/brokerlab/reports/internal/benchpage"
	"github.com/brokerlab/brokerlab/scenarios/bench"
)

// WriteBench makes dir if need be, and writes bench.json, report.html, headline.svg and a .hgrm file for each
// latency in it. The report needs no network. bench.json is written even if the rest cannot be.
func WriteBench(dir string, r bench.Result) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	jsonErr := writeFile(dir, "bench.json", func(w io.Writer) error { return writeJSON(w, r) })
	page, err := benchpage.New(r)
	if err != nil {
		return errors.Join(jsonErr, err)
	}
	err = errors.Join(jsonErr, writeFile(dir, "report.html", page.Write), writeFile(dir, "headline.svg", page.WriteHeadline))
	for _, suite := range page.Suites {
		for _, latency := range suite.Latencies {
			err = errors.Join(err, writeFile(dir, latency.File, latency.Write))
		}
	}
	return err
}
