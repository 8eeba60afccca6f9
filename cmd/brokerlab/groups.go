package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/groups"
)

// anyValue is the value of --state or --type when it is given alone.
const anyValue = "all"

type groupsFlags struct {
	connection                           connect.Flags
	names, topics                        []string
	state, kind, regex                   string
	allGroups, members, offsets, verbose bool
	timeoutMs                            uint32
	reset                                resetFlags
}

// groupsOperation acts on the groups that the command line chose.
type groupsOperation func(ctx context.Context, tool groups.Tool, names []string) error

func consumerGroupsCommand() *cobra.Command {
	var f groupsFlags
	command := &cobra.Command{
		Use:   "consumer-groups",
		Short: "List, describe and delete consumer groups, and reset their offsets",
		Example: "  brokerlab consumer-groups --bootstrap-server localhost:9092 --describe --group billing\n" +
			"  brokerlab consumer-groups --bootstrap-server localhost:9092 --reset-offsets --group billing --topic orders --to-earliest --execute",
		RunE: f.run,
	}
	f.connection.Register(command)
	flags := command.Flags()
	flags.Bool("list", false, "list the groups")
	flags.Bool("describe", false, "show groups' offsets and lag")
	flags.Bool("delete", false, "delete groups that have no members")
	flags.Bool("delete-offsets", false, "delete a group's offsets in some topics")
	flags.Bool("reset-offsets", false, "move the offsets of groups that have no members")
	flags.StringVar(&f.regex, "validate-regex", "", "check that a subscription `PATTERN` is valid RE2")
	flags.StringArrayVar(&f.names, "group", nil, "the group's `NAME`; may be repeated")
	flags.BoolVar(&f.allGroups, "all-groups", false, "apply to every group")
	flags.StringArrayVar(&f.topics, "topic", nil, "a `TOPIC`, or some of its partitions as in orders:0,1; may be repeated")
	flags.BoolVar(&f.offsets, "offsets", false, "describe offsets and lag (the default)")
	flags.BoolVar(&f.members, "members", false, "describe the members")
	flags.BoolVar(&f.verbose, "verbose", false, "describe epochs and assignments too")
	flags.StringVar(&f.state, "state", "", "show the state; with --list, optionally only `STATES` such as stable,empty")
	flags.StringVar(&f.kind, "type", "", "with --list, show the type, and optionally only `TYPES`: classic,consumer")
	flags.Lookup("state").NoOptDefVal, flags.Lookup("type").NoOptDefVal = anyValue, anyValue
	flags.Uint32Var(&f.timeoutMs, "timeout", 30000, "retry a request for up to `MS`")
	f.reset.register(flags)
	return command
}

func (f *groupsFlags) run(command *cobra.Command, args []string) error {
	action, err := flagsByAction{
		"list":           {"state", "type"},
		"describe":       {"group", "all-groups", "offsets", "members", "state", "verbose"},
		"delete":         {"group", "all-groups"},
		"delete-offsets": {"group", "topic"},
		"reset-offsets":  append([]string{"group", "all-groups", "topic", "all-topics", "dry-run", "execute", "export"}, resetTargets...),
		"validate-regex": nil,
	}.chosen(command)
	switch {
	case err != nil:
		return err
	case action != "list" && len(args) > 0:
		return connect.Invalidf("--%s takes no argument such as %q", action, args[0])
	case action == "validate-regex":
		if _, err := regexp.Compile(f.regex); err != nil {
			return connect.Invalidf("The regular expression `%s` is invalid: %w.", f.regex, err)
		}
		fmt.Fprintf(command.OutOrStdout(), "The regular expression `%s` is valid.\n", f.regex)
		return nil
	}
	operation, err := f.operation(command, action, args)
	if err != nil {
		return badInput(err)
	}
	return f.perform(command, operation)
}

func (f *groupsFlags) perform(command *cobra.Command, operation groupsOperation) error {
	properties, err := f.connection.Properties()
	if err != nil {
		return err
	}
	if command.Flags().Changed("timeout") || !properties.Has("default.api.timeout.ms") {
		properties.Set("default.api.timeout.ms", fmt.Sprint(f.timeoutMs))
	}
	ctx := command.Context()
	client, err := f.connection.Dial(ctx, properties, kgo.MetadataMinAge(10*time.Millisecond))
	if err != nil {
		return err
	}
	defer client.Close()
	tool := groups.Tool{Admin: kadm.NewClient(client), Out: command.OutOrStdout(), Warnings: command.ErrOrStderr()}
	tool.Patience = properties.Millis("default.api.timeout.ms", 0)
	names := slices.Compact(slices.Sorted(slices.Values(f.names)))
	if f.allGroups {
		if names, err = tool.Names(ctx); err != nil {
			return operationFailed(err)
		}
	}
	return operationFailed(operation(ctx, tool, names))
}

// operation checks all input before any broker is contacted.
func (f *groupsFlags) operation(command *cobra.Command, action string, args []string) (groupsOperation, error) {
	if action == "list" {
		listing, err := f.listing(args)
		return func(ctx context.Context, tool groups.Tool, _ []string) error { return tool.List(ctx, listing) }, err
	}
	topics, err := groups.ParseTopics(f.topics)
	if err != nil {
		return nil, err
	}
	if action == "delete-offsets" && (len(f.names) != 1 || len(topics) == 0) {
		return nil, connect.Invalidf("--delete-offsets needs one --group and at least one --topic")
	}
	if _, err := soleFlag(command, "--"+action, "group", "all-groups"); err != nil {
		return nil, err
	}
	switch action {
	case "describe":
		view, err := f.view()
		return func(ctx context.Context, tool groups.Tool, names []string) error {
			return tool.Describe(ctx, names, view, f.verbose)
		}, err
	case "delete":
		return func(ctx context.Context, tool groups.Tool, names []string) error { return tool.Delete(ctx, names) }, nil
	case "delete-offsets":
		return func(ctx context.Context, tool groups.Tool, names []string) error {
			return tool.DeleteOffsets(ctx, names[0], topics)
		}, nil
	}
	reset, err := f.reset.parse(command, topics, len(f.names) != 1)
	return func(ctx context.Context, tool groups.Tool, names []string) error {
		return tool.Reset(ctx, names, reset)
	}, err
}

// listing takes args because pflag leaves the optional value in "--state stable" there. No state is also a type.
func (f *groupsFlags) listing(args []string) (listing groups.Listing, err error) {
	state, kind := f.state, f.kind
	for _, arg := range args {
		switch _, notTypes := groups.ParseChoices(arg, groups.Types); {
		case kind == anyValue && (notTypes == nil || state != anyValue):
			kind = arg
		case state == anyValue:
			state = arg
		default:
			return listing, connect.Invalidf("--list takes no argument such as %q", arg)
		}
	}
	listing.ShowState, listing.ShowType = state != "", kind != ""
	if listing.ShowState && state != anyValue {
		listing.States, err = groups.ParseChoices(state, groups.States)
	}
	if listing.ShowType && kind != anyValue && err == nil {
		listing.Types, err = groups.ParseChoices(kind, groups.Types)
	}
	return listing, err
}

func (f *groupsFlags) view() (groups.View, error) {
	switch state := f.state != ""; {
	case f.members && f.offsets, state && (f.members || f.offsets):
		return 0, connect.Invalidf("--describe takes at most one of --members, --offsets, --state")
	case state && f.state != anyValue:
		return 0, connect.Invalidf("--describe does not take a value for --state")
	case state:
		return groups.State, nil
	case f.members:
		return groups.Members, nil
	}
	return groups.Offsets, nil
}
