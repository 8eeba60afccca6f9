// Package harness builds brokerlab from this checkout and runs other programs against it. Processes and clusters
// come from package servetest, which the root module's tests use too.
package harness

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/internal/live/servetest"
)

const module = "github.com/brokerlab/brokerlab"

var binary string

// Main builds brokerlab, runs a package's tests and exits. Call it from TestMain.
func Main(m *testing.M) {
	status, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot build brokerlab:", err)
		status = 1
	}
	os.Exit(status)
}

func buildAndRun(m *testing.M) (int, error) {
	dir, err := os.MkdirTemp("", "brokerlab-interop-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return 0, err
	}
	binary = filepath.Join(dir, "brokerlab")
	build := exec.Command("go", "build", "-o", binary, "./cmd/brokerlab")
	build.Dir, build.Stderr = strings.TrimSpace(string(root)), os.Stderr
	if err := build.Run(); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// Brokerlab is the servetest.Program that Main built.
func Brokerlab(args ...string) *exec.Cmd { return exec.Command(binary, args...) }

// StartClusterCommand runs "brokerlab cluster" on free ports, and returns its brokers' addresses.
func StartClusterCommand(t testing.TB, args ...string) []string {
	t.Helper()
	args = append([]string{"cluster", "--port", "0", "--data", t.TempDir()}, args...)
	return strings.Split(servetest.Start(t, Brokerlab(args...)).Await("ready "), ",")
}

// Run feeds input to a program, and returns its standard output. The test fails unless the program succeeds.
func Run(t testing.TB, input, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(servetest.Context(t), program, args...)
	var stderr bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(input), &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &stderr)
	}
	return string(output)
}
