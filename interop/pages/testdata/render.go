// Render writes the reports whose results take minutes and Apache Kafka to measure, from a benchmark's saved result and
// a made-up comparison. It runs in the root module, with the arguments BENCH.JSON and DIR.
package main

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/reports"
	"github.com/brokerlab/brokerlab/scenarios/bench"
	"github.com/brokerlab/brokerlab/scenarios/fidelity"
)

func main() {
	text, err := os.ReadFile(os.Args[1])
	must(err)
	var measured bench.Result
	must(json.Unmarshal(text, &measured))
	must(reports.WriteBench(filepath.Join(os.Args[2], "bench"), measured))
	must(reports.WriteFidelity(filepath.Join(os.Args[2], "fidelity"), comparison()))
}

func comparison() fidelity.Result {
	r := fidelity.Result{Targets: []string{"sim", "local", "kafka"}, Reference: "kafka", Runs: 2, Seeds: 100}
	figures := fidelity.Figures{Lost: 1980, Repeated: 12, Redelivered: 340, UnavailableSeconds: 11.2, ReadOutageSeconds: 12.9}
	run := fidelity.Run{Folder: "run", Roles: []string{"leader", "active controller"}, Figures: figures}
	for _, name := range []string{"acks-one", "last-replica-standing"} {
		c := fidelity.Comparison{
			Scenario: name, Agreement: fidelity.OutagesDiffer, UnavailableClose: new(false),
			Fit: &fidelity.Fit{KindsShare: 0.9, MedianSeconds: 9, LeastSeconds: 8, MostSeconds: 11, OutageShare: 0.4},
		}
		for _, target := range r.Targets {
			c.Targets = append(c.Targets, fidelity.Summary{
				Target: target, Verdicts: []checkers.Verdict{checkers.Pass}, Median: figures, Runs: []fidelity.Run{run, run},
				Kinds: []checkers.Kind{checkers.LostWrite, checkers.NotLinearizable},
			})
		}
		r.Scenarios = append(r.Scenarios, c)
	}
	return r
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
