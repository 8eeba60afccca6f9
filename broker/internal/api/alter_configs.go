package api

// AlterConfigs, versions 0 to 2, and IncrementalAlterConfigs, 0 and 1. The controller decides. Unlike Kafka, it
// refuses the settings of client metrics and loggers.

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/controller"
	"github.com/brokerlab/brokerlab/net/wire"
)

func (h *Handlers) alterConfigs(call *wire.Call, req *kmsg.AlterConfigsRequest) {
	var refused []kmsg.AlterConfigsResponseResource
	req.Resources = slices.DeleteFunc(req.Resources, func(r kmsg.AlterConfigsRequestResource) bool {
		why := h.checkBrokerName(r.ResourceType, r.ResourceName)
		if why != nil {
			refused = append(refused, kmsg.AlterConfigsResponseResource{
				ErrorCode: kerr.InvalidRequest.Code, ErrorMessage: why, ResourceType: r.ResourceType, ResourceName: r.ResourceName,
			})
		}
		return why != nil
	})
	askController(h, call, req, controller.AlterConfigs.Refuse, func(resp *kmsg.AlterConfigsResponse) {
		resp.Resources = append(resp.Resources, refused...)
		call.Reply(resp)
	})
}

func (h *Handlers) incrementalAlterConfigs(call *wire.Call, req *kmsg.IncrementalAlterConfigsRequest) {
	var refused []kmsg.IncrementalAlterConfigsResponseResource
	req.Resources = slices.DeleteFunc(req.Resources, func(r kmsg.IncrementalAlterConfigsRequestResource) bool {
		why := h.checkBrokerName(r.ResourceType, r.ResourceName)
		if why != nil {
			refused = append(refused, kmsg.IncrementalAlterConfigsResponseResource{
				ErrorCode: kerr.InvalidRequest.Code, ErrorMessage: why, ResourceType: r.ResourceType, ResourceName: r.ResourceName,
			})
		}
		return why != nil
	})
	askController(h, call, req, controller.IncrementalAlterConfigs.Refuse, func(resp *kmsg.IncrementalAlterConfigsResponse) {
		resp.Resources = append(resp.Resources, refused...)
		call.Reply(resp)
	})
}

// checkBrokerName is nil unless a resource is a broker other than this one or the cluster's default.
func (h *Handlers) checkBrokerName(kind kmsg.ConfigResourceType, name string) *string {
	if kind != kmsg.ConfigResourceTypeBroker || name == "" || name == strconv.Itoa(int(h.ID)) {
		return nil
	}
	return new(fmt.Sprintf("Unexpected broker id, expected %d or empty string, but received %.100s", h.ID, name))
}
