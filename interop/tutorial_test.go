package interop

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
	"github.com/brokerlab/brokerlab/net/tcp"
)

var (
	tutorialStep = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:```text\n(.*?)```\n)?")
	// A step that only looks is repeated until the cluster has got there, as a reader would.
	onlyLooks = regexp.MustCompile(`--(describe|list|verify)\b`)
)

func TestTutorial(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/guides/tutorial.md")
	servetest.Must(t, err)
	steps := tutorialStep.FindAllStringSubmatch(onFreePorts(t, string(page)), -1)
	if len(steps) == 0 || len(steps) != strings.Count(string(page), "```sh") {
		t.Fatalf("found %d steps", len(steps))
	}
	sh := startShell(t)
	for _, step := range steps {
		sh.play(step[1], step[2])
	}
}

// onFreePorts keeps the tutorial away from any broker that is already running on this machine.
func onFreePorts(t *testing.T, page string) string {
	addrs, err := tcp.FreeAddrs(3)
	servetest.Must(t, err)
	page = strings.Replace(page, "brokerlab serve &", "brokerlab serve --override listeners=PLAINTEXT://127.0.0.1:9092,CONTROLLER://127.0.0.1:9093 &", 1)
	var replacements []string
	for i, addr := range addrs {
		_, port, _ := net.SplitHostPort(addr)
		replacements = append(replacements, fmt.Sprint(":", 9092+i), ":"+port)
	}
	return strings.NewReplacer(replacements...).Replace(page)
}

type shell struct {
	t       *testing.T
	process *servetest.Process
	input   io.Writer
	typed   int
}

func startShell(t *testing.T) *shell {
	command := exec.Command("bash", "-o", "pipefail")
	command.Dir = t.TempDir()
	command.Env = append(os.Environ(), "PATH="+filepath.Dir(harness.Brokerlab().Path)+":"+os.Getenv("PATH"))
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := command.StdinPipe()
	servetest.Must(t, err)
	sh := &shell{t: t, process: servetest.Start(t, command), input: input}
	t.Cleanup(func() { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) })
	return sh
}

// run types commands, and reports whether all of them succeeded.
func (sh *shell) run(commands string) bool {
	sh.typed++
	marker := fmt.Sprintf("step %d failures: ", sh.typed)
	_, err := fmt.Fprintf(sh.input, "failures=0; trap 'failures=1' ERR\n{ %s} </dev/null\necho \"%s$failures\"\n", commands, marker)
	servetest.Must(sh.t, err)
	return sh.process.Await(marker) == "0"
}

func (sh *shell) play(commands, expected string) {
	ctx := servetest.Context(sh.t)
	for {
		seen := len(sh.process.LinesAfter(0))
		succeeded := sh.run(commands)
		printed := func() bool { return showsAll(sh.process.LinesAfter(seen), expected) }
		if strings.Contains(commands, " &\n") {
			sh.process.AwaitOutput(expected, printed)
		}
		if succeeded && printed() {
			return
		}
		if !onlyLooks.MatchString(commands) || ctx.Err() != nil {
			sh.t.Fatalf("this step failed:\n%sIt should print:\n%s", commands, expected)
		}
	}
}

// showsAll ignores the width of spaces, and lets "..." stand for anything.
func showsAll(lines []string, expected string) bool {
	output := strings.Join(lines, "\n")
	for line := range strings.Lines(expected) {
		words := strings.Fields(regexp.QuoteMeta(line))
		pattern := strings.ReplaceAll(strings.Join(words, `[ \t]+`), `\.\.\.`, ".*")
		if !regexp.MustCompile(`(^|\s)` + pattern + `(\s|$)`).MatchString(output) {
			return false
		}
	}
	return true
}
