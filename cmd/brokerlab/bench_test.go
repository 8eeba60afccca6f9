package main

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/scenarios/bench"
)

func TestBenchRefusesBadInput(t *testing.T) {
	for want, args := range map[string][]string{
		`no suite is called "speed"`:       {"speed"},
		"--rounds must be at least 1":      {"--rounds", "0"},
		"rounds must be from 1 to 100":     {"--rounds", "101"},
		"cannot be negative":               {"--window", "-1s"},
		"missing port":                     {"--bootstrap-server", "127.0.0.1"},
		"--bootstrap-server is empty":      {"--bootstrap-server", ""},
		"cannot measure a running cluster": {"startup", "--bootstrap-server", servetest.StartCluster(t, brokerlab, 1).Addrs[0]},
		"the baseline is not a program":    {"--baseline", t.TempDir()},
		"no-kafka-here":                    {"--kafka-home", filepath.Join(t.TempDir(), "no-kafka-here")},
	} {
		if _, stderr := exits(t, exitBadInput, append([]string{"bench", "--out", t.TempDir()}, args...)...); !strings.Contains(stderr, want) {
			t.Errorf("%q: got %q, want %q", args, stderr, want)
		}
	}
}

func TestBenchMeasuresARunningCluster(t *testing.T) {
	address, out := servetest.StartCluster(t, brokerlab, 1).Addrs[0], t.TempDir()
	exits(t, exitPass, "topics", "--bootstrap-server", address, "--create", "--topic", "brokerlab-bench")
	stdout, _ := exits(t, exitPass, "bench", "latency", "--bootstrap-server", address, "--quick", "--window", "300ms", "--json", "--out", out)
	var result bench.Result
	if err := json.Unmarshal([]byte(stdout), &result); err != nil || len(result.Suites) != 1 || len(result.Targets) != 0 {
		t.Fatalf("%v in %s", err, stdout)
	}
	for _, measured := range result.Suites[0].Cases {
		histogram, err := hdrhistogram.Decode([]byte(measured.Entries[0].Latencies[1].Histogram))
		if err != nil {
			t.Fatal(err)
		}
		if scheduled := int64(measured.X) * 3 / 10; histogram.TotalCount() < scheduled-1 || histogram.TotalCount() > scheduled+1 {
			t.Errorf("%s timed %d records of %d", measured.Name, histogram.TotalCount(), scheduled)
		}
	}
	if topics, _ := exits(t, exitPass, "topics", "--bootstrap-server", address, "--list"); topics != "brokerlab-bench\n" {
		t.Errorf("left the topics %q", topics)
	}
}

func TestInterruptedBenchKeepsWhatItMeasuredAndCleansUp(t *testing.T) {
	scratch, out := t.TempDir(), t.TempDir()
	command := brokerlab("bench", "throughput", "--quick", "--window", "400ms", "--out", out)
	command.Env = append(command.Env, "TMPDIR="+scratch)
	var stdout strings.Builder
	command.Stdout = &stdout
	stderr, err := command.StderrPipe()
	if err != nil || command.Start() != nil {
		t.Fatal("cannot start bench", err)
	}
	for lines := bufio.NewScanner(stderr); lines.Scan() && !strings.Contains(lines.Text(), "1 KB records"); {
		t.Log(lines.Text())
	}
	_ = command.Process.Signal(os.Interrupt)
	rest, _ := io.ReadAll(stderr)
	if err := command.Wait(); command.ProcessState.ExitCode() != exitUndecided || !strings.Contains(string(rest), "interrupt") {
		t.Fatalf("ended with %v: %s", err, rest)
	}
	for _, want := range []string{"throughput: 1 replica\n", "consumed, records/s", "broker CPU per GiB", "peak memory"} {
		if !strings.Contains(stdout.String(), want) {
			t.Errorf("no %q in\n%s", want, &stdout)
		}
	}
	if _, err := os.Stat(filepath.Join(out, "report.html")); err != nil {
		t.Error(err)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
