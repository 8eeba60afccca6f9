package api

// DescribeAcls, versions 1 to 3.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/authorizer"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/net/wire"
)

func (h *Handlers) describeACLs(call *wire.Call, req *kmsg.DescribeACLsRequest) {
	filter := authorizer.Filter{
		ResourceType: req.ResourceType, ResourceName: req.ResourceName, ResourcePatternType: req.ResourcePatternType,
		Principal: req.Principal, Host: req.Host, Operation: req.Operation, PermissionType: req.PermissionType,
	}
	resp := &kmsg.DescribeACLsResponse{}
	if h.Policy == nil {
		resp.ErrorCode, resp.ErrorMessage = kerr.SecurityDisabled.Code, new("No Authorizer is configured on the broker")
	} else if err := filter.Check(); err != nil {
		resp.ErrorCode, resp.ErrorMessage = kerr.InvalidRequest.Code, new(err.Error())
	}
	var last metadata.ResourcePattern
	for _, acl := range h.Image.ACLs(func(acl metadata.ACL) bool { return resp.ErrorCode == 0 && filter.Matches(acl) }) {
		if acl.Resource != last {
			last = acl.Resource
			resp.Resources = append(resp.Resources, kmsg.DescribeACLsResponseResource{ResourceType: last.Type, ResourceName: last.Name, ResourcePatternType: last.PatternType()})
		}
		resource := &resp.Resources[len(resp.Resources)-1]
		resource.ACLs = append(resource.ACLs, kmsg.DescribeACLsResponseResourceACL{
			Principal: acl.Principal, Host: acl.Host, Operation: acl.Operation, PermissionType: acl.Permission(),
		})
	}
	call.Reply(resp)
}
