package instance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/brokerlab/brokerlab/cluster/launch"
	"github.com/brokerlab/brokerlab/scenarios/internal/director"
)

const (
	// stopGrace is how long an instance gets between SIGTERM and SIGKILL, as under Docker.
	stopGrace = 10 * time.Second
	// outputGrace bounds the wait for the end of a stream, which a process that has left the group can hold open.
	outputGrace    = 2 * time.Second
	resultsTimeout = time.Minute
)

// Command is an instance that is a process. It implements cluster.Program.
type Command struct {
	director.Instance
	Args []string
	// Dir is a folder for this run alone, which all its instances share.
	Dir string

	current *run
}

// run is one process, and all that it has started.
type run struct {
	group            *launch.Group
	killed, stopping atomic.Bool
	// over is closed once the director has been told all.
	over chan struct{}
}

func (c *Command) Start(exited func(error)) {
	p := c.Begin()
	if err := c.start(p, exited); err != nil {
		p.Ended(err)
		exited(err)
	}
}

func (c *Command) start(p director.Process, exited func(error)) error {
	login, err := loginOf(c.Instance, c.Dir)
	if err != nil {
		return err
	}
	sidecar, addrs, err := connect(c.Instance, p)
	if err != nil {
		return err
	}
	args, env := fillIn(c.Args[1:], addrs, c.Number, c.Dir, login)
	command := exec.Command(c.Args[0], args...)
	// Python holds back what it prints to a pipe, and a kill would lose that.
	command.Env = slices.Concat(os.Environ(), env, []string{"PYTHONUNBUFFERED=1"})
	group, awaitEnd, err := startReading(command, p.Stdout, p.Stderr)
	if err != nil {
		sidecar.Close()
		return err
	}
	r := &run{group: group, over: make(chan struct{})}
	c.current = r
	go func() {
		defer close(r.over)
		awaitEnd()
		sidecar.Close()
		var crash error
		if !r.killed.Load() && !r.stopping.Load() {
			crash = errors.New(group.State().String())
		}
		if p.Ended(crash); !r.killed.Load() {
			exited(crash)
		}
	}()
	return nil
}

// startReading starts a command whose streams go to two functions. AwaitEnd returns once they have had all of them.
func startReading(command *exec.Cmd, stdout, stderr func([]byte)) (group *launch.Group, awaitEnd func(), err error) {
	var reading sync.WaitGroup
	var streams []*os.File
	for i, take := range []func([]byte){stdout, stderr} {
		stream, childsEnd, err := os.Pipe()
		if err != nil {
			return nil, nil, err
		}
		defer childsEnd.Close()
		if streams = append(streams, stream); i == 0 {
			command.Stdout = childsEnd
		} else {
			command.Stderr = childsEnd
		}
		reading.Go(func() {
			defer stream.Close()
			eachLine(stream, take)
		})
	}
	group, err = launch.StartGroup(command)
	return group, func() {
		<-group.Gone
		for _, stream := range streams {
			_ = stream.SetReadDeadline(time.Now().Add(outputGrace)) // It fails if the stream has ended.
		}
		reading.Wait()
	}, err
}

func (c *Command) signal(signal syscall.Signal) {
	if c.current != nil {
		c.current.group.Signal(signal)
	}
}

func (c *Command) Stop() {
	if r := c.current; r != nil {
		r.stopping.Store(true)
		r.group.Signal(syscall.SIGTERM)
		time.AfterFunc(stopGrace, func() { r.group.Signal(syscall.SIGKILL) })
	}
}

func (c *Command) Kill() {
	if r := c.current; r != nil {
		r.killed.Store(true)
		r.group.Signal(syscall.SIGKILL)
		<-r.over
	}
}

func (c *Command) Pause()  { c.signal(syscall.SIGSTOP) }
func (c *Command) Resume() { c.signal(syscall.SIGCONT) }

// Results runs a user's shell command for the run that has a folder, and returns what it prints.
func Results(ctx context.Context, shellCommand, dir string) ([]byte, error) {
	command := exec.Command("/bin/sh", "-c", shellCommand)
	command.Env = append(os.Environ(), dirVariable+dir)
	var stdout, stderr bytes.Buffer
	group, awaitEnd, err := startReading(command,
		func(line []byte) { fmt.Fprintf(&stdout, "%s\n", line) }, func(line []byte) { fmt.Fprintf(&stderr, "%s ", line) })
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, resultsTimeout)
	defer cancel()
	context.AfterFunc(ctx, func() { group.Signal(syscall.SIGKILL) })
	if awaitEnd(); !group.State().Success() {
		return nil, fmt.Errorf("the results command ended with %s: %.500s", group.State(), &stderr)
	}
	return stdout.Bytes(), nil
}
