// Package bench measures brokers and the simulator.
package bench

import "time"

// ResultVersion is the version of Result's JSON.
const ResultVersion = 1

// Result is all that one benchmark run measured.
type Result struct {
	Version     int         `json:"version"`
	Started     time.Time   `json:"started"`
	WallSeconds float64     `json:"wall_seconds"`
	Quick       bool        `json:"quick"`
	Machine     []Setting   `json:"machine"`
	Contenders  []Contender `json:"contenders"`
	Suites      []Suite     `json:"suites"`
	Targets     []Target    `json:"targets"`
	// Failures say why suites are missing or cut short.
	Failures []string `json:"failures,omitempty"`
}

// Setting is a named fact, for people to read.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Contender is a broker under test.
type Contender struct {
	Name     string    `json:"name"`
	Settings []Setting `json:"settings"`
}

// Suite is the cases that answer one question.
type Suite struct {
	Name   string `json:"name"`
	Method string `json:"method"`
	Cases  []Case `json:"cases"`
}

// Case is one load, given to each contender in turn.
type Case struct {
	Name     string    `json:"name"`
	Settings []Setting `json:"settings"`
	// Series joins the cases that differ only in one quantity, which Axis names and X gives.
	Series  string  `json:"series,omitempty"`
	Axis    string  `json:"axis,omitempty"`
	X       float64 `json:"x,omitempty"`
	Entries []Entry `json:"entries"`
}

// Entry is how one contender did in a case.
type Entry struct {
	Contender string    `json:"contender"`
	Figures   []Figure  `json:"figures"`
	Latencies []Latency `json:"latencies,omitempty"`
}

// Figure is a quantity, measured once in each round.
type Figure struct {
	Name    string    `json:"name"`
	Unit    string    `json:"unit"`
	Median  float64   `json:"median"`
	Min     float64   `json:"min"`
	Max     float64   `json:"max"`
	Samples []float64 `json:"samples"`
	// Headline is a short title for a figure that belongs in the summary plot, and is empty for the rest.
	Headline string `json:"headline,omitempty"`
}

// Latency is a distribution over all rounds.
type Latency struct {
	Name string `json:"name"`
	// Histogram counts microseconds. It is in HdrHistogram's compressed V2 encoding, as base64.
	Histogram string `json:"histogram"`
}

// Target is a goal that the project has set itself, beside what this run measured.
type Target struct {
	Measure string `json:"measure"`
	// Goal puts the bound in words.
	Goal string `json:"goal"`
	// Unit is that of the numbers. It is empty for a ratio.
	Unit string `json:"unit,omitempty"`
	// Measured is what is judged: a median, or the ratio of two.
	Measured float64 `json:"measured"`
	// Min and Max are its range over the rounds. For a ratio, each round's two sides are held against each other.
	Min   float64 `json:"min"`
	Max   float64 `json:"max"`
	Bound float64 `json:"bound"`
	Met   bool    `json:"met"`
}
