package benchpage

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/brokerlab/brokerlab/scenarios/bench"
)

const microsPerMilli = 1000

type tail struct {
	Name       string
	Percentile float64
}

var (
	p50, p99 = tail{"p50", 50}, tail{"p99", 99}
	tails    = []tail{p50, {"p90", 90}, p99, {"p99.9", 99.9}, {"p99.99", 99.99}}
)

// Latency is a decoded distribution, and the name of its file.
type Latency struct {
	Case, Contender, Name, File string

	caseIndex int
	histogram *hdrhistogram.Histogram
}

// Count is how many records were timed.
func (l Latency) Count() float64 { return float64(l.histogram.TotalCount()) }

// At is a percentile, in milliseconds.
func (l Latency) At(percentile float64) float64 {
	return float64(l.histogram.ValueAtPercentile(percentile)) / microsPerMilli
}

// Write prints HdrHistogram's percentile distribution, in milliseconds.
func (l Latency) Write(w io.Writer) error {
	const linesPerHalving = 5
	_, err := l.histogram.PercentilesPrint(w, linesPerHalving, microsPerMilli)
	return err
}

// decodeLatencies leaves out those that timed nothing.
func decodeLatencies(s bench.Suite, names fileNames) ([]Latency, error) {
	var all []Latency
	for i, c := range s.Cases {
		for _, e := range c.Entries {
			for _, l := range e.Latencies {
				h, err := hdrhistogram.Decode([]byte(l.Histogram))
				if err != nil {
					return nil, fmt.Errorf("histogram %q of %q in case %q: %w", l.Name, e.Contender, c.Name, err)
				}
				if h.TotalCount() > 0 {
					all = append(all, Latency{c.Name, e.Contender, l.Name, names.take(s.Name, c.Name, e.Contender, l.Name), i, h})
				}
			}
		}
	}
	return all, nil
}

// withPercentiles is a case with its latencies added as figures, each of one sample.
func (s Suite) withPercentiles(caseIndex int, tails []tail) bench.Case {
	c := s.Cases[caseIndex]
	c.Entries = slices.Clone(c.Entries)
	for i := range c.Entries {
		e := &c.Entries[i]
		e.Figures = slices.Clone(e.Figures)
		for _, l := range s.Latencies {
			if l.caseIndex != caseIndex || l.Contender != e.Contender {
				continue
			}
			for _, t := range tails {
				ms := l.At(t.Percentile)
				e.Figures = append(e.Figures, bench.Figure{Name: l.Name + " " + t.Name, Unit: "ms", Median: ms, Min: ms, Max: ms, Samples: []float64{ms}})
			}
		}
	}
	return c
}

// fileNames holds the names that are taken.
type fileNames map[string]bool

var unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)

func (taken fileNames) take(parts ...string) string {
	const maxStem = 120
	stem := unsafeInName.ReplaceAllString(strings.ToLower(strings.Join(parts, " ")), "-")
	stem = strings.Trim(stem[:min(len(stem), maxStem)], "-")
	name := stem
	for n := 2; name == "" || taken[name]; n++ {
		name = strings.TrimPrefix(fmt.Sprintf("%s-%d", stem, n), "-")
	}
	taken[name] = true
	return name + ".hgrm"
}
