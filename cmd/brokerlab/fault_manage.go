package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/cluster/webconsole"
)

func faultListCommand(flags *faultFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the faults in force",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return askCluster(command, *flags, (*webconsole.Client).Faults, inForceText)
		},
	}
}

func faultUndoCommand(flags *faultFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "undo ID",
		Short: "Undo one fault",
		Args:  cobra.ExactArgs(1),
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

func faultHealCommand(flags *faultFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "heal",
		Short: "Undo every fault",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return askCluster(command, *flags, (*webconsole.Client).Heal, undoneText)
		},
	}
}

func faultNodesCommand(flags *faultFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "nodes",
		Short: "List the brokers and controllers, and their state",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return askCluster(command, *flags, (*webconsole.Client).Nodes, nodesText)
		},
	}
}
