package fault

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/suggest"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// ACL is one as Kafka's protocol has it.
type ACL struct {
	Resource  kmsg.ACLResourceType
	Name      string
	Pattern   kmsg.ACLResourcePatternType
	User      string
	Operation kmsg.ACLOperation
	Deny      bool
}

// ClusterResource is the name of the one resource of the kind CLUSTER.
const ClusterResource = "kafka-cluster"

// Covers reports whether the ACL names an operation on a resource, whoever it is for.
func (acl ACL) Covers(operation kmsg.ACLOperation, kind kmsg.ACLResourceType, name string) bool {
	return acl.Resource == kind && (acl.Operation == kmsg.ACLOperationAll || acl.Operation == operation) &&
		(acl.Name == "*" || acl.Name == name || acl.Pattern == kmsg.ACLResourcePatternTypePrefixed && strings.HasPrefix(name, acl.Name))
}

var resourceTypes = map[string]kmsg.ACLResourceType{
	"topic": kmsg.ACLResourceTypeTopic, "group": kmsg.ACLResourceTypeGroup, "transactional-id": kmsg.ACLResourceTypeTransactionalId,
}

// ParseACLs reads what scenarios and revoke say. A resource is cluster, or is as in topic:orders, group:billing-* and
// transactional-id:*. With no resource it is every topic, group and transactional id, and with no operation it is all of them.
func ParseACLs(user, operation, resource string, deny bool) (acls []ACL, err error) {
	acl := ACL{User: user, Operation: kmsg.ACLOperationAll, Pattern: kmsg.ACLResourcePatternTypeLiteral, Deny: deny}
	if operation != "" {
		if acl.Operation, err = kmsg.ParseACLOperation(operation); err != nil || acl.Operation < kmsg.ACLOperationAll {
			return nil, errorf("operation", "%.60q is no operation: use read, write, describe, create, delete, alter, describe-configs, alter-configs or all", operation)
		}
	}
	kind, name, _ := strings.Cut(resource, ":")
	switch prefix, isPrefix := strings.CutSuffix(name, "*"); {
	case resource == "":
		for _, kind := range slices.Sorted(maps.Values(resourceTypes)) {
			acl.Resource, acl.Name = kind, "*"
			acls = append(acls, acl)
		}
		return acls, nil
	case resource == "cluster":
		acl.Resource, acl.Name = kmsg.ACLResourceTypeCluster, ClusterResource
	case resourceTypes[kind] == 0 || name == "":
		return nil, errorf("resource", "%.60q is no resource: use topic:NAME, group:NAME, transactional-id:NAME or cluster; a name may end in *", resource)
	case isPrefix && prefix != "":
		acl.Resource, acl.Name, acl.Pattern = resourceTypes[kind], prefix, kmsg.ACLResourcePatternTypePrefixed
	default:
		acl.Resource, acl.Name = resourceTypes[kind], name
	}
	return []ACL{acl}, nil
}

// Denials is the ACLs by which a revoke takes effect. The fault must have been checked.
func (f Fault) Denials() (acls []ACL) {
	for _, user := range f.Who {
		own, _ := ParseACLs(user, f.Operation, f.Resource, true)
		acls = append(acls, own...)
	}
	return acls
}

// UserOf is the user as whom one of a scenario's clients logs in: the name that it shares with those like it.
func UserOf(client string) string {
	family, _, _ := SplitName(client)
	return strings.TrimSuffix(cmp.Or(family, client), GuestSuffix)
}

// CheckUser refuses a name that is not that of a scenario's clients.
func (s Scope) CheckUser(user string) error {
	var users []string
	for _, family := range s.Clients {
		users = append(users, family.Name)
	}
	if s.ExternalClients || slices.Contains(users, user) {
		return nil
	}
	return fmt.Errorf("unknown user %.60q; clients log in under their \"name\"%s", user, suggest.Hint(user, users))
}
