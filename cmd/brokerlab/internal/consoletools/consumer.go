package consoletools

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
)

var (
	consumerShorthands  = shorthands{{"isolation-level", "isolation.level", "read_committed, or by default read_uncommitted"}}
	formatterShorthands = shorthands{
		{"key-deserializer", "key.deserializer", "a class such as LongDeserializer"},
		{"value-deserializer", "value.deserializer", "a class such as LongDeserializer"},
	}
)

type consumerFlags struct {
	connection                           connect.Flags
	formatter                            textFlags
	topic, include, group, offset, class string
	partition                            int32
	maxMessages, timeoutMs               int
	fromBeginning, skipBad               bool
}

// ConsumerCommand returns the console-consumer command.
func ConsumerCommand(untilSignal UntilSignal) *cobra.Command {
	f := &consumerFlags{}
	command := &cobra.Command{
		Use:     "console-consumer",
		Short:   "Print the records of a topic",
		Example: "  brokerlab console-consumer --bootstrap-server localhost:9092 --topic orders --from-beginning",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			r, err := f.connect(command)
			if err != nil {
				return err
			}
			return r.run(untilSignal(command.Context()))
		},
	}
	connect.Alias(command, map[string]string{
		"consumer.config": "command-config", "consumer-property": "command-property", "property": "formatter-property", "whitelist": "include",
	})
	f.connection.Register(command)
	f.formatter.register(command, "formatter", "print.key=true or print.partition=true")
	flags := command.Flags()
	consumerShorthands.register(flags)
	formatterShorthands.register(flags)
	flags.StringVar(&f.topic, "topic", "", "the topic")
	flags.StringVar(&f.include, "include", "", "a regular expression for the topics, in place of --topic")
	flags.StringVar(&f.group, "group", "", "the consumer group (default: a new one, which commits nothing)")
	flags.BoolVar(&f.fromBeginning, "from-beginning", false, "start at the first record, unless the group has an offset")
	flags.Int32Var(&f.partition, "partition", 0, "read this partition alone, in no group")
	flags.StringVar(&f.offset, "offset", "latest", "with --partition, where to start: earliest, latest or a number")
	flags.IntVar(&f.maxMessages, "max-messages", unlimited, "exit after this many records")
	flags.IntVar(&f.timeoutMs, "timeout-ms", unlimited, "exit after this long with no record")
	flags.StringVar(&f.class, "formatter", "DefaultMessageFormatter", "DefaultMessageFormatter or NoOpMessageFormatter")
	flags.BoolVar(&f.skipBad, "skip-message-on-error", false, "go on past a record that cannot be deserialized")
	return command
}

func (f *consumerFlags) check(given func(flag string) bool) error {
	switch {
	case (f.topic == "") == (f.include == ""):
		return connect.Invalidf("Exactly one of the following arguments is required: --topic, --include")
	case given("partition") && f.topic == "":
		return connect.Invalidf("The topic is required when partition is specified.")
	case f.partition < 0:
		return connect.Invalidf("--partition cannot be negative")
	case given("offset") && !given("partition"):
		return connect.Invalidf("The partition is required when offset is specified.")
	case given("offset") && f.fromBeginning:
		return connect.Invalidf("Options from-beginning and offset cannot be specified together.")
	}
	return nil
}

func (f *consumerFlags) connect(command *cobra.Command) (r *receiver, err error) {
	if err := f.check(command.Flags().Changed); err != nil {
		return nil, err
	}
	r = &receiver{command: command, maxMessages: f.maxMessages, timeoutMs: f.timeoutMs, skipBad: f.skipBad, connected: make(chan struct{})}
	if r.formatter, err = f.newFormatter(command); err != nil {
		return nil, err
	}
	p, err := f.connection.Properties()
	if err != nil {
		return nil, err
	}
	consumerShorthands.apply(command.Flags(), p)
	f.reconcile(p)
	source, err := f.source(command, p, r)
	if err != nil {
		return nil, err
	}
	if r.client, err = f.connection.Dial(command.Context(), p, append(r.fetchOptions(p), source...)...); err != nil {
		return nil, err
	}
	close(r.connected)
	return r, nil
}

func (f *consumerFlags) newFormatter(command *cobra.Command) (formatter, error) {
	p, err := f.formatter.properties()
	if err != nil {
		return formatter{}, err
	}
	formatterShorthands.apply(command.Flags(), p)
	var chosen formatter
	if name := simpleName(f.class); name == "DefaultMessageFormatter" {
		chosen = newFormatter(p)
	} else if name != "NoOpMessageFormatter" {
		p.Refusef("--formatter %.100s is not supported: use DefaultMessageFormatter or NoOpMessageFormatter", f.class)
	}
	return chosen, f.connection.Settle("formatter", p)
}

// reconcile sets the properties that --group and --from-beginning stand for, unless they say otherwise.
func (f *consumerFlags) reconcile(p *connect.Properties) {
	set := func(flag, property, value string) {
		if given := p.Text(property, value); given != value {
			p.Refusef("%s conflicts with %s=%.100s", flag, property, given)
		}
		p.Set(property, value)
	}
	if f.group != "" {
		set("--group", "group.id", f.group)
	}
	if f.fromBeginning {
		set("--from-beginning", "auto.offset.reset", "earliest")
	}
}

// source is the options that say what to read.
func (f *consumerFlags) source(command *cobra.Command, p *connect.Properties, r *receiver) ([]kgo.Opt, error) {
	switch {
	case command.Flags().Changed("partition"):
		if p.Has("group.id") {
			return nil, connect.Invalidf("Options group and partition cannot be specified together.")
		}
		start, err := f.start()
		return []kgo.Opt{kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{f.topic: {f.partition: start}})}, err
	case f.topic != "":
		return append(r.groupOptions(p), kgo.ConsumeTopics(f.topic)), nil
	}
	pattern, err := connect.Pattern("--include", f.include)
	if err != nil {
		return nil, err
	}
	return append(r.groupOptions(p), kgo.ConsumeTopics(pattern.String()), kgo.ConsumeRegex()), nil
}

func (f *consumerFlags) start() (kgo.Offset, error) {
	switch {
	case f.fromBeginning || strings.EqualFold(f.offset, "earliest"):
		return kgo.NewOffset().AtStart(), nil
	case strings.EqualFold(f.offset, "latest"):
		return kgo.NewOffset().AtEnd(), nil
	}
	offset, err := strconv.ParseUint(f.offset, 10, 63)
	if err != nil {
		return kgo.Offset{}, connect.Invalidf("The provided offset value '%.100s' is incorrect. Valid values are 'earliest', 'latest', or a non-negative long.", f.offset)
	}
	return kgo.NewOffset().At(int64(offset)), nil
}
