package pages

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

var shots = flag.String("shots", "", "a folder for a picture of each page")

//go:embed testdata/measure.js
var measure string

func TestMain(m *testing.M) { harness.Main(m) }

func TestEveryReportCanBeReadAtEveryWidth(t *testing.T) {
	saved := t.TempDir()
	pages := []page{{"bench", filepath.Join(saved, "bench"), "Percentiles"}, {"fidelity", filepath.Join(saved, "fidelity"), "write outage"}}
	var running sync.WaitGroup
	defer running.Wait()
	for _, report := range []struct {
		name string
		args []string
		// shows is a part of the page that makes it worth measuring.
		shows string
	}{
		{"run", []string{"run", "acks-one"}, "old leader"},
		{"groups", []string{"run", "testdata/long-names.yaml"}, "longest unread"},
		{"service", []string{
			"run", "testdata/service.yaml", "--", harness.Brokerlab().Path,
			"console-consumer", "--bootstrap-server", "{brokers}", "--topic", "orders", "--group", "printer", "--from-beginning",
		}, "stalled"},
		{"sweep", []string{
			"sweep", "durability", "--seeds", "1", "--vary", "producers.config.acks=1,all",
			"--vary", "cluster.config.min.insync.replicas=1,2", "--vary", "cluster.config.unclean.leader.election.enable=true",
		}, "runs with loss"},
		{"sweep-with-readers", []string{
			"sweep", "testdata/long-names.yaml", "--seeds", "1", "--vary", "producers.config.acks=1,all",
			"--vary", "consumers.config.partition.assignment.strategy=org.apache.kafka.clients.consumer.CooperativeStickyAssignor",
		}, "redelivered"},
		{"assess", []string{"assess", "testdata/long-names.yaml", "--seeds", "1"}, "What to change"},
	} {
		dir := t.TempDir()
		running.Go(func() {
			// The verdict sets the exit status, and any verdict has a report.
			output, _ := harness.Brokerlab(append([]string{report.args[0], "--out", dir}, report.args[1:]...)...).CombinedOutput()
			if _, err := os.Stat(filepath.Join(dir, "report.html")); err != nil {
				t.Errorf("%q wrote no report:\n%s", report.args, output)
			}
		})
		pages = append(pages, page{report.name, dir, report.shows})
	}
	harness.RunToolchain(t, "../..", nil, "go", "run", "interop/pages/testdata/render.go", "interop/pages/testdata/bench.json", saved)
	running.Wait()

	tab, stop := chromedp.NewContext(harness.Chromium(t))
	t.Cleanup(stop)
	for _, p := range pages {
		t.Run(p.name, func(t *testing.T) { p.read(tab, t) })
	}
}

type page struct{ name, dir, shows string }

// read measures the report at each width.
func (p page) read(tab context.Context, t *testing.T) {
	file := filepath.Join(p.dir, "report.html")
	markup, err := os.ReadFile(file)
	servetest.Must(t, err)
	if !strings.Contains(string(markup), p.shows) {
		t.Fatalf("the report lacks %q", p.shows)
	}
	servetest.Must(t, chromedp.Do(tab, chromedp.Navigate("file://"+file)))
	for _, width := range []int64{420, 640, 900, 1280} {
		servetest.Must(t, chromedp.Do(tab, chromedp.EmulateViewport(width, 860)))
		if *shots != "" {
			image, err := chromedp.Run(tab, chromedp.FullScreenshot(100))
			servetest.Must(t, err)
			servetest.Must(t, os.WriteFile(filepath.Join(*shots, fmt.Sprintf("%s-%d.png", p.name, width)), image, 0o644))
		}
		problems, err := chromedp.Run(tab, chromedp.Evaluate[[]string]("(\n"+measure+")()"))
		servetest.Must(t, err)
		if len(problems) > 0 {
			t.Errorf("at %d px it has %d problems:\n%s", width, len(problems), strings.Join(problems[:min(len(problems), 6)], "\n"))
		}
	}
}
