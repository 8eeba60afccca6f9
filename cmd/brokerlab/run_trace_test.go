package main

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func shortRun(dir string, flags ...string) []string {
	return append([]string{"run", "acks-one", "--json", "--out", dir, "--set", "producers.rate=5"}, flags...)
}

func TestATraceDecodesEverythingAndLeavesTheRunAsItWas(t *testing.T) {
	dir := t.TempDir()
	plain, _ := exits(t, exitPass, shortRun(dir)...)
	traced, _ := exits(t, exitPass, shortRun(dir, "--trace-file", filepath.Join(dir, "trace"))...)
	if a, b := decodeResult(t, []byte(plain)).TraceHash, decodeResult(t, []byte(traced)).TraceHash; a != b {
		t.Errorf("the trace hash is %s without a trace, and %s with one", a, b)
	}
	trace := string(readOutput(t, dir, "trace"))
	for _, part := range []string{
		"CreateTopics v", "Acks=1", " records at ", "MsgApp Term=", "MetadataPoll #", "ErrorCode=FENCED_LEADER_EPOCH",
		"5.000000  fault    injected: isolate", "log-truncated: broker",
	} {
		if !strings.Contains(trace, part) {
			t.Errorf("%q is not in the trace", part)
		}
	}
	for line := range strings.Lines(trace) {
		if strings.Contains(line, "not decode") || strings.Contains(line, "no request") {
			t.Fatal(line)
		}
	}
}

func TestATraceIsFilteredByNodeAndTime(t *testing.T) {
	_, stderr := exits(t, exitPass, shortRun(t.TempDir(), "--trace", "--trace-node", "broker-2", "--trace-from", "1s", "--trace-to", "2s")...)
	trace, _, _ := strings.Cut(stderr, "\nReport:")
	wantText(t, trace, "request  broker-2 -> ", " -> broker-2  Fetch v")
	for line := range strings.Lines(trace) {
		if at, err := strconv.ParseFloat(strings.Fields(line)[0], 64); err != nil || at < 1 || at > 2 || !strings.Contains(line, "broker-2") {
			t.Fatalf("the filter let through: %s", line)
		}
	}
}

func TestATraceThatCannotBeMadeIsBadInput(t *testing.T) {
	dir := t.TempDir()
	for want, flags := range map[string][]string{
		`no node "brokr-1"`: {"--trace-node", "brokr-1"},
		"after its end":     {"--trace-from", "2s", "--trace-to", "1s"},
		"--trace-file":      {"--trace-file", dir},
	} {
		_, stderr := exits(t, exitBadInput, shortRun(dir, flags...)...)
		wantText(t, stderr, want)
	}
}
