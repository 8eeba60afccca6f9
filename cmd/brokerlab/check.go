package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/scenarios"
)

func checkCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "check HISTORY",
		Short: "Judge a history from any source",
		Long: `Judge a history from any source, such as the history.jsonl of a run. It prints what run does, and writes no file.
The anomalies that are expected or allowed come from the history's header. The result has no trace_hash and no timings.`,
		Example: "  brokerlab check out/failover-1/history.jsonl",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if file, err := os.Stat(args[0]); err == nil && file.Mode().IsRegular() {
				defer scenarios.SuitCollectorToHistory(file.Size())()
			}
			h, err := history.ReadFile(args[0])
			if err != nil {
				return badInput(err)
			}
			return announce(command, h, checkers.Check(h), asJSON)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the result as one line of JSON, in place of the summary")
	return command
}
