package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/moves"
	"github.com/brokerlab/brokerlab/internal/reassign"
)

type electionFlags struct {
	connection  connect.Flags
	kind, topic string
	partition   int32
}

func leaderElectionCommand() *cobra.Command {
	var f electionFlags
	command := &cobra.Command{
		Use:     "leader-election",
		Short:   "Move leadership to preferred replicas, or force a leader where none is in sync",
		Example: "  brokerlab leader-election --bootstrap-server localhost:9092 --election-type preferred --all-topic-partitions",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	connect.Alias(command, map[string]string{"admin.config": "command-config"})
	f.connection.Register(command)
	flags := command.Flags()
	flags.StringVar(&f.kind, "election-type", "", "preferred, or unclean, which can lose records (required)")
	flags.StringVar(&f.topic, "topic", "", "the topic of the one partition to hold an election for")
	flags.Int32Var(&f.partition, "partition", 0, "the partition of --topic")
	flags.Bool("all-topic-partitions", false, "hold an election wherever one is needed")
	flags.String("path-to-json-file", "", "read partitions from `FILE`: {\"partitions\":[{\"topic\":\"orders\",\"partition\":0}]}")
	return command
}

func (f *electionFlags) run(command *cobra.Command) error {
	unclean := strings.EqualFold(f.kind, "unclean")
	if !unclean && !strings.EqualFold(f.kind, "preferred") {
		return connect.Invalidf("--election-type must be preferred or unclean, not %q", f.kind)
	}
	partitions, err := f.partitions(command)
	if err != nil {
		return err
	}
	client, err := f.connection.Client(command.Context())
	if err != nil {
		return err
	}
	defer client.Close()
	return operationFailed(moves.New(client, command.OutOrStdout()).Elect(command.Context(), unclean, partitions))
}

// partitions is nil for all of them.
func (f *electionFlags) partitions(command *cobra.Command) ([]reassign.Partition, error) {
	scope, err := flagsByAction{"topic": {"partition"}, "all-topic-partitions": nil, "path-to-json-file": nil}.chosen(command)
	switch scope {
	case "topic":
		_, err = soleFlag(command, "--topic", "partition")
		return []reassign.Partition{{Topic: f.topic, Index: f.partition}}, err
	case "path-to-json-file":
		return parsePlanFile(command, scope, reassign.ParseElection)
	}
	return nil, err
}
