package controller

import (
	"cmp"
	"math"
	"net/netip"
	"strings"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/authorizer"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/net/wire"
)

// maxRecordsPerRequest is Kafka's limit on what one request may decide.
const maxRecordsPerRequest = 10_000

var (
	errTooManyRecords = refusef(kerr.PolicyViolation, "Unable to perform excessively large batch operation. The limit is %d.", maxRecordsPerRequest)
	errNoAuthorizer   = refusef(kerr.SecurityDisabled, "No Authorizer is configured.")
)

// refuseWhole suits an API whose answer repeats what its request lists, under the same names.
func refuseWhole[Request kmsg.Request, Response kmsg.Response](req Request, why *kerr.Error) Response {
	return wire.Refusal(req, why.Code).(Response)
}

// CreateACLs adds each ACL by itself. One that exists already is no error.
var CreateACLs = operation((*state).createACLs, refuseWhole[*kmsg.CreateACLsRequest, *kmsg.CreateACLsResponse])

func (s *state) createACLs(req *kmsg.CreateACLsRequest) *kmsg.CreateACLsResponse {
	resp := &kmsg.CreateACLsResponse{Results: make([]kmsg.CreateACLsResponseResult, len(req.Creations))}
	for i, asked := range req.Creations {
		why := cmp.Or(s.checkAuthorizer(), checkNewACL(asked))
		if len(req.Creations) > maxRecordsPerRequest {
			why = errTooManyRecords
		}
		acl := metadata.ACL{
			Resource:  metadata.ResourcePattern{Type: asked.ResourceType, Name: asked.ResourceName, Prefixed: asked.ResourcePatternType == kmsg.ACLResourcePatternTypePrefixed},
			Principal: asked.Principal, Host: asked.Host, Operation: asked.Operation, Deny: asked.PermissionType == kmsg.ACLPermissionTypeDeny,
		}
		if why == nil && !s.image.HasACL(acl) {
			s.record(metadata.Record{ACL: &metadata.ACLRecord{ACL: acl}})
		}
		resp.Results[i].ErrorCode, resp.Results[i].ErrorMessage = why.onWire()
	}
	return resp
}

func (s *state) checkAuthorizer() *refusal {
	if s.settings.String("authorizer.class.name") == "" {
		return errNoAuthorizer
	}
	return nil
}

func checkNewACL(asked kmsg.CreateACLsRequestCreation) *refusal {
	values := authorizer.Filter{
		ResourceType: asked.ResourceType, ResourcePatternType: asked.ResourcePatternType, Operation: asked.Operation, PermissionType: asked.PermissionType,
	}
	_, badRange := netip.ParsePrefix(asked.Host)
	switch {
	case values.Check() != nil:
		return refusef(kerr.InvalidRequest, "CreatableAcls contain unknown elements")
	case asked.ResourceType == kmsg.ACLResourceTypeAny || asked.ResourcePatternType < kmsg.ACLResourcePatternTypeLiteral ||
		asked.Operation == kmsg.ACLOperationAny || asked.PermissionType == kmsg.ACLPermissionTypeAny:
		return refusef(kerr.InvalidRequest, "ANY and MATCH are for filters, and cannot be part of an ACL")
	case asked.ResourceType == authorizer.Cluster && asked.ResourceName != authorizer.ClusterName:
		return refusef(kerr.InvalidRequest, "The only valid name for the CLUSTER resource is %s", authorizer.ClusterName)
	case asked.ResourceName == "":
		return refusef(kerr.InvalidRequest, "Invalid empty resource name")
	case !strings.Contains(asked.Principal, ":"):
		return refusef(kerr.InvalidRequest, "Could not parse principal from `%.300s` (no colon is present separating the principal type from the principal name)", asked.Principal)
	case asked.Host == "":
		return refusef(kerr.InvalidRequest, "Host pattern cannot be null or empty")
	case strings.Contains(asked.Host, "/") && badRange != nil:
		return refusef(kerr.InvalidRequest, "Invalid CIDR notation '%.300s'", asked.Host)
	}
	return checkStorable(asked.ResourceName, asked.Principal, asked.Host)
}

// checkStorable refuses text that the log's JSON would change, so that other nodes would read another name than the controller did.
func checkStorable(texts ...string) *refusal {
	for _, text := range texts {
		if len(text) > math.MaxInt16 || !utf8.ValidString(text) {
			return refusef(kerr.InvalidRequest, "A name must be UTF-8, of at most %d bytes.", math.MaxInt16)
		}
	}
	return nil
}

// DeleteACLs removes all that match any of some filters, and lists them under each that matches.
var DeleteACLs = operation((*state).deleteACLs, refuseWhole[*kmsg.DeleteACLsRequest, *kmsg.DeleteACLsResponse])

func (s *state) deleteACLs(req *kmsg.DeleteACLsRequest) *kmsg.DeleteACLsResponse {
	resp := &kmsg.DeleteACLsResponse{Results: make([]kmsg.DeleteACLsResponseResult, len(req.Filters))}
	var doomed []metadata.ACL
	for i, asked := range req.Filters {
		result, filter, why := &resp.Results[i], authorizer.Filter(asked), s.checkAuthorizer()
		var matches []metadata.ACL
		if err := filter.Check(); err != nil {
			why = refusef(kerr.InvalidRequest, "%v", err)
		} else if i < maxRecordsPerRequest {
			matches = s.image.ACLs(filter.Matches)
		}
		if i >= maxRecordsPerRequest || len(doomed)+len(matches) > maxRecordsPerRequest {
			why = errTooManyRecords
		}
		if result.ErrorCode, result.ErrorMessage = why.onWire(); why != nil {
			continue
		}
		doomed = append(doomed, matches...)
		for _, acl := range matches {
			result.MatchingACLs = append(result.MatchingACLs, kmsg.DeleteACLsResponseResultMatchingACL{
				ResourceType: acl.Resource.Type, ResourceName: acl.Resource.Name, ResourcePatternType: acl.Resource.PatternType(),
				Principal: acl.Principal, Host: acl.Host, Operation: acl.Operation, PermissionType: acl.Permission(),
			})
		}
	}
	for _, acl := range doomed {
		if s.image.HasACL(acl) {
			s.record(metadata.Record{ACL: &metadata.ACLRecord{ACL: acl, Removed: true}})
		}
	}
	return resp
}
