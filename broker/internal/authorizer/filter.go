package authorizer

import (
	"errors"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
)

// Filter picks the ACLs to describe or to delete. A nil text, and ANY, match all.
type Filter kmsg.DeleteACLsRequestFilter

// lastOperation is TWO_PHASE_COMMIT.
const lastOperation = 15

// Check refuses a filter with a value that Kafka does not know.
func (f Filter) Check() error {
	if f.ResourceType < kmsg.ACLResourceTypeAny || f.ResourceType > kmsg.ACLResourceTypeUser ||
		f.ResourcePatternType < kmsg.ACLResourcePatternTypeAny || f.ResourcePatternType > kmsg.ACLResourcePatternTypePrefixed ||
		f.Operation < kmsg.ACLOperationAny || f.Operation > lastOperation ||
		f.PermissionType < kmsg.ACLPermissionTypeAny || f.PermissionType > kmsg.ACLPermissionTypeAllow {
		return errors.New("Filters contain UNKNOWN elements") //nolint:staticcheck // Kafka's words
	}
	return nil
}

// Matches takes a name as it is written, unless the pattern type is MATCH: then it picks every ACL that bears on that resource.
func (f Filter) Matches(acl metadata.ACL) bool {
	is := func(wanted *string, text string) bool { return wanted == nil || *wanted == text }
	pattern, isNamed := acl.Resource, is(f.ResourceName, acl.Resource.Name)
	switch f.ResourcePatternType {
	case kmsg.ACLResourcePatternTypeAny:
	case kmsg.ACLResourcePatternTypeMatch:
		isNamed = isNamed || pattern.Prefixed && strings.HasPrefix(*f.ResourceName, pattern.Name) || !pattern.Prefixed && pattern.Name == metadata.Wildcard
	default:
		isNamed = isNamed && f.ResourcePatternType == pattern.PatternType()
	}
	return isNamed && is(f.Principal, acl.Principal) && is(f.Host, acl.Host) &&
		(f.ResourceType == kmsg.ACLResourceTypeAny || f.ResourceType == pattern.Type) &&
		(f.Operation == kmsg.ACLOperationAny || f.Operation == acl.Operation) &&
		(f.PermissionType == kmsg.ACLPermissionTypeAny || f.PermissionType == acl.Permission())
}
