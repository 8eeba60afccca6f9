package launch

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/magiconair/properties"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/scratch"
)

const (
	// startPatience turns a node that never serves into an error.
	startPatience = 3 * time.Minute
	// dialInterval is short against the fastest start, which is timed.
	dialInterval = time.Millisecond
	logTailLines = 15
)

// Process is a node, which may be started again after it has ended. Start must not overlap another call.
type Process struct {
	// Env is KEY=VALUE pairs that the next Start adds to this program's environment.
	Env []string
	// Log, if set, is the node's LogFile.
	Log string
	// Model, if set, is a formatted controller of the same cluster, whose files spare the node a format step.
	Model *Process

	program Program
	dir     string
	// addr is where a node of a Cluster serves clients.
	addr       string
	properties map[string]string
	current    *child
}

// child is one run of a command.
type child struct {
	command *exec.Cmd
	// exited is closed once err is set.
	exited chan struct{}
	err    error
	memory peakMemory
}

// New describes a node that keeps its properties and its log in dir, and its data too unless log.dirs is given.
func New(program Program, dir string, properties map[string]string) *Process {
	own := map[string]string{"log.dirs": "data"}
	maps.Copy(own, properties)
	return &Process{program: program, dir: dir, properties: own}
}

// LogFile holds the output of all the node's runs.
func (p *Process) LogFile() string { return cmp.Or(p.Log, filepath.Join(p.dir, "output.log")) }

// DataDir is the node's log.dirs.
func (p *Process) DataDir() string {
	if dir := p.properties["log.dirs"]; filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(p.dir, p.properties["log.dirs"])
}

// Start runs the node, after Kafka's format step if that is still to do. It does not wait for the node to serve,
// which may take other nodes. The node is killed when ctx is done.
func (p *Process) Start(ctx context.Context) error {
	if p.Running() {
		return fmt.Errorf("%s is running already", p)
	}
	if err := p.Format(ctx); err != nil {
		return err
	}
	return p.spawn(ctx, p.program.serve)
}

func (p *Process) String() string { return p.program.name + " node " + p.properties["node.id"] }

const propertiesFile = "server.properties"

func (p *Process) writeProperties() error {
	file := properties.NewProperties()
	file.DisableExpansion = true
	for _, key := range slices.Sorted(maps.Keys(p.properties)) {
		file.MustSet(key, p.properties[key]) // Only expansion can fail.
	}
	var text bytes.Buffer
	if _, err := file.Write(&text, properties.ISO_8859_1); err != nil {
		return err
	}
	if err := os.MkdirAll(p.dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(p.dir, propertiesFile), text.Bytes(), 0o600)
}

func (p *Process) spawn(ctx context.Context, line []string) error {
	log, err := os.OpenFile(p.LogFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	command := exec.CommandContext(ctx, line[0], append(slices.Clone(line[1:]), propertiesFile)...)
	// A relative path would be taken from the node's folder.
	if command.Path, err = filepath.Abs(command.Path); err != nil {
		return err
	}
	command.Dir, command.Env = p.dir, append(os.Environ(), p.Env...)
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, tiedToParent()
	c, err := startChild(command)
	if err != nil {
		return fmt.Errorf("cannot start %s: %w", p, err)
	}
	p.current = c
	return nil
}

// startChild starts a command that scratch.Exit does not leave behind.
func startChild(command *exec.Cmd) (*child, error) {
	c := &child{command: command, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux ties a child to the thread that started it, so that thread must last as long.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := command.Start()
		if started <- err; err == nil {
			forget := scratch.OnExit(func() {
				_ = command.Process.Kill() // It fails only if the process has ended.
				<-c.exited
			})
			c.err = command.Wait()
			close(c.exited)
			forget()
		}
	}()
	return c, <-started
}

// AwaitServing returns once a broker that was started answers a request. Both programs answer none until the
// controller has unfenced them.
func (p *Process) AwaitServing(ctx context.Context) error {
	asking, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	for !p.answers(asking) {
		select {
		case <-p.current.exited:
			return p.failure(ctx, fmt.Sprintf("ended while it started (%s)", p.current.command.ProcessState))
		case <-asking.Done():
			return p.failure(ctx, fmt.Sprintf("did not serve within %s", startPatience))
		case <-time.After(dialInterval):
		}
	}
	return nil
}

// answers waits for the first byte of an answer to ApiVersions.
func (p *Process) answers(ctx context.Context) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", p.addr)
	if err != nil {
		return false
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if _, err = conn.Write(new(kmsg.RequestFormatter).AppendRequest(nil, kmsg.NewPtrApiVersionsRequest(), 1)); err == nil {
		_, err = conn.Read(make([]byte, 1))
	}
	return err == nil
}

// failure says what happened with the node's last words, unless the end of ctx is what killed it.
func (p *Process) failure(ctx context.Context, what string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	log, err := os.ReadFile(p.LogFile())
	if err != nil {
		return fmt.Errorf("%s %s: %w", p, what, err)
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return fmt.Errorf("%s %s; its log ends:\n%s", p, what, strings.Join(lines[max(0, len(lines)-logTailLines):], "\n"))
}

// Running says whether the node was started and has not ended. A paused node is running.
func (p *Process) Running() bool {
	if p.current == nil {
		return false
	}
	select {
	case <-p.current.exited:
		return false
	default:
		return true
	}
}

// Wait returns once the node has ended, with an error unless its exit status was 0.
func (p *Process) Wait() error {
	if p.current == nil {
		return nil
	}
	<-p.current.exited
	return p.current.err
}

// Kill is kill -9. It returns once the node is gone, and does nothing to one that is not running.
func (p *Process) Kill() {
	if p.signal(syscall.SIGKILL) == nil {
		<-p.current.exited
	}
}

// terminatedStatus is how a Java program ends after SIGTERM, once its shutdown hooks have run.
const terminatedStatus = 128 + int(syscall.SIGTERM)

// Stop shuts the node down gracefully, and returns once it is gone. It kills the node if ctx is done first.
func (p *Process) Stop(ctx context.Context) error {
	// A paused node cannot take the signal until it goes on.
	if err := p.Resume(); err != nil {
		return err
	}
	if err := p.signal(syscall.SIGTERM); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		p.Kill()
		return context.Cause(ctx)
	case <-p.current.exited:
	}
	if state := p.current.command.ProcessState; !state.Success() && state.ExitCode() != terminatedStatus {
		return p.failure(ctx, fmt.Sprintf("did not stop cleanly (%s)", state))
	}
	return nil
}

// Terminate begins a graceful shutdown. A paused node takes it up when it goes on.
func (p *Process) Terminate() error { return p.signal(syscall.SIGTERM) }

// Ending returns a function that waits for the present run to end, and may overlap any call. Its error is nil if the
// run ended well, or by SIGTERM.
func (p *Process) Ending() func() error {
	c := p.current
	return func() error {
		<-c.exited
		state := c.command.ProcessState
		status, _ := state.Sys().(syscall.WaitStatus)
		if state.Success() || state.ExitCode() == terminatedStatus || status.Signaled() && status.Signal() == syscall.SIGTERM {
			return nil
		}
		return p.failure(context.Background(), fmt.Sprintf("has ended (%s)", state))
	}
}

// Pause freezes the node, with its sockets open.
func (p *Process) Pause() error { return p.signal(syscall.SIGSTOP) }

// Resume lets a paused node go on.
func (p *Process) Resume() error { return p.signal(syscall.SIGCONT) }

func (p *Process) signal(signal syscall.Signal) error {
	if err := p.requireRunning(); err != nil {
		return err
	}
	return p.current.command.Process.Signal(signal)
}

func (p *Process) requireRunning() error {
	switch {
	case p.current == nil:
		return fmt.Errorf("%s was not started", p)
	case !p.Running():
		return p.failure(context.Background(), fmt.Sprintf("has ended (%s)", p.current.command.ProcessState))
	}
	return nil
}
