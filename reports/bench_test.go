package reports_test

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/brokerlab/brokerlab/reports"
	"github.com/brokerlab/brokerlab/scenarios/bench"
)

// evenLatency has one record at each of 1 to records times step microseconds.
func evenLatency(t *testing.T, name string, records, step int64) bench.Latency {
	t.Helper()
	h := hdrhistogram.New(1, 1e7, 3)
	for i := range records {
		if err := h.RecordValue((i + 1) * step); err != nil {
			t.Fatal(err)
		}
	}
	encoded, err := h.Encode(hdrhistogram.V2CompressedEncodingCookieBase)
	if err != nil {
		t.Fatal(err)
	}
	return bench.Latency{Name: name, Histogram: string(encoded)}
}

// contest has brokerlab ahead in its rate and latency, and behind in CPU. All free text holds name.
func contest(t *testing.T, name string) bench.Result {
	t.Helper()
	figure := func(name, unit string, median float64) bench.Figure {
		return bench.Figure{Name: name, Unit: unit, Median: median, Min: median - 1, Max: median + 1, Samples: []float64{median - 1, median, median + 1}, Headline: name}
	}
	settings := []bench.Setting{{Name: name, Value: name}}
	suite := bench.Suite{Name: name, Method: name}
	for _, x := range []float64{1000, 50000} {
		entry := func(contender string, rate, cpu float64, step int64) bench.Entry {
			return bench.Entry{
				Contender: contender, Latencies: []bench.Latency{evenLatency(t, name, 100, step)},
				Figures: []bench.Figure{figure("rate "+name, "records/s", rate), figure("CPU", "s/GiB", cpu)},
			}
		}
		suite.Cases = append(suite.Cases, bench.Case{
			Name: name, Settings: settings, Series: name, Axis: name, X: x,
			Entries: []bench.Entry{entry("brokerlab", 2*x, 7, 10), entry("kafka", x, 3, 20)},
		})
	}
	return bench.Result{
		Machine: settings, Contenders: []bench.Contender{{Name: name, Settings: settings}}, Suites: []bench.Suite{suite},
		Targets: []bench.Target{{Measure: "speed", Goal: name, Measured: 2, Bound: 1, Met: true}, {Measure: "thrift", Goal: name, Unit: "s", Measured: 2.33, Min: 2, Max: 3, Bound: 0.5}},
	}
}

// benchFiles is the text of each file written, by its name.
func benchFiles(t *testing.T, r bench.Result) map[string]string {
	t.Helper()
	dir := t.TempDir()
	if err := reports.WriteBench(dir, r); err != nil {
		t.Fatal(err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		files[entry.Name()] = string(content)
	}
	if err := xml.Unmarshal([]byte(files["headline.svg"]), &struct{}{}); err != nil {
		t.Errorf("headline.svg: %v", err)
	}
	return files
}

func wantWords(t *testing.T, markup string, phrases ...string) {
	t.Helper()
	words := strings.Join(strings.Fields(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(markup, " ")), " ")
	for _, phrase := range phrases {
		if !strings.Contains(words, phrase) {
			t.Errorf("%q is missing", phrase)
		}
	}
}

func TestBenchReportGivesTargetsLossesAndFigures(t *testing.T) {
	result := contest(t, "load")
	files := benchFiles(t, result)
	wantWords(t, files["report.html"], "1 of 2 measured targets met", "speed load 2 1 met", "thrift load 2.33 s 2 to 3 0.5 s missed",
		"2 of 14 figures", "load: load CPU 7 s/GiB 3 s/GiB", "brokerlab 100,000 99,999 – 100,001 7 6 – 8", "kafka load 100 1 1.8 1.98 2 2 2")
	// Two headlines, the CPU bars, two figures and two percentiles against the axis, and the curves of two cases.
	if plots := strings.Count(files["report.html"], "<figure"); plots != 9 {
		t.Errorf("%d plots, want 9", plots)
	}
	wantWords(t, files["headline.svg"], "rate load higher is better", "2,000 records/s 1,000 records/s", "CPU lower is better")
	wantWords(t, files["load-load-kafka-load.hgrm"], "Max = 2.000, Total count = 100]")
	var read bench.Result
	if err := json.Unmarshal([]byte(files["bench.json"]), &read); err != nil || !reflect.DeepEqual(read, result) {
		t.Errorf("bench.json reads back as %+v, %v", read, err)
	}
}

func TestBenchNamesStayTextAndMakeSafeFileNames(t *testing.T) {
	files := benchFiles(t, contest(t, `../<script>"&`+strings.Repeat("long", 100)))
	if len(files) != 3+4 {
		t.Errorf("%d files, want one for each of 4 latencies and 3 more", len(files))
	}
	for name, content := range files {
		if !regexp.MustCompile(`^[a-z0-9][a-z0-9-]*\.[a-z]+$`).MatchString(name) {
			t.Errorf("a file is named %q", name)
		}
		if name != "bench.json" && strings.Contains(content, "<script") {
			t.Errorf("%s has a name as markup", name)
		}
	}
}

func TestBenchReportOfLittleOrNothing(t *testing.T) {
	sparse := contest(t, "load")
	sparse.Targets = nil
	for i := range sparse.Suites[0].Cases {
		sparse.Suites[0].Cases[i].Entries = []bench.Entry{{
			Contender: "brokerlab",
			Figures:   []bench.Figure{{Name: "unmeasured", Unit: "ms/GiB"}, {Name: "zero", Samples: []float64{0}, Headline: "zero"}},
			Latencies: []bench.Latency{evenLatency(t, "empty", 0, 1), evenLatency(t, "instant", 1, 0)},
		}}
	}
	for i, result := range []bench.Result{{}, {Suites: []bench.Suite{{Cases: []bench.Case{{}}}}}, sparse} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			page := benchFiles(t, result)["report.html"]
			wantWords(t, page, "measured no target", "no case with both brokerlab and Kafka")
			if strings.Contains(page, "NaN") {
				t.Error("the page has a NaN")
			}
		})
	}
}

func TestBenchKeepsItsJSONWhenAHistogramIsDamaged(t *testing.T) {
	result, dir := contest(t, "load"), t.TempDir()
	result.Suites[0].Cases[0].Entries[1].Latencies[0].Histogram = "damaged"
	if err := reports.WriteBench(dir, result); err == nil || !strings.Contains(err.Error(), `histogram "load" of "kafka"`) {
		t.Errorf("got %v, want an error that names the histogram", err)
	}
	if _, err := os.Stat(filepath.Join(dir, "bench.json")); err != nil {
		t.Error(err)
	}
}
