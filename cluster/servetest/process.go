// Package servetest runs brokerlab as real processes, for tests.
package servetest

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience turns a hang into a failure that shows the processes' output. No passing test comes near it.
const patience = 90 * time.Second

// Context bounds a test's blocking calls.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// Process is a running program. It is killed when the test ends, and if the test failed, what it
// printed is logged.
type Process struct {
	t       testing.TB
	command *exec.Cmd
	exited  chan struct{}

	mu    sync.Mutex
	lines []string
	// printed is closed, and replaced, at each line.
	printed chan struct{}
}

// Start runs a command whose standard output and error are not yet taken.
func Start(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	output, input, err := os.Pipe()
	Must(t, err)
	defer input.Close()
	command.Stdout, command.Stderr = input, input
	Must(t, command.Start())
	p := &Process{t: t, command: command, exited: make(chan struct{}), printed: make(chan struct{})}
	go p.collect(output)
	t.Cleanup(func() {
		p.Kill()
		if t.Failed() {
			t.Logf("%s printed:\n%s", command, p.Output())
		}
	})
	return p
}

func (p *Process) collect(output *os.File) {
	defer close(p.exited)
	for lines := bufio.NewScanner(output); lines.Scan(); {
		p.mu.Lock()
		p.lines = append(p.lines, lines.Text())
		close(p.printed)
		p.printed = make(chan struct{})
		p.mu.Unlock()
	}
	_ = output.Close()
	_ = p.command.Wait() // Wait, below, gives the status.
}

// Output is all that the process has printed.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Join(p.lines, "\n")
}

// LinesAfter is the lines that the process has printed so far, less the first seen. Callers must not change them.
func (p *Process) LinesAfter(seen int) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.lines[seen:]
}

// Exited is closed once the process has ended and all its output is collected.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Await waits until the process has printed a line that holds text, and returns what follows text in it.
func (p *Process) Await(text string) (rest string) {
	p.t.Helper()
	seen := 0
	p.AwaitOutput(text, func() (found bool) {
		for _, line := range p.LinesAfter(seen) {
			seen++
			if _, rest, found = strings.Cut(line, text); found {
				break
			}
		}
		return found
	})
	return rest
}

// AwaitOutput waits until there holds, which it asks whenever the process prints. What names it in a failure.
func (p *Process) AwaitOutput(what string, there func() bool) {
	p.t.Helper()
	ctx := Context(p.t)
	for exited := false; ; {
		p.mu.Lock()
		printed := p.printed
		p.mu.Unlock()
		if there() {
			return
		}
		if exited {
			p.t.Fatalf("the process ended without printing %q", what)
		}
		select {
		case <-printed:
		case <-p.exited:
			exited = true
		case <-ctx.Done():
			p.t.Fatalf("the process did not print %q", what)
		}
	}
}

// Signal signals the process, unless it has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) }

// Kill is kill -9. It returns once the process is gone.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// Wait returns the exit status once the process has ended.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-Context(p.t).Done():
		p.t.Fatal("the process did not end")
	}
	return p.command.ProcessState.ExitCode()
}

// PeakMemoryBytes is the most resident memory that the process had. It must have ended.
func (p *Process) PeakMemoryBytes() int64 {
	p.Wait()
	peak := p.command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

// Stop asks for a graceful shutdown, and fails the test unless it ends with status 0.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	if status := p.Wait(); status != 0 {
		p.t.Fatalf("a graceful stop ended with status %d", status)
	}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
