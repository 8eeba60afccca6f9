// Package configs is the command that Kafka calls kafka-configs.
package configs

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
)

// tool is one run of the command.
type tool struct {
	connection connect.Flags
	out        io.Writer
	client     *kgo.Client

	entities               entityFlags
	describes, alters, all bool
	additions, deletions   []string
	additionsFile          string
}

// Command returns the configs command.
func Command() *cobra.Command {
	t := &tool{}
	command := &cobra.Command{
		Use:     "configs",
		Short:   "Describe and alter the settings of topics, brokers and groups, users' passwords, and quotas",
		Example: "  brokerlab configs --bootstrap-server localhost:9092 --alter --topic orders --add-config retention.ms=60000",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return t.run(command) },
	}
	t.connection.Register(command)
	flags := command.Flags()
	flags.BoolVar(&t.describes, "describe", false, "show the settings that were changed while the cluster ran")
	flags.BoolVar(&t.all, "all", false, "with --describe, show every setting")
	flags.BoolVar(&t.alters, "alter", false, "change settings")
	flags.StringArrayVar(&t.additions, "add-config", nil, "the settings to set, as in k1=v1,k2=[a,b]")
	flags.StringVar(&t.additionsFile, "add-config-file", "", "a properties file of settings to set")
	flags.StringSliceVar(&t.deletions, "delete-config", nil, "the settings to put back to their defaults, as in k1,k2")
	t.entities.register(flags)
	return command
}

func (t *tool) run(command *cobra.Command) error {
	if t.describes == t.alters {
		return connect.Invalidf("Command must include exactly one action: --describe, --alter")
	}
	targets, err := t.entities.chosen()
	if err != nil {
		return err
	}
	requests, err := t.requests(targets)
	if err != nil {
		return err
	}
	ctx := command.Context()
	if t.client, err = t.connection.Client(ctx); err != nil {
		return err
	}
	defer t.client.Close()
	t.out = command.OutOrStdout()
	switch {
	case t.alters:
		err = t.alter(ctx, targets[0], requests)
	case targets[0].isClients():
		err = clients(targets).describe(ctx, t)
	default:
		err = t.describe(ctx, targets[0])
	}
	if err != nil {
		return fmt.Errorf("Error while executing config command: %w", err) //nolint:staticcheck // Kafka's words.
	}
	return nil
}
