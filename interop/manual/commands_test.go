package manual

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
	"github.com/brokerlab/brokerlab/interop/harness"
)

const checkout = "../.."

var (
	stepPattern = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:```text\n(.*?)```\n)?")
	// A step that only looks is repeated until the cluster has got there, as a reader would.
	onlyLooks = regexp.MustCompile(`^brokerlab [^\n]*--(describe|list|verify)\b[^\n]*\n$`)
	// What a program in the background prints can come after its step has ended.
	printsLate = regexp.MustCompile(` &\n|console-producer`)
	makeTest   = regexp.MustCompile(`(?m)^make test\b.*\n`)
)

func TestThePagesRunAsTyped(t *testing.T) {
	clone := copyOfCheckout(t)
	for _, name := range files(t, "README.md", "CONTRIBUTING.md", "docs/guides/*.md") {
		t.Run(name, func(t *testing.T) {
			page := onFreePorts(t, read(t, name))
			if makeTest.MatchString(page) && !makeTest.MatchString(read(t, ".ci/run")) {
				t.Error("make test is left out here because CI runs it by itself, but CI does not")
			}
			steps := stepPattern.FindAllStringSubmatch(makeTest.ReplaceAllString(page, ""), -1)
			if len(steps) == 0 || len(steps) != strings.Count(page, "```sh") {
				t.Fatalf("found %d steps", len(steps))
			}
			sh := startShell(t, clone)
			for _, step := range steps {
				sh.play(step[1], step[2])
			}
		})
	}
}

// files lists those of the checkout that fit some patterns and that git does not ignore.
func files(t *testing.T, patterns ...string) []string {
	listed := harness.RunToolchain(t, checkout, nil, "git", append([]string{"ls-files", "-z", "--cached", "--others", "--exclude-standard"}, patterns...)...)
	return slices.DeleteFunc(strings.Split(listed, "\x00"), func(name string) bool {
		info, err := os.Stat(filepath.Join(checkout, name))
		return err != nil || info.IsDir()
	})
}

func read(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(checkout, name))
	servetest.Must(t, err)
	return string(text)
}

func copyOfCheckout(t *testing.T) string {
	clone := t.TempDir()
	for _, name := range files(t) {
		servetest.Must(t, os.MkdirAll(filepath.Join(clone, filepath.Dir(name)), 0o755))
		servetest.Must(t, os.WriteFile(filepath.Join(clone, name), []byte(read(t, name)), 0o644))
	}
	return clone
}

// onFreePorts keeps a page away from any broker that is already running on this machine.
func onFreePorts(t *testing.T, page string) string {
	first := freePortsInARow(t, 4)
	page = strings.NewReplacer(
		"brokerlab serve &", "brokerlab serve --override listeners=PLAINTEXT://127.0.0.1:9092,CONTROLLER://127.0.0.1:9093 &",
		"brokerlab cluster ", "brokerlab cluster --port 9092 ",
		"brokerlab fault ", "brokerlab fault --http 127.0.0.1:9080 ",
	).Replace(page)
	var replacements []string
	for i, port := range []string{"9092", "9093", "9094", "9080"} {
		replacements = append(replacements, port, fmt.Sprint(first+i))
	}
	return strings.NewReplacer(replacements...).Replace(page)
}

var portsTried atomic.Int32

// freePortsInARow looks below the ports that the kernel gives to other tests.
func freePortsInARow(t *testing.T, count int) (first int) {
	for free := 0; free < count; {
		port := 20_000 + int(portsTried.Add(1))
		if port > 30_000 {
			t.Fatal("no ports are free")
		}
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil {
			free = 0
			continue
		}
		servetest.Must(t, listener.Close())
		first, free = port-free, free+1
	}
	return first
}

func (sh *shell) play(commands, expected string) {
	wanted := ""
	if strings.Contains(commands, "# exits 1") {
		wanted = "1"
	}
	for patience := servetest.Context(sh.t); ; {
		seen := len(sh.LinesAfter(0))
		failures := sh.run(commands)
		printed := func() bool { return harness.ShowsAll(sh.LinesAfter(seen), expected) }
		if failures == wanted && printsLate.MatchString(commands) {
			sh.AwaitOutput(expected, printed)
		}
		if failures == wanted && printed() {
			return
		}
		if !onlyLooks.MatchString(commands) || patience.Err() != nil {
			sh.t.Fatalf("this step's failures have the statuses %q:\n%sIt should print:\n%s", failures, commands, expected)
		}
	}
}
