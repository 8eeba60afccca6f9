package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/cluster/webconsole"
)

// callCommand makes one call that takes no argument.
func callCommand[Answer any](flags *faultFlags, name, help string, call func(*webconsole.Client, context.Context) (Answer, error), text func(Answer) string) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: help, Example: "  brokerlab fault " + name, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return askCluster(command, *flags, call, text) },
	}
}

func faultUndoCommand(flags *faultFlags) *cobra.Command {
	return &cobra.Command{
		Use:     "undo ID",
		Short:   "Undo one fault, by the id that \"fault list\" shows",
		Example: "  brokerlab fault undo 1",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			id, err := strconv.Atoi(args[0])
			if err != nil {
				return badInput(fmt.Errorf("undo takes a fault's number, as \"fault list\" shows it, not %.60q", args[0]))
			}
			undo := func(client *webconsole.Client, ctx context.Context) (webconsole.FaultList, error) {
				return client.Undo(ctx, id)
			}
			return askCluster(command, *flags, undo, undoneText)
		},
	}
}
