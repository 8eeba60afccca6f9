// Package importer is the command import, which turns a running cluster, or its files, into a scenario.
//
// Each source fills in an inventory, and one model makes the scenario from that. The scenario is meant to be shared,
// so it holds no text from a setting unless the catalog of settings lists that very value.
package importer

import (
	"context"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/propfile"
)

type flags struct {
	connection                             connect.Flags
	describe                               string
	serverProperties                       []string
	producerProperties, consumerProperties string
	topics                                 string
	sample                                 time.Duration
}

// Command is import.
func Command() *cobra.Command {
	var f flags
	command := &cobra.Command{
		Use:   "import (--bootstrap-server HOST:PORT | --describe FILE)",
		Short: "Print a scenario that models a running cluster, or its files",
		Long: "Print a scenario that models a running cluster, or the output of kafka-topics --describe with properties files.\n" +
			"It only reads, and keeps no password or key. Comments in the scenario say what it guessed, left out and scaled.",
		Example: `  brokerlab import --bootstrap-server localhost:9092 > mine.yaml
  brokerlab import --describe topics.txt --server-properties 1.properties --server-properties 2.properties > mine.yaml`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			found, err := f.takeInventory(command.Context(), command.Flags().Changed)
			if err != nil {
				return err
			}
			text, err := found.scenarioFile()
			if err != nil {
				return connect.Invalidf("%w", err)
			}
			_, err = command.OutOrStdout().Write(text)
			return err
		},
	}
	f.connection.Register(command)
	set := command.Flags()
	set.Lookup("bootstrap-server").Usage = "read the brokers, racks, settings, topics, placement and groups of the cluster at `HOST:PORT,...`"
	set.DurationVar(&f.sample, "sample", 3*time.Second, "measure each topic's rate from its offsets over `DURATION`")
	set.StringVar(&f.describe, "describe", "", "read the output of kafka-topics --describe from `FILE`, in place of a running cluster")
	set.StringArrayVar(&f.serverProperties, "server-properties", nil, "with --describe, read a broker's or a controller's settings and rack from `FILE`; give one for each node, or one with no node.id for all brokers")
	set.StringVar(&f.producerProperties, "producer-properties", "", "give every producer the settings in `FILE`")
	set.StringVar(&f.consumerProperties, "consumer-properties", "", "give every consumer the settings in `FILE`")
	set.StringVar(&f.topics, "topic", "", "take only the topics whose whole name fits `REGEX`")
	return command
}

func (f *flags) takeInventory(ctx context.Context, given func(flag string) bool) (found *inventory, err error) {
	found = &inventory{}
	switch live := given("bootstrap-server") || given("command-config") || given("command-property"); {
	case live == given("describe"):
		return nil, connect.Invalidf("give either --bootstrap-server HOST:PORT or --describe FILE")
	case live && given("server-properties"):
		return nil, connect.Invalidf("--server-properties needs --describe; a running cluster tells its own settings")
	case !live && given("sample"):
		return nil, connect.Invalidf("--sample needs --bootstrap-server")
	case f.sample <= 0 || f.sample > time.Hour:
		return nil, connect.Invalidf("--sample must be longer than 0s and at most 1h")
	}
	if f.topics != "" {
		if found.wanted, err = regexp.Compile("^(?:" + f.topics + ")$"); err != nil {
			return nil, connect.Invalidf("--topic: %w", err)
		}
	}
	for _, client := range []struct {
		file   string
		config *map[string]string
	}{{f.producerProperties, &found.producerConfig}, {f.consumerProperties, &found.consumerConfig}} {
		if client.file == "" {
			continue
		}
		if *client.config, err = propfile.Read(client.file); err != nil {
			return nil, connect.Invalidf("%w", err)
		}
	}
	if given("describe") {
		if err := found.readFiles(f.describe, f.serverProperties); err != nil {
			return nil, connect.Invalidf("%w", err)
		}
		return found, nil
	}
	client, err := f.connection.Client(ctx)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return found, found.readCluster(ctx, client, f.sample)
}
