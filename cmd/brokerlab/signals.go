package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/brokerlab/brokerlab/internal/scratch"
)

// outputClosed is done once nobody reads the standard output or the standard error any more.
var outputClosed, noteOutputClosed = context.WithCancel(context.Background())

// exitBySignal, plus a signal's number, is the status that a shell gives to a process which that signal ended.
const exitBySignal = 128

// untilSignal returns a context that is ended by SIGINT, SIGTERM, SIGHUP or a closed pipe. From then on, SIGINT and
// SIGTERM end the process at once, after clearing away its temporary files and its children.
func untilSignal(parent context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	forgetOutput := context.AfterFunc(outputClosed, func() { cancel(syscall.EPIPE) })
	go func() {
		defer signal.Stop(signals)
		defer forgetOutput()
		defer cancel(nil)
		for {
			select {
			case got := <-signals:
				if ctx.Err() != nil && got != syscall.SIGHUP { // A terminal that closes may send two of those.
					scratch.Exit(exitBySignal + int(got.(syscall.Signal)))
				}
				cancel(fmt.Errorf("%v signal received", got))
			case <-parent.Done():
				return
			}
		}
	}()
	return ctx
}

// untilParentEnds returns a context that also ends once another process has adopted this one.
func untilParentEnds(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for os.Getppid() == firstParent && ctx.Err() == nil {
			time.Sleep(100 * time.Millisecond)
		}
	}()
	return ctx
}

var firstParent = os.Getppid()

// surviveClosedPipes keeps a write to a closed pipe from ending the process before it has cleaned up. Ignoring the
// signal would do that too, but child processes would inherit it.
func surviveClosedPipes() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// output is the standard output or the standard error.
type output struct{ *os.File }

func (o output) Write(p []byte) (int, error) {
	n, err := o.File.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		noteOutputClosed()
	}
	return n, err
}

func (o output) WriteString(text string) (int, error) { return o.Write([]byte(text)) }
