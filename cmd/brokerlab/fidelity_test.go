package main

import (
	"strings"
	"testing"
)

func TestAMistakeInAComparisonOfTargetsIsBadInput(t *testing.T) {
	for args, want := range map[string]string{
		"":                                  "target kafka needs --kafka-home",
		"--targets sim":                     "two or more targets",
		"--targets sim,external":            "none of sim, local and kafka",
		"--targets sim,local,sim":           "named twice",
		"--targets sim,local --runs 0":      "--runs must be from 1 to 100",
		"--targets sim,local --parallel 17": "--parallel must be from 1 to 16",
		"--targets sim,local grow grow":     "two scenarios are named grow",
		"--targets sim,local power-outage":  "can inject none",
	} {
		_, stderr := exits(t, exitBadInput, append([]string{"fidelity", "--out", t.TempDir()}, strings.Fields(args)...)...)
		wantText(t, stderr, want)
	}
}
