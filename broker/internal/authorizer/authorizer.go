// Package authorizer decides what a caller may do, by the rules of Kafka's StandardAuthorizer.
//
// A super user may do everything. For anyone else, the ACLs whose pattern matches the resource decide: one that denies the
// operation beats all that allow it, and with neither it is denied. Only on a resource that has no ACL at all, for anybody, does
// allow.everyone.if.no.acl.found apply. To be allowed to read, write, delete or alter is to be allowed to describe, but to be
// denied those is not to be denied that.
//
// For example, "allow User:* to write topics prefixed pay" and "deny User:bob to write the topic payroll" let bob write
// payments, and describe payroll. The ACLs are those of the node's own image, so a change reaches each node a moment apart.
package authorizer

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/brokerlab/brokerlab/internal/fault"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/wire"
)

// The kinds of resource.
const (
	Topic           = kmsg.ACLResourceTypeTopic
	Group           = kmsg.ACLResourceTypeGroup
	Cluster         = kmsg.ACLResourceTypeCluster
	TransactionalID = kmsg.ACLResourceTypeTransactionalId
)

// The operations.
const (
	Read            = kmsg.ACLOperationRead
	Write           = kmsg.ACLOperationWrite
	Create          = kmsg.ACLOperationCreate
	Delete          = kmsg.ACLOperationDelete
	Alter           = kmsg.ACLOperationAlter
	Describe        = kmsg.ACLOperationDescribe
	ClusterAction   = kmsg.ACLOperationClusterAction
	DescribeConfigs = kmsg.ACLOperationDescribeConfigs
	AlterConfigs    = kmsg.ACLOperationAlterConfigs
	IdempotentWrite = kmsg.ACLOperationIdempotentWrite
)

// ClusterName is the name of the one resource of the kind Cluster.
const ClusterName = fault.ClusterResource

// Policy is a node's settings for its authorizer. A nil Policy is a node without one, where everyone may do everything.
type Policy struct {
	superUsers      map[string]bool
	allowsUnguarded bool
}

// ParsePolicy is nil if the settings name no authorizer.
func ParsePolicy(v settings.Values) (*Policy, error) {
	switch class := v.String("authorizer.class.name"); class {
	case "":
		return nil, nil
	case settings.StandardAuthorizer:
	default:
		return nil, fmt.Errorf("authorizer.class.name is %.200s, and brokerlab has only %s", class, settings.StandardAuthorizer)
	}
	p := &Policy{superUsers: map[string]bool{}, allowsUnguarded: v.Bool("allow.everyone.if.no.acl.found")}
	for principal := range strings.SplitSeq(v.String("super.users"), ";") {
		if principal = strings.TrimSpace(principal); principal != "" && !strings.Contains(principal, ":") {
			return nil, fmt.Errorf("super.users takes principals between semicolons, as in User:admin;User:broker, not %.100q", principal)
		}
		p.superUsers[principal] = true
	}
	return p, nil
}

// Rights is what one caller may do.
type Rights struct {
	// policy is nil if that is everything.
	policy *Policy
	image  *metadata.Image
	caller wire.Identity
}

// RightsOf follows the image as it changes.
func (p *Policy) RightsOf(caller wire.Identity, image *metadata.Image) Rights {
	if p == nil || p.superUsers[caller.Principal] {
		return Rights{}
	}
	return Rights{p, image, caller}
}

// AreUnlimited reports whether May is always true.
func (r Rights) AreUnlimited() bool { return r.policy == nil }

// May decides on one operation on one resource.
func (r Rights) May(operation kmsg.ACLOperation, kind kmsg.ACLResourceType, name string) bool {
	if r.AreUnlimited() {
		return true
	}
	var guarded, allowed bool
	for acl := range r.image.ACLsOn(kind, name) {
		if guarded = true; !r.isNamedIn(acl) {
			continue
		}
		covers := acl.Operation == operation || acl.Operation == kmsg.ACLOperationAll
		if acl.Deny && covers {
			return false
		}
		allowed = allowed || !acl.Deny && (covers || implied[acl.Operation] == operation)
	}
	return allowed || !guarded && r.policy.allowsUnguarded
}

var implied = map[kmsg.ACLOperation]kmsg.ACLOperation{Read: Describe, Write: Describe, Delete: Describe, Alter: Describe, AlterConfigs: DescribeConfigs}

func (r Rights) isNamedIn(acl metadata.ACL) bool {
	if acl.Principal != r.caller.Principal && acl.Principal != "User:"+metadata.Wildcard {
		return false
	}
	if acl.Host == metadata.Wildcard || acl.Host == r.caller.Host {
		return true
	}
	// An IPv6 address has many spellings. Whatever is no address equals none, and lies in no range.
	caller, err := netip.ParseAddr(r.caller.Host)
	address, _ := netip.ParseAddr(acl.Host)
	network, _ := netip.ParsePrefix(acl.Host)
	return err == nil && (address == caller || network.Contains(caller))
}

// MayOnCluster is May for the cluster itself.
func (r Rights) MayOnCluster(operation kmsg.ACLOperation) bool {
	return r.May(operation, Cluster, ClusterName)
}

// MayOnAny reports whether there is, or could be, a resource of a kind on which the caller may do something.
func (r Rights) MayOnAny(operation kmsg.ACLOperation, kind kmsg.ACLResourceType) bool {
	const unnamed = "\x00" // No literal ACL ends so.
	if r.May(operation, kind, unnamed) {
		return true
	}
	for acl := range r.image.EachACL {
		name := acl.Resource.Name
		if acl.Resource.Prefixed {
			name += unnamed
		}
		if acl.Resource.Type == kind && !acl.Deny && r.isNamedIn(acl) && r.May(operation, kind, name) {
			return true
		}
	}
	return false
}

// Among keeps the operations that the caller may do, of a set in which answers have a bit for each. A negative set says that
// they were not asked for, and stays as it is.
func (r Rights) Among(operations int32, kind kmsg.ACLResourceType, name string) int32 {
	for operation := Read; operation <= IdempotentWrite && operations > 0; operation++ {
		if operations&(1<<operation) != 0 && !r.May(operation, kind, name) {
			operations &^= 1 << operation
		}
	}
	return operations
}
