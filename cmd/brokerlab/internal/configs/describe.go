package configs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
)

type setting = kmsg.DescribeConfigsResponseResourceConfig

// sourceNames are Kafka's names for the sources of a setting, by their numbers in the protocol.
var sourceNames = map[kmsg.ConfigSource]string{
	0: "UNKNOWN", 1: "DYNAMIC_TOPIC_CONFIG", 2: "DYNAMIC_BROKER_CONFIG", 3: "DYNAMIC_DEFAULT_BROKER_CONFIG", 4: "STATIC_BROKER_CONFIG",
	5: "DEFAULT_CONFIG", 6: "DYNAMIC_BROKER_LOGGER_CONFIG", 7: "DYNAMIC_CLIENT_METRICS_CONFIG", 8: "DYNAMIC_GROUP_CONFIG",
}

func (t *tool) describe(ctx context.Context, target entity) error {
	expand := t.expand
	if target.kind == groups {
		expand = t.knownGroups
	}
	entities, err := expand(ctx, target)
	if err != nil {
		return err
	}
	if len(entities) == 0 && target.name != "" {
		fmt.Fprintf(t.out, "The %s '%s' doesn't exist and doesn't have dynamic config.\n", target.singular(), target.name)
	}
	for _, e := range entities {
		settings, err := t.settings(ctx, e)
		if err != nil {
			return err
		}
		switch {
		case e.isDefault:
			fmt.Fprintf(t.out, "Default configs for %s in the cluster are:\n", e.plural)
		case t.all:
			fmt.Fprintf(t.out, "All configs for %s %s are:\n", e.singular(), e.name)
		default:
			fmt.Fprintf(t.out, "Dynamic configs for %s %s are:\n", e.singular(), e.name)
		}
		for _, s := range settings {
			fmt.Fprintln(t.out, line(s))
		}
	}
	return nil
}

// expand lists the entities that a target means. It refuses a broker that is not there to be asked.
func (t *tool) expand(ctx context.Context, target entity) (entities []entity, err error) {
	admin := kadm.NewClient(t.client)
	if target.kind == topics && target.name == "" {
		all, err := admin.ListTopicsWithInternal(ctx)
		for _, name := range all.Names() {
			entities = append(entities, entity{kind: topics, name: name})
		}
		return entities, err
	}
	if target.isDefault || target.kind != brokers && target.kind != loggers {
		return []entity{target}, nil
	}
	running, err := admin.ListBrokers(ctx)
	if err != nil {
		return nil, err
	}
	for _, id := range running.NodeIDs() {
		entities = append(entities, entity{kind: target.kind, name: fmt.Sprint(id)})
	}
	if target.name == "" {
		return append(entities, entity{kind: brokers, isDefault: true}), nil
	}
	if !slices.Contains(entities, target) {
		return nil, connect.Refusedf("broker %s is not running; these are: %v", target.name, running.NodeIDs())
	}
	return []entity{target}, nil
}

// knownGroups lists those of the groups that a target means which exist or have settings.
func (t *tool) knownGroups(ctx context.Context, target entity) (entities []entity, err error) {
	existing, err := kadm.NewClient(t.client).ListGroups(ctx)
	if err != nil {
		return nil, err
	}
	request := kmsg.ListConfigResourcesRequest{ResourceTypes: []int8{int8(groups.resource)}}
	configured, err := request.RequestWith(ctx, t.client)
	if err != nil {
		return nil, err
	}
	if configured.ErrorCode != 0 && target.name != "" {
		return []entity{target}, nil // The caller may be allowed to describe the group, though not to list all.
	}
	names := existing.Groups()
	for _, resource := range configured.ConfigResources {
		if resource.Type == int8(groups.resource) {
			names = append(names, resource.Name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if target.name == "" || name == target.name {
			entities = append(entities, entity{kind: groups, name: name})
		}
	}
	return entities, nil
}

// settings returns those of an entity's settings that are to be shown, in order of name.
func (t *tool) settings(ctx context.Context, e entity) (settings []setting, err error) {
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.IncludeSynonyms = true
	request.Resources = []kmsg.DescribeConfigsRequestResource{{ResourceType: e.resource, ResourceName: e.name}}
	response, err := request.RequestWith(ctx, t.client)
	if err != nil {
		return nil, err
	}
	for _, result := range response.Resources {
		if err := connect.Refusal(result.ErrorCode, result.ErrorMessage); err != nil {
			return nil, fmt.Errorf("%s %s: %w", e.singular(), e.name, err)
		}
		settings = append(settings, result.Configs...)
	}
	source := e.dynamic
	if e.isDefault {
		source = kmsg.ConfigSourceDynamicDefaultBrokerConfig
	}
	slices.SortFunc(settings, func(a, b setting) int { return strings.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(settings, func(s setting) bool { return !t.all && s.Source != source }), nil
}

func line(s setting) string {
	var synonyms []string
	for _, synonym := range s.ConfigSynonyms {
		synonyms = append(synonyms, fmt.Sprintf("%s:%s=%s", sourceNames[synonym.Source], synonym.Name, orNull(synonym.Value)))
	}
	return fmt.Sprintf("  %s=%s sensitive=%t synonyms={%s}", s.Name, orNull(s.Value), s.IsSensitive, strings.Join(synonyms, ", "))
}

func orNull(value *string) string {
	if value == nil {
		return "null"
	}
	return *value
}
