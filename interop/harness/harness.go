// Package harness builds brokerlab from this checkout and runs other programs against it. Processes and clusters
// come from package servetest, which the root module's tests use too.
package harness

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/cluster/servetest"
)

const module = "github.com/brokerlab/brokerlab"

var (
	// checkout is the root module's folder.
	checkout string
	// binaries is a temporary folder for the Go programs that tests run.
	binaries string
)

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
	checkout, binaries = strings.TrimSpace(string(root)), dir
	if err := build(checkout, "./cmd/brokerlab"); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

func build(dir, mainPackage string) error {
	command := exec.Command("go", "build", "-o", binaries, mainPackage)
	command.Dir, command.Stderr = dir, os.Stderr
	return command.Run()
}

// Brokerlab is the servetest.Program that Main built.
func Brokerlab(args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(binaries, "brokerlab"), args...)
}

// StartClusterCommand runs "brokerlab cluster" on free ports, and returns its brokers' addresses.
func StartClusterCommand(t testing.TB, args ...string) []string {
	t.Helper()
	args = append([]string{"cluster", "--port", "0", "--data", t.TempDir()}, args...)
	return strings.Split(servetest.Start(t, Brokerlab(args...)).Await("ready "), ",")
}

// Run feeds input to a program, and returns its standard output. The test fails unless the program succeeds.
func Run(t testing.TB, input, program string, args ...string) string {
	t.Helper()
	return Output(t, input, exec.Command(program, args...))
}

// Output is Run for a command, such as one from Java or Python.
func Output(t testing.TB, input string, prepared *exec.Cmd) string {
	t.Helper()
	return outputWithin(servetest.Context(t), t, input, prepared)
}

// RunToolchain is Run for go, make and what goes with them, in a folder and with further environment variables. A first
// build is slow, so only the test's own timeout limits it. The output is trimmed.
func RunToolchain(t testing.TB, dir string, env []string, program string, args ...string) string {
	t.Helper()
	command := exec.Command(program, args...)
	command.Dir = dir
	command.Env = append(command.Environ(), env...)
	return strings.TrimSpace(outputWithin(t.Context(), t, "", command))
}

func outputWithin(ctx context.Context, t testing.TB, input string, prepared *exec.Cmd) string {
	t.Helper()
	command := exec.CommandContext(ctx, prepared.Path, prepared.Args[1:]...)
	command.Dir, command.Env = prepared.Dir, prepared.Env
	var stderr bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(input), &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, output, &stderr)
	}
	return string(output)
}
