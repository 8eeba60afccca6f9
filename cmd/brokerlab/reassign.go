package main

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/moves"
	"github.com/brokerlab/brokerlab/internal/reassign"
)

type reassignFlags struct {
	connection                     connect.Flags
	brokerList                     string
	ignoreRacks, preserveThrottles bool
	timeoutMs                      uint32
	options                        moves.ExecuteOptions
}

func reassignPartitionsCommand() *cobra.Command {
	var f reassignFlags
	command := &cobra.Command{
		Use:   "reassign-partitions",
		Short: "Move partitions between brokers",
		Example: "  brokerlab reassign-partitions --bootstrap-server localhost:9092 --generate --topics-to-move-json-file topics.json --broker-list 1,2,3,4\n" +
			"  brokerlab reassign-partitions --bootstrap-server localhost:9092 --execute --reassignment-json-file plan.json --throttle 5000000",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	f.connection.Register(command)
	flags := command.Flags()
	flags.Bool("generate", false, "propose a reassignment, and change nothing")
	flags.Bool("execute", false, "start a reassignment")
	flags.Bool("verify", false, "show a reassignment's progress, and remove its throttles once it is complete")
	flags.Bool("cancel", false, "stop a reassignment, and remove its throttles")
	flags.Bool("list", false, "list the reassignments in progress")
	flags.String("topics-to-move-json-file", "", "read topics from `FILE`: {\"topics\":[{\"topic\":\"orders\"}]}")
	flags.String("reassignment-json-file", "", "read the reassignment from `FILE`: {\"partitions\":[{\"topic\":\"orders\",\"partition\":0,\"replicas\":[1,2]}]}")
	flags.StringVar(&f.brokerList, "broker-list", "", "the brokers to spread the topics over, as `ID,...`")
	flags.BoolVar(&f.ignoreRacks, "disable-rack-aware", false, "ignore racks when generating")
	flags.Int64Var(&f.options.BytesPerSecond, "throttle", -1, "limit copying between brokers to `BYTES` a second")
	flags.Int64Var(&f.options.LogDirsBytesPerSecond, "replica-alter-log-dirs-throttle", -1, "limit copying between a broker's folders to `BYTES` a second")
	flags.BoolVar(&f.options.Additional, "additional", false, "execute although a reassignment is in progress, or change its throttle")
	flags.BoolVar(&f.options.KeepReplicationFactor, "disallow-replication-factor-change", false, "refuse to change a partition's number of replicas")
	flags.BoolVar(&f.preserveThrottles, "preserve-throttles", false, "leave the throttles in place")
	flags.Uint32Var(&f.timeoutMs, "timeout", 10000, "wait up to `MS` for moves between folders to begin")
	return command
}

func (f *reassignFlags) run(command *cobra.Command) error {
	operation, err := f.operation(command)
	if err != nil {
		return err
	}
	client, err := f.connection.Client(command.Context())
	if err != nil {
		return err
	}
	defer client.Close()
	return operationFailed(operation(moves.New(client, command.OutOrStdout())))
}

// operation checks all input before any broker is contacted.
func (f *reassignFlags) operation(command *cobra.Command) (func(moves.Tool) error, error) {
	const planFlag = "reassignment-json-file"
	action, err := flagsByAction{
		"generate": {"topics-to-move-json-file", "broker-list", "disable-rack-aware"},
		"execute":  {planFlag, "additional", "throttle", "replica-alter-log-dirs-throttle", "timeout", "disallow-replication-factor-change"},
		"verify":   {planFlag, "preserve-throttles"},
		"cancel":   {planFlag, "preserve-throttles", "timeout"},
		"list":     nil,
	}.chosen(command)
	if err != nil {
		return nil, err
	}
	ctx := command.Context()
	switch action {
	case "list":
		return func(tool moves.Tool) error { return tool.List(ctx) }, nil
	case "generate":
		brokers, err := parseBrokerIDs(f.brokerList)
		if err != nil {
			return nil, err
		}
		topics, err := parsePlanFile(command, "topics-to-move-json-file", reassign.ParseTopics)
		return func(tool moves.Tool) error { return tool.Generate(ctx, topics, brokers, !f.ignoreRacks) }, err
	}
	f.options.LogDirsTimeout = time.Duration(f.timeoutMs) * time.Millisecond
	plan, err := parsePlanFile(command, planFlag, reassign.ParsePlan)
	return func(tool moves.Tool) error {
		switch action {
		case "execute":
			return tool.Execute(ctx, plan, f.options)
		case "verify":
			return tool.Verify(ctx, plan, f.preserveThrottles)
		default:
			return tool.Cancel(ctx, plan, f.preserveThrottles, f.options.LogDirsTimeout)
		}
	}, err
}

func parseBrokerIDs(list string) (ids []int32, err error) {
	for text := range strings.SplitSeq(list, ",") {
		id, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
		if err != nil {
			return nil, connect.Invalidf("--generate needs --broker-list with broker ids, such as 1,2,3, not %q", list)
		}
		if slices.Contains(ids, int32(id)) {
			return nil, connect.Invalidf("--broker-list names broker %d more than once", id)
		}
		ids = append(ids, int32(id))
	}
	return ids, nil
}
