package instance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/net/proxy"
	"github.com/brokerlab/brokerlab/net/security"

	"github.com/brokerlab/brokerlab/cluster"

	"github.com/brokerlab/brokerlab/scenarios/internal/director"
)

// Env is what a service that is a Go function is given.
type Env struct {
	// Brokers is the bootstrap addresses of this process alone.
	Brokers []string
	// Instance counts from 1.
	Instance int
	// Dir is a folder for this run alone, which all its instances share.
	Dir string
	// Stdout is kept as a command's is. It takes nothing once the process has been killed.
	Stdout io.Writer
	// Login is how to connect to a secure cluster, and is otherwise the zero value.
	Login security.Login
}

// Func is a service. It should return once ctx is done, and any other return is a crash.
type Func func(ctx context.Context, env Env) error

// Function is an instance that is a goroutine. It implements cluster.Program.
//
// A goroutine cannot be killed or frozen. So a kill cuts the function off before it ends its context, and a pause only
// holds up its traffic.
type Function struct {
	director.Instance
	Run Func
	Dir string
	// Running counts the calls of Run that have yet to return.
	Running *sync.WaitGroup

	stop, kill func()
	uncuts     []func()
}

func (f *Function) Start(exited func(error)) {
	p := f.Begin()
	var sidecar *proxy.Sidecar
	var brokers []string
	login, err := loginOf(f.Instance, f.Dir)
	if err == nil {
		sidecar, brokers, err = connect(f.Instance, p)
	}
	if err != nil {
		p.Ended(err)
		exited(err)
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	lines, stdout := io.Pipe()
	var reading sync.WaitGroup
	reading.Go(func() { eachLine(lines, p.Stdout) })
	var once sync.Once
	end := func(crash error, tell func(error)) {
		once.Do(func() {
			sidecar.Close()
			_ = stdout.Close()
			reading.Wait()
			cancel()
			p.Ended(crash)
			tell(crash)
		})
	}
	f.kill = func() { end(nil, func(error) {}) }
	f.stop = func() {
		cancel()
		time.AfterFunc(stopGrace, func() { end(nil, exited) })
	}
	f.Running.Go(func() {
		var crash error
		defer func() {
			if cause := recover(); cause != nil {
				crash = fmt.Errorf("panic: %v", cause)
				fmt.Fprintf(stdout, "%v\n%s", crash, debug.Stack())
			}
			end(crash, exited)
		}()
		if err := f.Run(ctx, Env{brokers, f.Number, f.Dir, stdout, login}); ctx.Err() == nil {
			crash = cmp.Or(err, errors.New("it returned"))
		}
	})
}

func (f *Function) Stop() {
	if f.stop != nil {
		f.stop()
	}
}

func (f *Function) Kill() {
	if f.kill != nil {
		f.kill()
	}
}

func (f *Function) Pause() {
	network := f.Target.Network().(cluster.OpenNetwork)
	f.uncuts = append(f.uncuts, network.CutWhere(func(from, to string) bool { return from == f.Name || to == f.Name }))
}

func (f *Function) Resume() {
	for _, uncut := range f.uncuts {
		uncut()
	}
	f.uncuts = nil
}
