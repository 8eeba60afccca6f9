package main

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/scenarios"
)

func scenariosCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "scenarios [NAME]",
		Short:     "List the built-in scenarios, or print one to start from",
		Example:   "  brokerlab scenarios failover > mine.yaml",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: scenarios.Names(),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listScenarios(command.OutOrStdout())
			}
			text, err := scenarios.Source(args[0])
			if err != nil {
				return badInput(err)
			}
			_, err = command.OutOrStdout().Write(text)
			return err
		},
	}
}

func listScenarios(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, name := range scenarios.Names() {
		scenario, err := scenarios.BuiltIn(name)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%s\n", name, scenario.Description)
	}
	return table.Flush()
}
