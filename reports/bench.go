package reports

import (
	"errors"

	"github.com/brokerlab/brokerlab/internal/scratch"
	"github.com/brokerlab/brokerlab/reports/internal/benchpage"
	"github.com/brokerlab/brokerlab/scenarios/bench"
)

// WriteBench makes dir if need be, and writes bench.json, report.html, headline.svg and a .hgrm file for each
// latency in it. The report needs no network. bench.json is written even if the rest cannot be drawn.
func WriteBench(dir string, r bench.Result) error {
	files := []scratch.File{scratch.JSON("bench.json", r)}
	page, err := benchpage.New(r)
	if err != nil {
		return errors.Join(err, scratch.Replace(dir, files...))
	}
	files = append(files, scratch.File{Name: PageFile, Write: page.Write}, scratch.File{Name: "headline.svg", Write: page.WriteHeadline})
	for _, suite := range page.Suites {
		for _, latency := range suite.Latencies {
			files = append(files, scratch.File{Name: latency.File, Write: latency.Write})
		}
	}
	return scratch.Replace(dir, files...)
}
