package main

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/scenarios"
)

func TestSweepPrintsATableAndWritesItsFiles(t *testing.T) {
	dir := t.TempDir()
	args := []string{"sweep", "durability", "--vary", "producers.config.acks=1, all", "--vary", `description="<b>a,b</b>"`, "--seeds", "1", "--out", dir}
	table, _ := exits(t, exitPass, args...)
	wantText(t, table, "acks  description", "runs with loss", "1/1", "all   <b>a,b</b>", "0/1")
	page := string(readOutput(t, dir, "report.html"))
	if strings.Count(page, "<figure") != 3 || strings.Contains(page, "<b>a,b") {
		t.Error("the page should have three plots, and show values as text")
	}
	var written, printed scenarios.SweepResult
	if err := json.Unmarshal(readOutput(t, dir, "sweep.json"), &written); err != nil {
		t.Fatal(err)
	}
	again, _ := exits(t, exitPass, append(args, "--json")...)
	if err := json.Unmarshal([]byte(again), &printed); err != nil || !reflect.DeepEqual(written, printed) {
		t.Errorf("wrote %+v, and then printed %+v, %v", written, printed, err)
	}
}

func TestASweepWhoseFaultNeverFiresIsUndecided(t *testing.T) {
	table, _ := exits(t, exitUndecided, "sweep", "steady", "--set", "duration=1s", "--set", "producers=[]", "--seeds", "1", "--out", t.TempDir(),
		"--vary", `faults=[],"[{on: topic-deleted, kill: broker-1}]"`)
	wantText(t, table, "UNKNOWN in 1 of 1 runs with faults=[{on: topic-deleted")
}

func TestAMistakeInASweepIsBadInput(t *testing.T) {
	for args, want := range map[string]string{
		"":                                 "--vary is required",
		"--vary seed":                      "expected PATH=A,B",
		"--vary seed=1,,2":                 "a value is empty",
		"--vary seed=1,1":                  "same value twice",
		"--vary seed=1 --vary seed=2":      "varied twice",
		"--vary seed=1 --seeds 0":          "--seeds must be from 1 to 1000",
		"--vary producers.config.acks=1,2": "with producers.config.acks=2",
		"--vary seed=" + strings.Repeat("1,", 256) + "1": "at most 256 combinations",
	} {
		_, stderr := exits(t, exitBadInput, append([]string{"sweep", "durability"}, strings.Fields(args)...)...)
		wantText(t, stderr, want)
	}
}
