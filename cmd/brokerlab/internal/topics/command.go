// Package topics is the command that Kafka calls kafka-topics.
package topics

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
)

// tool is one run of the command.
type tool struct {
	connection connect.Flags
	flags      *pflag.FlagSet
	out        io.Writer
	client     *kgo.Client
	admin      *kadm.Client

	topic, topicID, assignment                  string
	partitions, responsePartitions              int32
	replicationFactor                           int16
	configs                                     []string
	ifExists, ifNotExists, excludeInternal      bool
	underReplicated, unavailable, withOverrides bool
	underMinISR, atMinISR                       bool
}

// action is one of the things that the command does, chosen by the flag of its name.
type action struct {
	help string
	run  func(*tool, context.Context) error
	// takes lists the flags that go with it, besides --topic and the connection's.
	takes []string
}

var actions = map[string]action{
	"create": {"create a topic", (*tool).create, []string{"partitions", "replication-factor", "replica-assignment", "config", "if-not-exists"}},
	"alter":  {"add partitions to topics", (*tool).alter, []string{"partitions", "replica-assignment", "if-exists", "exclude-internal"}},
	"delete": {"delete topics", (*tool).delete, []string{"if-exists", "exclude-internal"}},
	"list":   {"list topics", (*tool).list, []string{"exclude-internal"}},
	"describe": {"show topics and their partitions", (*tool).describe, []string{
		"topic-id", "if-exists", "exclude-internal", "under-replicated-partitions", "unavailable-partitions",
		"under-min-isr-partitions", "at-min-isr-partitions", "topics-with-overrides", "partition-size-limit-per-response",
	}},
}

// Command returns the topics command.
func Command() *cobra.Command {
	t := &tool{}
	command := &cobra.Command{
		Use:     "topics",
		Short:   "Create, list, describe, grow and delete topics",
		Example: "  brokerlab topics --bootstrap-server localhost:9092 --create --topic orders --partitions 3",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return t.run(command) },
	}
	t.connection.Register(command)
	t.flags = command.Flags()
	for name, action := range actions {
		t.flags.Bool(name, false, action.help)
	}
	t.flags.StringVar(&t.topic, "topic", "", "the topic's name or, except with --create, a regular expression")
	t.flags.StringVar(&t.topicID, "topic-id", "", "describe the topic with this id")
	t.flags.Int32Var(&t.partitions, "partitions", 0, "how many partitions (default: the cluster's num.partitions)")
	t.flags.Int16Var(&t.replicationFactor, "replication-factor", 0, "how many replicas (default: the cluster's default.replication.factor)")
	t.flags.StringVar(&t.assignment, "replica-assignment", "", "the brokers of each partition, as in 1:2,2:3")
	t.flags.StringArrayVar(&t.configs, "config", nil, "a setting of the new topic, as KEY=VALUE; may be repeated")
	t.flags.BoolVar(&t.ifExists, "if-exists", false, "succeed if there is no such topic")
	t.flags.BoolVar(&t.ifNotExists, "if-not-exists", false, "succeed if the topic already exists")
	t.flags.BoolVar(&t.excludeInternal, "exclude-internal", false, "leave out internal topics")
	t.flags.BoolVar(&t.underReplicated, "under-replicated-partitions", false, "show only partitions with a replica out of sync")
	t.flags.BoolVar(&t.unavailable, "unavailable-partitions", false, "show only partitions with no leader")
	t.flags.BoolVar(&t.underMinISR, "under-min-isr-partitions", false, "show only partitions below min.insync.replicas")
	t.flags.BoolVar(&t.atMinISR, "at-min-isr-partitions", false, "show only partitions at min.insync.replicas")
	t.flags.BoolVar(&t.withOverrides, "topics-with-overrides", false, "show only topics with settings that are not defaults")
	t.flags.Int32Var(&t.responsePartitions, "partition-size-limit-per-response", 2000, "the most partitions in one DescribeTopicPartitions response")
	return command
}

func (t *tool) run(command *cobra.Command) error {
	chosen, err := t.action()
	if err != nil {
		return err
	}
	if t.client, err = t.connection.Client(command.Context()); err != nil {
		return err
	}
	defer t.client.Close()
	t.admin, t.out = kadm.NewClient(t.client), command.OutOrStdout()
	if err := chosen.run(t, command.Context()); err != nil {
		return fmt.Errorf("Error while executing topic command : %w", err) //nolint:staticcheck // Kafka's words.
	}
	return nil
}

// action finds what was asked for, and checks that the other flags go with it.
func (t *tool) action() (action, error) {
	all := slices.Sorted(maps.Keys(actions))
	names := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !t.flags.Changed(name) })
	if len(names) != 1 {
		return action{}, connect.Invalidf("Command must include exactly one action: --list, --describe, --create, --alter or --delete")
	}
	name, chosen := names[0], actions[names[0]]
	if name == "alter" && len(t.configs) > 0 {
		return chosen, connect.Invalidf("To change a topic's settings, use: brokerlab configs --bootstrap-server HOST:PORT --alter --topic %s --add-config %s",
			t.topic, strings.Join(t.configs, ","))
	}
	for _, other := range all {
		for _, flag := range actions[other].takes {
			if t.flags.Changed(flag) && !slices.Contains(chosen.takes, flag) {
				return chosen, connect.Invalidf("--%s cannot be used with --%s", flag, name)
			}
		}
	}
	return chosen, t.checkValues(name)
}

func (t *tool) checkValues(action string) error {
	given := t.flags.Changed
	switch {
	case t.topic == "" && action != "list" && action != "describe":
		return connect.Invalidf("--%s needs --topic", action)
	case action == "alter" && !given("partitions"):
		return connect.Invalidf("--alter needs --partitions")
	case action == "create" && given("replica-assignment") && (given("partitions") || given("replication-factor")):
		return connect.Invalidf("--replica-assignment cannot be used with --partitions or --replication-factor")
	case given("partitions") && t.partitions < 1:
		return connect.Invalidf("The partitions must be greater than 0")
	case given("replication-factor") && t.replicationFactor < 1:
		return connect.Invalidf("The replication factor must be between 1 and 32767 inclusive")
	case t.responsePartitions < 1:
		return connect.Invalidf("--partition-size-limit-per-response must be greater than 0")
	case t.withOverrides && t.filtersPartitions():
		return connect.Invalidf("--topics-with-overrides shows no partitions, so it cannot be used with a flag that chooses them")
	}
	return nil
}
