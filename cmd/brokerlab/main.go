// Brokerlab is a Kafka-compatible broker and a lab for it. Run it with no arguments for a list of its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
	"github.com/brokerlab/brokerlab/internal/scratch"
)

// The exit statuses.
const (
	exitPass      = 0
	exitFail      = 1
	exitBadInput  = 2
	exitUndecided = 3
)

// exitError ends a command with a chosen status. Any other error gets its status from statusOf.
type exitError struct {
	status int
	// cause is nil if the command has already said all there is to say.
	cause error
}

func (e *exitError) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}

// badInput marks an error as the user's to fix.
func badInput(err error) error { return &exitError{exitBadInput, err} }

func main() {
	surviveClosedPipes()
	scratch.Exit(execute(context.Background(), os.Args[1:], output{os.Stdout}, output{os.Stderr}))
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) (status int) {
	accepted := false
	root := rootCommand()
	// Cobra gets this far only with a known command, valid flags and the right number of arguments.
	root.PersistentPreRun = func(*cobra.Command, []string) { accepted = true }
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	command, err := root.ExecuteContextC(ctx)
	if outputClosed.Err() != nil {
		return exitBySignal + int(syscall.SIGPIPE)
	}
	if err == nil {
		return exitPass
	}
	if message := err.Error(); message != "" {
		fmt.Fprintln(stderr, printable(message))
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.status
	}
	if !accepted {
		fmt.Fprintf(stderr, "Usage: %s\nSee %s --help.\n", command.UseLine(), command.CommandPath())
		return exitBadInput
	}
	return statusOf(err)
}

// statusOf tells a tool's bad input, and a cluster's refusal, from a failure to run.
func statusOf(err error) int {
	_, invalid := errors.AsType[connect.InputError](err)
	_, refused := errors.AsType[connect.RefusedError](err)
	_, coded := errors.AsType[*kerr.Error](err)
	switch {
	case invalid:
		return exitBadInput
	case refused || coded:
		return exitFail
	default:
		return exitUndecided
	}
}
