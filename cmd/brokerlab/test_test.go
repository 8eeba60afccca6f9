package main

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

func TestTestRefusesBadInputBeforeItStarts(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"--reads orders":                                      "give the service's command after --",
		"--reads orders python3 enricher.py":                  "goes after --",
		"-- true":                                             "say which topic",
		"--reads orders --writes orders -- true":              "its own output",
		"--reads orders --guarantee exactly-onse -- true":     "exactly-once",
		"--reads orders --instances 0 -- true":                "--instances must be more than 0",
		"--reads orders -- no-such-program":                   "no-such-program",
		"--reads orders --writes invoices --results x -- cat": "--results and --writes",
	} {
		if _, said := exits(t, exitBadInput, append([]string{"test", "--out", t.TempDir()}, strings.Fields(args)...)...); !strings.Contains(said, want) {
			t.Errorf("%s: %q lacks %q", args, said, want)
		}
	}
}

func TestAServiceThatCrashesAtItsStartIsAnErrorWithItsOutput(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	_, said := exits(t, exitBadInput, "test", "--reads", "orders", "--out", out, "--junit", filepath.Join(out, "junit.xml"), "--", "sh", "-c", "echo '<no database>' >&2; exit 7")
	if !strings.Contains(said, "<no database>") || !strings.Contains(said, "exit status 7") {
		t.Errorf("it said %q", said)
	}
	if junit := string(readOutput(t, out, "junit.xml")); !strings.Contains(junit, `errors="1"`) || !strings.Contains(junit, "&lt;no database&gt;") {
		t.Errorf("JUnit is told %s", junit)
	}
}

// The service and its child hold a named pipe open, so its end of file says that both are gone.
func TestNoProcessOfAServiceOutlivesTheLab(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		path := filepath.Join(t.TempDir(), "pipe")
		servetest.Must(t, syscall.Mkfifo(path, 0o600))
		command := brokerlab("test", "--reads", "orders", "--instances", "1", "--out", t.TempDir(), "--", "sh", "-c", `exec 3>"$0"; trap "" TERM INT HUP; tail -f /dev/null & echo >&3; wait`, path)
		command.Env = append(command.Environ(), "TMPDIR="+t.TempDir())
		lab := servetest.Start(t, command)
		pipe, err := os.Open(path)
		servetest.Must(t, err)
		_, err = pipe.Read(make([]byte, 1))
		servetest.Must(t, err)
		deadline, _ := servetest.Context(t).Deadline()
		lab.Signal(signal)
		servetest.Must(t, pipe.SetReadDeadline(deadline))
		if _, err := io.ReadAll(pipe); err != nil {
			t.Errorf("after %v, the service lives on: %v", signal, err)
		}
		lab.Wait()
		servetest.Must(t, pipe.Close())
	}
}

func TestObjectivesThatWouldMeasureNobodyAreRefused(t *testing.T) {
	t.Parallel()
	for _, service := range []string{"writes: orders", "reads: orders"} {
		file := writeTemp(t, "app.yaml", "duration: 2s\nobjectives: {write-outage: 5s}\ntopics: [{name: orders}]\nservices: [{name: app, "+service+"}]")
		if _, said := exits(t, exitBadInput, "run", file, "--", "true"); !strings.Contains(said, "not a service") {
			t.Errorf("with %s it said %q", service, said)
		}
	}
}

func TestRunPlaysAServiceOfAScenario(t *testing.T) {
	t.Parallel()
	file := writeTemp(t, "reader.yaml", `
duration: 2s
cluster: {config: {group.initial.rebalance.delay.ms: 0, offsets.topic.num.partitions: 1}}
topics: [{name: orders}]
services: [{name: reader, count: 1, reads: orders, value: "order {id}"}]
faults: [{at: 500ms, stop: reader-1, for: 100ms}]`)
	if _, said := exits(t, exitBadInput, "run", file); !strings.Contains(said, "give the command after --") {
		t.Errorf("without a command it said %q", said)
	}
	out, self := t.TempDir(), brokerlab().Path
	exits(t, exitPass, "run", file, "--out", out, "--", "env", asProgram+"=1", self, "console-consumer", "--bootstrap-server", "{brokers}", "--topic", "orders", "--group", "readers", "--from-beginning")
	if log := string(readOutput(t, out, "reader-1.log")); !strings.Contains(log, "  order ") || !strings.Contains(log, "-- injected: stop reader-1") {
		t.Errorf("its log is %s", log)
	}
	exits(t, exitPass, "check", filepath.Join(out, "history.jsonl"))
}

func TestAClusterForAFixtureSaysWhereItIsAndEndsWithItsParent(t *testing.T) {
	t.Parallel()
	child := brokerlab("cluster", "--port", "0", "--http", "0", "--quick", "--json", "--quiet", "--exit-with-parent")
	command := exec.Command("sh", append([]string{"-c", `"$@" & wait`, "sh"}, child.Args...)...)
	command.Env = child.Env
	parent := servetest.Start(t, command)
	var ready struct{ Bootstrap, HTTP string }
	servetest.Must(t, json.Unmarshal([]byte(`{"`+parent.Await(`{"`)), &ready))
	lab := faultTarget{parent, t, ready.HTTP, strings.Split(ready.Bootstrap, ",")}
	servetest.CreateTopic(t, lab.addrs, "orders", 1, 3)
	produceValues(t, lab.addrs, "orders", "one")

	clerk, err := kgo.NewClient(kgo.SeedBrokers(lab.addrs...), kgo.ConsumerGroup("a/b"), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit())
	servetest.Must(t, err)
	records := clerk.PollFetches(servetest.Context(t)).Records()
	lab.fault(exitFail, "wait consumed a/b --timeout 200ms", "orders/0")
	servetest.Must(t, clerk.CommitRecords(servetest.Context(t), records...))
	clerk.Close()
	lab.fault(exitPass, "wait consumed a/b", "")
	answer, err := http.Get(ready.HTTP + "api/groups/a%2Fb/offsets")
	servetest.Must(t, err)
	defer answer.Body.Close()
	if body, _ := io.ReadAll(answer.Body); !strings.Contains(string(body), `{"topic":"orders","partition":0,"offset":1}`) {
		t.Errorf("the offsets are %s", body)
	}

	if parent.Kill(); strings.Count(parent.Output(), "\n") > 1 { // Kill returns once nothing holds the output open.
		t.Errorf("it printed %q", parent.Output())
	}
}
