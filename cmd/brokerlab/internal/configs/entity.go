package configs

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
)

// kind is a type of entity that has settings.
type kind struct {
	// plural is its name for --entity-type, and flag is the short way to name one.
	plural, flag string
	resource     kmsg.ConfigResourceType
	// dynamic is the source of a setting that was made on the entity itself.
	dynamic kmsg.ConfigSource
}

// The protocol's numbers for kinds that only Apache Kafka has.
const (
	clientMetricsResource, clientMetricsSource = 16, 7
	groupResource, groupSource                 = 32, 8
)

var (
	topics  = kind{"topics", "topic", kmsg.ConfigResourceTypeTopic, kmsg.ConfigSourceDynamicTopicConfig}
	brokers = kind{"brokers", "broker", kmsg.ConfigResourceTypeBroker, kmsg.ConfigSourceDynamicBrokerConfig}
	loggers = kind{"broker-loggers", "broker-logger", kmsg.ConfigResourceTypeBrokerLogger, kmsg.ConfigSourceDynamicBrokerLoggerConfig}
	kinds   = []kind{
		topics, brokers, loggers,
		{"groups", "group", groupResource, groupSource},
		{"client-metrics", "client-metrics", clientMetricsResource, clientMetricsSource},
	}
)

func (k kind) singular() string { return strings.TrimSuffix(k.plural, "s") }

// entity is what a command acts on. With no name and no isDefault, it is every entity of its kind.
type entity struct {
	kind
	name      string
	isDefault bool
}

func registerEntityFlags(flags *pflag.FlagSet) {
	flags.StringArray("entity-type", nil, "topics, brokers, broker-loggers, groups or client-metrics")
	flags.StringArray("entity-name", nil, "the entity's name, or a broker's id")
	flags.Bool("entity-default", false, "the defaults of all brokers, in place of a name")
	flags.Bool("broker-defaults", false, "short for --entity-type brokers --entity-default")
	for _, k := range kinds {
		flags.StringArray(k.flag, nil, "short for --entity-type "+k.plural+" --entity-name")
	}
}

func chosenEntity(flags *pflag.FlagSet) (entity, error) {
	values := func(flag string) []string { return flags.Lookup(flag).Value.(pflag.SliceValue).GetSlice() }
	types, names := values("entity-type"), values("entity-name")
	for _, k := range kinds {
		for _, name := range values(k.flag) {
			types, names = append(types, k.plural), append(names, name)
		}
	}
	if flags.Changed("broker-defaults") {
		types = append(types, brokers.plural)
	}
	if len(types) != 1 || len(names) > 1 {
		return entity{}, connect.Invalidf("name one entity, as in --entity-type topics --entity-name orders, or --topic orders")
	}
	i := slices.IndexFunc(kinds, func(k kind) bool { return k.plural == types[0] })
	if i < 0 {
		return entity{}, connect.Invalidf("--entity-type %.100s is not supported: use topics, brokers, broker-loggers, groups or client-metrics", types[0])
	}
	if slices.Contains(names, "") {
		return entity{}, connect.Invalidf("an entity's name cannot be empty")
	}
	chosen := entity{kinds[i], strings.Join(names, ""), flags.Changed("entity-default") || flags.Changed("broker-defaults")}
	return chosen, chosen.check()
}

func (e entity) check() error {
	_, notID := strconv.ParseUint(e.name, 10, 31)
	switch {
	case e.isDefault && (e.kind != brokers || e.name != ""):
		return connect.Invalidf("--entity-default goes only with --entity-type brokers, and with no name")
	case e.name == "" && e.kind != topics && e.kind != brokers:
		return connect.Invalidf("--entity-type %s needs --entity-name", e.plural)
	case e.name != "" && (e.kind == brokers || e.kind == loggers) && notID != nil:
		return connect.Invalidf("The entity name for %s must be a valid integer broker id, but it is: %s", e.plural, e.name)
	}
	return nil
}
