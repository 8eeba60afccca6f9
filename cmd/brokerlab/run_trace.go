package main

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/scenarios"
)

type traceFlags struct {
	on       bool
	file     string
	nodes    []string
	from, to time.Duration
}

func (t *traceFlags) declare(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&t.on, "trace", false, "print every request, answer, event and fault on standard error; simulator only, and implied by each --trace-* flag")
	flags.StringVar(&t.file, "trace-file", "", "write the trace to `FILE` instead")
	flags.StringSliceVar(&t.nodes, "trace-node", nil, "trace only what involves `NODE`, such as broker-1 or a client; may be repeated")
	flags.DurationVar(&t.from, "trace-from", 0, "trace from `TIME`, such as 5s (default the cluster's start, before time 0)")
	flags.DurationVar(&t.to, "trace-to", 0, "trace up to `TIME` (default the end)")
}

func (t *traceFlags) wanted(command *cobra.Command) bool {
	return t.on || t.file != "" || len(t.nodes) > 0 || command.Flags().Changed("trace-from") || command.Flags().Changed("trace-to")
}

// open gives the trace that any of the flags asks for, or nil, and what to call after the run.
func (t *traceFlags) open(command *cobra.Command) (trace *scenarios.Trace, done func() error, err error) {
	trace, done = &scenarios.Trace{Output: command.ErrOrStderr(), Nodes: t.nodes}, func() error { return nil }
	if command.Flags().Changed("trace-from") {
		trace.From = &t.from
	}
	if command.Flags().Changed("trace-to") {
		trace.To = &t.to
	}
	switch {
	case t.file != "":
		file, err := os.Create(t.file)
		if err != nil {
			return nil, nil, fmt.Errorf("--trace-file: %w", err)
		}
		trace.Output, done = file, file.Close
	case !t.wanted(command):
		trace = nil
	}
	return trace, done, nil
}
