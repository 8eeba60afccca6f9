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

var (
	topics           = kind{"topics", "topic", kmsg.ConfigResourceTypeTopic, kmsg.ConfigSourceDynamicTopicConfig}
	brokers          = kind{"brokers", "broker", kmsg.ConfigResourceTypeBroker, kmsg.ConfigSourceDynamicBrokerConfig}
	loggers          = kind{"broker-loggers", "broker-logger", kmsg.ConfigResourceTypeBrokerLogger, kmsg.ConfigSourceDynamicBrokerLoggerConfig}
	groups           = kind{"groups", "group", kmsg.ConfigResourceTypeGroupConfig, kmsg.ConfigSourceGroupConfig}
	users, clientIDs = kind{plural: "users", flag: "user"}, kind{plural: "clients", flag: "client"}
	kinds            = []kind{
		topics, brokers, loggers, users, clientIDs, groups,
		{"client-metrics", "client-metrics", kmsg.ConfigResourceTypeClientMetrics, kmsg.ConfigSourceClientMetricsConfig},
	}
)

func (k kind) singular() string { return strings.TrimSuffix(k.plural, "s") }

// entity is what a command acts on. With no name and no isDefault, it is every entity of its kind.
type entity struct {
	kind
	name      string
	isDefault bool
}

const kindNames = "topics, brokers, users, clients, broker-loggers, groups or client-metrics"

// entityFlags keeps the flags' order. As in Kafka's tool, the first name or default goes with the first type.
type entityFlags struct {
	types []string
	// named has a name, or a default, and no kind.
	named []entity
	short []entity
}

func (f *entityFlags) register(flags *pflag.FlagSet) {
	add := func(list *[]entity, k kind, isDefault bool) func(string) error {
		return func(name string) error {
			if isDefault {
				name = ""
			}
			*list = append(*list, entity{k, name, isDefault})
			return nil
		}
	}
	flags.StringArrayVar(&f.types, "entity-type", nil, kindNames)
	flags.Func("entity-name", "the entity's `NAME`, or a broker's id", add(&f.named, kind{}, false))
	flags.BoolFunc("entity-default", "the default of all brokers, users or clients, in place of a name", add(&f.named, kind{}, true))
	for _, k := range kinds {
		flags.Func(k.flag, "short for --entity-type "+k.plural+" --entity-name `NAME`", add(&f.short, k, false))
	}
	for _, k := range []kind{brokers, users, clientIDs} {
		flags.BoolFunc(k.flag+"-defaults", "short for --entity-type "+k.plural+" --entity-default", add(&f.short, k, true))
	}
}

// chosen is one entity, or else a user and a client.
func (f entityFlags) chosen() ([]entity, error) {
	if slices.ContainsFunc(slices.Concat(f.named, f.short), func(e entity) bool { return e.name == "" && !e.isDefault }) {
		return nil, connect.Invalidf("an entity's name cannot be empty")
	}
	all := slices.Clone(f.short)
	for i, name := range f.types {
		at := slices.IndexFunc(kinds, func(k kind) bool { return k.plural == name })
		if at < 0 {
			return nil, connect.Invalidf("--entity-type %.100s is not supported: use %s", name, kindNames)
		}
		var e entity
		if i < len(f.named) {
			e = f.named[i]
		}
		e.kind = kinds[at]
		all = append(all, e)
	}
	isPair := len(all) == 2 && all[0].isClients() && all[1].isClients() && all[0].kind != all[1].kind
	if len(all) != 1 && !isPair || len(f.named) > len(f.types) {
		return nil, connect.Invalidf("name one entity, as in --entity-type topics --entity-name orders, or --topic orders; --entity-default takes the place of a name")
	}
	return all, all[0].check()
}

func (k kind) isClients() bool { return k == users || k == clientIDs }

func (e entity) check() error {
	_, notID := strconv.ParseUint(e.name, 10, 31)
	switch {
	case e.isClients():
	case e.isDefault && e.kind != brokers:
		return connect.Invalidf("--entity-default goes only with --entity-type brokers, users or clients")
	case e.name == "" && e.kind != topics && e.kind != brokers && e.kind != groups:
		return connect.Invalidf("--entity-type %s needs --entity-name", e.plural)
	case e.name != "" && (e.kind == brokers || e.kind == loggers) && notID != nil:
		return connect.Invalidf("The entity name for %s must be a valid integer broker id, but it is: %s", e.plural, e.name)
	}
	return nil
}
