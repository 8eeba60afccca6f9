package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/acls"
	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/configs"
	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/consoletools"
	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/importer"
	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/topics"
)

// setHelp is that of --set, wherever it changes one scenario.
const setHelp = "change the scenario by `PATH=VALUE`, such as producers.config.acks=all or faults.0.for=2s; may be repeated"

// rootCommand lists the commands by the job that they do, and within a job in the order that they are needed.
func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "brokerlab",
		Short:         "A Kafka-compatible broker, and a lab that breaks it and judges what clients saw",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped 120 "))
	addJob(root, "Will my cluster survive?", []string{
		"brokerlab import --bootstrap-server localhost:9092 > mine.yaml",
		"brokerlab assess mine.yaml",
	}, importer.Command(), assessCommand(), runCommand(), sweepCommand(), exploreCommand(), scenariosCommand())
	addJob(root, "Will my service survive?", []string{
		"brokerlab test --reads orders --writes invoices -- python3 enricher.py {brokers}",
	}, testCommand())
	addJob(root, "A Kafka for my tests:", []string{
		"brokerlab cluster --quick --http 9080",
		"brokerlab fault kill broker-2 --for 10s",
	}, clusterCommand(), faultCommand(), serveCommand())
	addJob(root, "Kafka's own tools, for any cluster:", []string{
		"brokerlab topics --bootstrap-server localhost:9092 --create --topic orders --partitions 3",
	}, topics.Command(), consoletools.ProducerCommand(untilSignal), consoletools.ConsumerCommand(untilSignal), consumerGroupsCommand(),
		configs.Command(), acls.Command(), reassignPartitionsCommand(), leaderElectionCommand())
	addJob(root, "Check and measure the lab itself:", []string{
		"brokerlab bench --quick",
	}, checkCommand(), fidelityCommand(), benchCommand(), maelstromCommand())
	return root
}

// Cobra has only a global for the order of commands.
func init() { cobra.EnableCommandSorting = false }

// addJob puts the examples in the group's title, which is all that cobra prints of a group.
func addJob(root *cobra.Command, job string, examples []string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: job, Title: job + "\n  $ " + strings.Join(examples, "\n  $ ") + "\n"})
	for _, command := range commands {
		command.GroupID = job
	}
	root.AddCommand(commands...)
}
