package acls

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/fault"

	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/cmd/brokerlab/internal/connect"
)

// selection is the flags that say which ACLs are meant.
type selection struct {
	topics, groups, transactionalIDs           []string
	cluster, producer, consumer, idempotent    bool
	patternType                                string
	operations                                 []string
	allowed, denied, allowedHosts, deniedHosts []string
}

func (s *selection) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&s.topics, "topic", nil, "the topic `NAME`, or * for all; like most flags here, it may be repeated")
	flags.StringArrayVar(&s.groups, "group", nil, "the group `NAME`, or *")
	flags.StringArrayVar(&s.transactionalIDs, "transactional-id", nil, "the transactional `ID`, or *")
	flags.BoolVar(&s.cluster, "cluster", false, "the cluster itself")
	flags.StringVar(&s.patternType, "resource-pattern-type", "literal", "literal or prefixed; to list or remove, also any, or match for all that bear on a name")
	flags.StringArrayVar(&s.operations, "operation", []string{"All"},
		"Read, Write, Create, Delete, Alter, Describe, DescribeConfigs, AlterConfigs, ClusterAction, IdempotentWrite or All")
	flags.BoolVar(&s.producer, "producer", false, "what a producer needs: to write, describe and create the topics, and to use the transactional ids")
	flags.BoolVar(&s.consumer, "consumer", false, "what a consumer needs: to read and describe the topics, and to read the groups")
	flags.BoolVar(&s.idempotent, "idempotent", false, "with --producer, also IdempotentWrite on the cluster")
	flags.StringArrayVar(&s.allowed, "allow-principal", nil, "allow `PRINCIPAL`, such as User:shop or User:*")
	flags.StringArrayVar(&s.denied, "deny-principal", nil, "deny `PRINCIPAL`, which beats every allowance")
	flags.StringArrayVar(&s.allowedHosts, "allow-host", []string{"*"}, "allow only from `ADDRESS`")
	flags.StringArrayVar(&s.deniedHosts, "deny-host", []string{"*"}, "deny only from `ADDRESS`")
}

type resource struct {
	kind    kmsg.ACLResourceType
	name    string
	pattern kmsg.ACLResourcePatternType
}

func (r resource) String() string {
	return fmt.Sprintf("ResourcePattern(resourceType=%v, name=%s, patternType=%v)", r.kind, r.name, r.pattern)
}

type entry = kmsg.DescribeACLsResponseResourceACL

// target is a resource, and the entries that the flags name on it.
type target struct {
	resource
	entries []entry
}

const (
	topic, group             = kmsg.ACLResourceTypeTopic, kmsg.ACLResourceTypeGroup
	cluster, transactionalID = kmsg.ACLResourceTypeCluster, kmsg.ACLResourceTypeTransactionalId
)

// The operations that each kind of resource has, and those that each role needs.
var (
	supported = map[kmsg.ACLResourceType]string{
		topic: "All Read Write Create Delete Alter Describe DescribeConfigs AlterConfigs", group: "All Read Delete Describe DescribeConfigs AlterConfigs",
		cluster: "All Create Alter Describe ClusterAction DescribeConfigs AlterConfigs IdempotentWrite", transactionalID: "All Write Describe",
	}
	ofProducer = map[kmsg.ACLResourceType]string{topic: "Write Describe Create", transactionalID: "Write Describe", cluster: "IdempotentWrite"}
	ofConsumer = map[kmsg.ACLResourceType]string{topic: "Read Describe", group: "Read"}
)

func parseOperations(names []string) (operations []kmsg.ACLOperation) {
	for _, name := range names {
		if operation, _ := kmsg.ParseACLOperation(name); !slices.Contains(operations, operation) { // One that is not known is UNKNOWN.
			operations = append(operations, operation)
		}
	}
	return operations
}

func (s selection) check(hasOperations bool) error {
	hasRole := s.producer || s.consumer
	switch {
	case hasRole && (hasOperations || len(s.denied) > 0):
		return connect.Invalidf("--producer and --consumer choose the operations and allow them, so leave out --operation and --deny-principal")
	case hasRole && len(s.topics) == 0, s.consumer && len(s.groups) == 0:
		return connect.Invalidf("--producer needs a --topic, and --consumer needs a --topic and a --group")
	case s.idempotent && !s.producer:
		return connect.Invalidf("The --idempotent option is only available if --producer is set")
	case slices.Contains(slices.Concat(s.topics, s.groups, s.transactionalIDs, s.allowedHosts, s.deniedHosts), ""):
		return connect.Invalidf("a name or a host cannot be empty; * means all")
	}
	for _, principal := range slices.Concat(s.allowed, s.denied) {
		if !strings.Contains(principal, ":") {
			return connect.Invalidf("a principal has its type before its name, as in User:%.100s", principal)
		}
	}
	return nil
}

func (s selection) targets(hasOperations bool) (targets []target, err error) {
	pattern, err := kmsg.ParseACLResourcePatternType(s.patternType)
	if err != nil {
		return nil, connect.Invalidf("--resource-pattern-type is literal, prefixed, any or match, not %.100q", s.patternType)
	}
	names := map[kmsg.ACLResourceType][]string{topic: s.topics, group: s.groups, transactionalID: s.transactionalIDs}
	if s.cluster || s.idempotent {
		names[cluster] = []string{fault.ClusterResource}
	}
	for _, kind := range slices.Sorted(maps.Keys(names)) {
		for _, name := range names[kind] {
			one := target{resource: resource{kind, name, pattern}}
			if kind == cluster {
				one.pattern = kmsg.ACLResourcePatternTypeLiteral
			}
			if one.entries, err = s.entries(kind); err != nil {
				return nil, err
			}
			targets = append(targets, one)
		}
	}
	return targets, s.check(hasOperations)
}

func (s selection) entries(kind kmsg.ACLResourceType) (entries []entry, err error) {
	names := s.operations
	if s.producer || s.consumer {
		names = nil
	}
	if s.producer {
		names = strings.Fields(ofProducer[kind])
	}
	if s.consumer {
		names = append(names, strings.Fields(ofConsumer[kind])...)
	}
	// A target with no entries would mean all of its ACLs.
	if len(names) == 0 || (s.producer || s.consumer) && len(s.allowed) == 0 {
		return nil, connect.Invalidf("--producer and --consumer need --allow-principal, and only the resources of their role")
	}
	for _, operation := range parseOperations(names) {
		if !slices.Contains(parseOperations(strings.Fields(supported[kind])), operation) {
			return nil, connect.Invalidf("ResourceType %v only supports operations %s", kind, strings.ReplaceAll(supported[kind], " ", ", "))
		}
		add := func(principals, hosts []string, permission kmsg.ACLPermissionType) {
			for _, principal := range principals {
				for _, host := range hosts {
					entries = append(entries, entry{Principal: strings.TrimSpace(principal), Host: host, Operation: operation, PermissionType: permission})
				}
			}
		}
		add(s.allowed, s.allowedHosts, kmsg.ACLPermissionTypeAllow)
		add(s.denied, s.deniedHosts, kmsg.ACLPermissionTypeDeny)
	}
	return entries, nil
}
