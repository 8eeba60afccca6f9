package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

func TestNoWayOfEndingLeavesATemporaryFolder(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*servetest.Process){
		"SIGHUP": func(p *servetest.Process) { p.Signal(syscall.SIGHUP) },
		"a second Ctrl-C": func(p *servetest.Process) {
			p.Signal(syscall.SIGINT)
			p.Await(stoppingNotice)
			p.Signal(syscall.SIGINT)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			command, temporary := brokerlab("cluster", "--port", "0"), t.TempDir()
			command.Env = append(command.Environ(), "TMPDIR="+temporary)
			process := servetest.Start(t, command)
			process.Await("ready ")
			end(process)
			process.Wait()
			if left := matches(t, temporary, "*"); len(left) > 0 {
				t.Errorf("left %q behind", left)
			}
		})
	}
}

func TestAClosedPipeLeavesNoTemporaryFolder(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	servetest.Must(t, errors.Join(err, reader.Close()))
	defer writer.Close()
	command, temporary := brokerlab("cluster", "--port", "0"), t.TempDir()
	command.Env, command.Stdout = append(command.Environ(), "TMPDIR="+temporary), writer
	if _ = command.Run(); command.ProcessState.ExitCode() != 141 || len(matches(t, temporary, "*")) > 0 {
		t.Errorf("it ended with %v, and left %q behind", command.ProcessState, matches(t, temporary, "*"))
	}
}

func TestAResultThatCannotBeWrittenLeavesTheEarlierOne(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	requireIntact := plant(t, out, "report.html", "history.jsonl", "result.json")
	lab := brokerlab("run", "steady", "--set", "duration=2s", "--out", out)
	command := exec.Command("sh", append([]string{"-c", `ulimit -f 16 && exec "$@"`, "sh"}, lab.Args...)...)
	command.Env = lab.Env
	if said, _ := command.CombinedOutput(); !strings.Contains(string(said), "cannot write "+filepath.Join(out, "history.jsonl")) {
		t.Errorf("it said %q", said)
	}
	if requireIntact(); len(matches(t, out, "*")) != 3 {
		t.Errorf("the folder holds %q", matches(t, out, "*"))
	}
}

func TestTheOutFolderIsCheckedBeforeTheWork(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	plant(t, out, "report.html/notes.txt")
	for _, args := range []string{"run steady", "sweep steady --vary seed=1,2", "explore --seeds 1", "bench --quick"} {
		if _, said := exits(t, exitBadInput, append(strings.Fields(args), "--out", out)...); !strings.Contains(said, "report.html is a folder") {
			t.Errorf("%s said %q", args, said)
		}
	}
}
