package scenarios

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/scratch"
	"github.com/brokerlab/brokerlab/scenarios/internal/director"
	"github.com/brokerlab/brokerlab/scenarios/internal/instance"
)

// Program is the code of a scenario's service. It has a Command, a Func or a Guest.
type Program struct {
	// Command is a program and its arguments, in which {brokers}, {instance} and {dir} are filled in.
	Command []string
	Func    ServiceFunc
	// Guest runs in the simulator, so that its runs replay.
	Guest *Guest
	// Results, unless it is nil, returns a text in which the id of each input that is done stands, once for each time
	// that it was. It is for a service that writes to no topic. Dir is the folder of the run,
	// or for guests one that has a copy of each instance's, under its name.
	Results func(ctx context.Context, dir string) ([]byte, error)
}

type (
	// ServiceFunc is a service in Go. It should return once its context is done, and any other return is a crash.
	ServiceFunc = instance.Func
	// ServiceEnv is what a ServiceFunc is given.
	ServiceEnv = instance.Env
)

// ErrService marks an error of Run or Test: the service never connected, joined or did an input.
var ErrService = director.ErrService

// ResultsCommand is the Results that a shell command prints. It finds the run's folder in BROKERLAB_DIR.
func ResultsCommand(shellCommand string) func(context.Context, string) ([]byte, error) {
	return func(ctx context.Context, dir string) ([]byte, error) { return instance.Results(ctx, shellCommand, dir) }
}

func (p Program) isGiven() bool { return p.isLive() || p.Guest != nil }
func (p Program) isLive() bool  { return len(p.Command) > 0 || p.Func != nil }

// checkProgram refuses a service without a program, and the other way round.
func checkProgram(s Scenario, p Program) error {
	switch {
	case len(s.Services) == 0 && (p.isGiven() || p.Results != nil):
		return fmt.Errorf(`%s has no "services", so there is nothing for a command to be`, s.Name)
	case len(s.Services) == 0:
		return nil
	case !p.isGiven():
		return fmt.Errorf("%s has a service, and a scenario never names a program; give the command after --, as in: brokerlab run FILE -- python3 service.py {brokers}", s.Name)
	case len(p.Command) > 0 && p.Func != nil || p.isLive() && p.Guest != nil:
		return errors.New("a service is one of a command, a function and a guest")
	case p.Results != nil && (s.Services[0].Writes != "" || s.Services[0].Reads == ""):
		return errors.New("results are for a service that reads a topic and writes none; leave out one of --results and --writes")
	case len(p.Command) == 0:
		return nil
	}
	if _, err := exec.LookPath(p.Command[0]); err != nil {
		return fmt.Errorf("cannot run the service: %w", err)
	}
	return nil
}

// returnGrace is how long a run waits for a ServiceFunc to return. One that does not is cut off from everything, as good
// as killed. Clients do hang so: an idempotent producer may never give up on a batch that it has sent.
const returnGrace = 2 * time.Second

// prepare readies the program for one run. End must follow the end of that run's machines, and leaves nothing of it.
func (p Program) prepare(ctx context.Context) (code director.Code, end func() error, err error) {
	if p.Guest != nil {
		return p.prepareGuest(ctx)
	} else if !p.isGiven() {
		return code, func() error { return nil }, nil
	}
	dir, removeDir, err := scratch.Dir("brokerlab-service-")
	if err != nil {
		return code, nil, err
	}
	var programs []cluster.Program
	var running sync.WaitGroup
	code.Program = func(in director.Instance) cluster.Program {
		if p.Func != nil {
			programs = append(programs, &instance.Function{Instance: in, Run: p.Func, Dir: dir, Running: &running})
		} else {
			programs = append(programs, &instance.Command{Instance: in, Args: p.Command, Dir: dir})
		}
		return programs[len(programs)-1]
	}
	if p.Results != nil {
		code.Results = func() ([]byte, error) { return p.Results(ctx, dir) }
	}
	return code, func() error {
		for _, program := range programs {
			program.Kill()
		}
		returned := make(chan struct{})
		go func() {
			running.Wait()
			close(returned)
		}()
		select {
		case <-returned:
		case <-time.After(returnGrace):
		}
		return removeDir()
	}, nil
}
