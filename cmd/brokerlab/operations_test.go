package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

// operator types one of the tools' command lines at a cluster.
type operator struct {
	t            *testing.T
	tool, server string
}

// types returns all that was printed, with each run of white space as one space.
func (o operator) types(status int, line string) string {
	o.t.Helper()
	stdout, stderr := exits(o.t, status, append([]string{o.tool, "--bootstrap-server", o.server}, strings.Fields(line)...)...)
	return strings.Join(strings.Fields(stdout+" "+stderr), " ")
}

func (o operator) sees(status int, line string, wanted ...string) {
	o.t.Helper()
	got := o.types(status, line)
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			o.t.Fatalf("%s %s\n printed %s\n without %s", o.tool, line, got, want)
		}
	}
}

// awaits repeats a command until the cluster has caught up.
func (o operator) awaits(line, want string) {
	o.t.Helper()
	ctx := servetest.Context(o.t)
	for ctx.Err() == nil {
		if strings.Contains(o.types(exitPass, line), want) {
			return
		}
	}
	o.sees(exitPass, line, want)
}

func (o operator) saves(text string) string {
	path := filepath.Join(o.t.TempDir(), "file")
	servetest.Must(o.t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func TestOperationsRefuseBadInputBeforeContactingABroker(t *testing.T) {
	t.Parallel()
	unused := freeAddr(t)
	groups, moves, elections := operator{t, "consumer-groups", unused}, operator{t, "reassign-partitions", unused}, operator{t, "leader-election", unused}
	for line, want := range map[string]string{
		"--list --describe":                      "exactly one of --delete,",
		"--describe":                             "exactly one of --group, --all-groups",
		"--describe billing":                     `no argument such as "billing"`,
		"--describe --group g --members --state": "at most one of",
		"--list --state sleepy":                  `"sleepy" is not one of PreparingRebalance`,
		"--delete --group g --topic t":           "--topic can't be used with --delete",
		"--delete-offsets --group g":             "at least one --topic",
		"--validate-regex a(":                    "is invalid",

		"--reset-offsets --group g --to-latest":                                  "exactly one of --topic, --all-topics",
		"--reset-offsets --group g --topic t:x --to-latest":                      `invalid partition "x"`,
		"--reset-offsets --group g --topic t --to-latest --shift-by 1":           "exactly one of --to-earliest",
		"--reset-offsets --group g --topic t --to-latest --execute --dry-run":    "only accepts one of",
		"--reset-offsets --group g --topic t --by-duration 5m":                   "such as PT30M",
		"--reset-offsets --group g --topic t --to-datetime yesterday":            "YYYY-MM-DD",
		"--reset-offsets --group g --from-file " + groups.saves("t,0,1\nt;1;1"):  "line 2: expected TOPIC,PARTITION,OFFSET",
		"--reset-offsets --all-groups --from-file " + groups.saves("orders,0,1"): "for several groups",
	} {
		groups.sees(exitBadInput, line, want)
	}
	moves.sees(exitBadInput, "--execute", "--reassignment-json-file")
	moves.sees(exitBadInput, "--verify --throttle 5", "--throttle can't be used with --verify")
	moves.sees(exitBadInput, "--generate --broker-list localhost:9092", "broker ids")
	moves.sees(exitBadInput, "--execute --reassignment-json-file "+moves.saves(`{"partitions":[{},]}`), "file: line 1, column 19")
	elections.sees(exitBadInput, "--all-topic-partitions", "preferred or unclean")
	elections.sees(exitBadInput, "--election-type preferred --topic t", "needs --partition")
}
