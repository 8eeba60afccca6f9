package metadata

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Wildcard is the literal resource name, and the host, that match all others.
const Wildcard = "*"

// ResourcePattern is the resources that an ACL is about.
type ResourcePattern struct {
	Type     kmsg.ACLResourceType `json:"type"`
	Name     string               `json:"name"`
	Prefixed bool                 `json:"prefixed,omitempty"`
}

// ACL allows or denies one operation to a principal that calls from a host.
type ACL struct {
	Resource  ResourcePattern   `json:"resource"`
	Principal string            `json:"principal"`
	Host      string            `json:"host"`
	Operation kmsg.ACLOperation `json:"operation"`
	Deny      bool              `json:"deny,omitempty"`
}

// ACLRecord adds an ACL, or removes it.
type ACLRecord struct {
	ACL
	Removed bool `json:"removed,omitempty"`
}

// acls is an image's, arranged so that a request's check looks only at those of its resource.
type acls struct {
	byResource map[ResourcePattern]map[ACL]struct{}
	// prefixLengths counts the prefixed patterns whose names have each length.
	prefixLengths map[int]int
}

func (a *acls) put(r ACLRecord) {
	if a.byResource == nil {
		a.byResource, a.prefixLengths = map[ResourcePattern]map[ACL]struct{}{}, map[int]int{}
	}
	pattern, before := r.Resource, len(a.byResource)
	if a.byResource[pattern] == nil {
		a.byResource[pattern] = map[ACL]struct{}{}
	}
	if a.byResource[pattern][r.ACL] = struct{}{}; r.Removed {
		delete(a.byResource[pattern], r.ACL)
	}
	if len(a.byResource[pattern]) == 0 {
		delete(a.byResource, pattern)
	}
	if length := len(pattern.Name); pattern.Prefixed {
		if a.prefixLengths[length] += len(a.byResource) - before; a.prefixLengths[length] == 0 {
			delete(a.prefixLengths, length)
		}
	}
}

// HasACL reports whether exactly this one exists.
func (im *Image) HasACL(acl ACL) bool {
	_, ok := im.acls.byResource[acl.Resource][acl]
	return ok
}

// ACLsOn yields, in no order, those whose pattern matches a resource.
func (im *Image) ACLsOn(kind kmsg.ACLResourceType, name string) iter.Seq[ACL] {
	return func(yield func(ACL) bool) {
		each := func(name string, prefixed bool) bool {
			for acl := range im.acls.byResource[ResourcePattern{kind, name, prefixed}] {
				if !yield(acl) {
					return false
				}
			}
			return true
		}
		for length := range im.acls.prefixLengths {
			if length <= len(name) && !each(name[:length], true) {
				return
			}
		}
		_ = each(name, false) && each(Wildcard, false)
	}
}

// EachACL yields them all, in no order.
func (im *Image) EachACL(yield func(ACL) bool) {
	for _, set := range im.acls.byResource {
		for acl := range maps.Keys(set) {
			if !yield(acl) {
				return
			}
		}
	}
}

// ACLs lists those that match, with those of one pattern side by side.
func (im *Image) ACLs(matches func(ACL) bool) (found []ACL) {
	for acl := range im.EachACL {
		if matches(acl) {
			found = append(found, acl)
		}
	}
	slices.SortFunc(found, func(a, b ACL) int {
		return cmp.Or(cmp.Compare(a.Resource.Type, b.Resource.Type), cmp.Compare(a.Resource.Name, b.Resource.Name),
			cmp.Compare(a.Resource.PatternType(), b.Resource.PatternType()), cmp.Compare(a.Principal, b.Principal), cmp.Compare(a.Host, b.Host),
			cmp.Compare(a.Operation, b.Operation), cmp.Compare(a.Permission(), b.Permission()))
	})
	return found
}

// PatternType is Prefixed as the protocol has it.
func (p ResourcePattern) PatternType() kmsg.ACLResourcePatternType {
	if p.Prefixed {
		return kmsg.ACLResourcePatternTypePrefixed
	}
	return kmsg.ACLResourcePatternTypeLiteral
}

// Permission is Deny as the protocol has it.
func (acl ACL) Permission() kmsg.ACLPermissionType {
	if acl.Deny {
		return kmsg.ACLPermissionTypeDeny
	}
	return kmsg.ACLPermissionTypeAllow
}
