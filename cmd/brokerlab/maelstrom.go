package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/maelstromnode"
)

func maelstromCommand() *cobra.Command {
	var overrides, producerProperties []string
	command := &cobra.Command{
		Use:   "maelstrom",
		Short: "Run one node of Maelstrom's kafka workload on standard input and output",
		Long: "Run one node of Maelstrom's kafka workload: a broker and controller whose network is Maelstrom's messages.\n" +
			"Its data goes in a new temporary folder, which it removes when its input ends.",
		Example: "  brokerlab maelstrom --override min.insync.replicas=2",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			brokerSettings, err := parseOverrides(overrides)
			if err != nil {
				return badInput(err)
			}
			producerSettings := map[string]string{}
			for _, property := range producerProperties {
				key, value, ok := strings.Cut(property, "=")
				if !ok {
					return badInput(fmt.Errorf("--producer-property takes KEY=VALUE, not %.100q", property))
				}
				producerSettings[strings.TrimSpace(key)] = strings.TrimSpace(value)
			}
			config, err := maelstromnode.ParseConfig(brokerSettings, producerSettings)
			if err != nil {
				return badInput(err)
			}
			defer padHeap()()
			logger := newLogger(command.ErrOrStderr())
			logNotice(logger, brokerSettings, nil)
			return maelstromnode.Run(untilSignal(command.Context()), config, command.InOrStdin(), command.OutOrStdout(), logger)
		},
	}
	command.Flags().StringArrayVar(&overrides, "override", nil, "set a property of the broker, as `KEY=VALUE`; may be repeated")
	command.Flags().StringArrayVar(&producerProperties, "producer-property", nil, "set a property of the gateway's producer, as `KEY=VALUE`; may be repeated")
	return command
}
