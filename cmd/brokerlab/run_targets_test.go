package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

const smallScenario = `
name: small
duration: 1s
cluster: {brokers: 2, controllers: 1, config: {broker.heartbeat.interval.ms: 100}}
network: {latency: 1ms}
topics: [{name: orders, replicas: [[1, 2]]}]
producers: [{name: shop, config: {acks: all}}]
consumers: [{name: audit}]
faults:
  - {at: 0s, drop-response: shop, api: Produce, count: 1}
  - {at: 500ms, stop: leader(orders/0), for: 100ms}
`

// inScratch moves to a folder that holds a scenario, and returns the folder that takes temporary files.
func inScratch(t *testing.T, scenario string) (temporary string) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("mine.yaml", []byte(scenario), 0o600); err != nil {
		t.Fatal(err)
	}
	temporary = t.TempDir()
	t.Setenv("TMPDIR", temporary)
	t.Setenv(asProgram, "1")
	return temporary
}

func wantEmpty(t *testing.T, dir string) {
	t.Helper()
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("the run left %v (%v)", left, err)
	}
}

func TestALocalRunStopsARealProcessAndKeepsOnlyItsLogs(t *testing.T) {
	temporary := inScratch(t, smallScenario)
	stdout, _ := exits(t, exitPass, "run", "mine.yaml", "--target", "local", "--out", "out")
	wantText(t, stdout, "stop broker-1 as leader(orders/0)")
	wantText(t, string(readOutput(t, "out", "history.jsonl")), `"target":"local"`, `"kind":"node-exited"`, `"kind":"partition-changed"`)
	log := string(readOutput(t, "out/logs", "broker-1.log"))
	if !strings.Contains(log, stoppingNotice) || strings.Count(log, "starting, with data") != 2 {
		t.Errorf("broker-1 did not stop and start again:\n%s", log)
	}
	wantEmpty(t, temporary)
}

func TestAnInterruptedLocalRunLeavesNothingBehind(t *testing.T) {
	temporary := inScratch(t, smallScenario)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	status := make(chan int, 1)
	go func() {
		status <- execute(ctx, strings.Fields("run mine.yaml --target local --set duration=1h --out out"), io.Discard, io.Discard)
	}()
	for poll, serves := time.Tick(10*time.Millisecond), false; !serves; {
		select {
		case early := <-status:
			t.Fatalf("the run ended with status %d", early)
		case <-poll:
			log, _ := os.ReadFile(filepath.Join("out", "logs", "broker-2.log"))
			serves = strings.Contains(string(log), " serves on ")
		}
	}
	interrupt()
	if got := <-status; got != exitUndecided {
		t.Errorf("exited %d", got)
	}
	wantEmpty(t, temporary)
	self, err := process.NewProcess(int32(os.Getpid()))
	if err != nil {
		t.Fatal(err)
	}
	if children, _ := self.Children(); len(children) > 0 {
		t.Errorf("the run left the processes %v", children)
	}
}

func TestWhatProcessesCannotTakeIsRefusedByNameBeforeTheRun(t *testing.T) {
	for addition, want := range map[string]string{
		"  - {at: 0s, power-loss: broker-1}":         "faults.2: target local cannot inject power-loss",
		"  - {at: 0s, disk-full: broker-1}":          "cannot inject disk-full",
		"  - {at: 0s, disk-slow: broker-1, by: 1s}":  "cannot inject disk-slow",
		"  - {at: 0s, clock-jump: broker-1, by: 1s}": "cannot inject clock-jump",
		"  - {on: log-truncated, kill: broker-1}":    "cannot wait for log-truncated",
	} {
		t.Run(want, func(t *testing.T) {
			inScratch(t, smallScenario+addition)
			_, stderr := exits(t, exitBadInput, "run", "mine.yaml", "--target", "local")
			wantText(t, stderr, want)
			if _, err := os.Stat("out"); err == nil {
				t.Error("a refused run left a folder")
			}
		})
	}
	inScratch(t, smallScenario)
	for flags, want := range map[string]string{
		"--target local --trace":                         "cannot print a trace",
		"--target local --set network.bandwidth=1Mbit/s": "cannot limit network.bandwidth",
		"--target kafka --kafka-home .":                  "does not hold Kafka",
		"--kafka-home .":                                 "needs --target kafka",
	} {
		_, stderr := exits(t, exitBadInput, strings.Fields("run mine.yaml "+flags)...)
		wantText(t, stderr, want)
	}
}
