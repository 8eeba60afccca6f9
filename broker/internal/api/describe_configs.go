package api

// DescribeConfigs, versions 1 to 4, and ListConfigResources, 0 and 1. Settings come without documentation. Loggers
// and client metrics have none.

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/configs"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/net/wire"
)

// maxDescribedSettings bounds one answer, which is far larger than its request. It holds 10,000 topics.
const maxDescribedSettings = 400_000

func (h *Handlers) describeConfigs(call *wire.Call, req *kmsg.DescribeConfigsRequest) {
	resp, described := &kmsg.DescribeConfigsResponse{}, 0
	for _, asked := range req.Resources {
		answer := kmsg.DescribeConfigsResponseResource{ResourceType: asked.ResourceType, ResourceName: asked.ResourceName}
		var err *kerr.Error
		if described < maxDescribedSettings {
			answer.Configs, err, answer.ErrorMessage = h.settingsOf(asked.ResourceType, asked.ResourceName)
		} else {
			err = kerr.InvalidRequest
			answer.ErrorMessage = new(fmt.Sprintf("One request may describe at most %d settings.", maxDescribedSettings))
		}
		answer.ErrorCode = wire.Code(err)
		described += len(answer.Configs)
		answer.Configs = slices.DeleteFunc(answer.Configs, func(entry configs.Entry) bool {
			return len(asked.ConfigNames) > 0 && !slices.Contains(asked.ConfigNames, entry.Name)
		})
		if !req.IncludeSynonyms {
			for i := range answer.Configs {
				answer.Configs[i].ConfigSynonyms = nil
			}
		}
		resp.Resources = append(resp.Resources, answer)
	}
	call.Reply(resp)
}

func (h *Handlers) settingsOf(kind kmsg.ConfigResourceType, name string) (entries []configs.Entry, refusal *kerr.Error, message *string) {
	switch kind {
	case kmsg.ConfigResourceTypeTopic:
		if err := metadata.CheckTopicName(name); err != nil {
			return nil, kerr.InvalidTopicException, new(err.Error())
		}
		if topic := h.Image.Topic(name); topic != nil {
			return h.Settings.DescribeTopic(topic.Config), nil, nil
		}
		return nil, kerr.UnknownTopicOrPartition, nil
	case kmsg.ConfigResourceTypeBroker:
		if why := h.checkBrokerName(kind, name); why != nil {
			return nil, kerr.InvalidRequest, why
		}
		if name == "" {
			return h.Settings.DescribeClusterDefaults(), nil, nil
		}
		return h.Settings.DescribeBroker(), nil, nil
	case kmsg.ConfigResourceTypeGroupConfig:
		if name == "" {
			return nil, kerr.InvalidRequest, new("Group name must not be empty")
		}
		return h.Settings.DescribeGroup(h.Image.GroupConfig(name)), nil, nil
	case kmsg.ConfigResourceTypeBrokerLogger, kmsg.ConfigResourceTypeClientMetrics:
		return nil, nil, nil
	}
	return nil, kerr.InvalidRequest, new(fmt.Sprintf("Unsupported resource type: %d", int8(kind)))
}

// listConfigResources lists only client metrics in version 0. Those and groups are listed only if they have
// settings of their own, which no client metrics have here.
func (h *Handlers) listConfigResources(call *wire.Call, req *kmsg.ListConfigResourcesRequest) {
	resp, wanted := &kmsg.ListConfigResourcesResponse{}, map[kmsg.ConfigResourceType]bool{}
	for _, kind := range req.ResourceTypes {
		switch kind := kmsg.ConfigResourceType(kind); kind {
		case kmsg.ConfigResourceTypeTopic, kmsg.ConfigResourceTypeBroker, kmsg.ConfigResourceTypeBrokerLogger,
			kmsg.ConfigResourceTypeClientMetrics, kmsg.ConfigResourceTypeGroupConfig:
			wanted[kind] = true
		default:
			call.Reply(&kmsg.ListConfigResourcesResponse{ErrorCode: kerr.UnsupportedVersion.Code})
			return
		}
	}
	list := func(kind kmsg.ConfigResourceType, name string) {
		if wanted[kind] || len(wanted) == 0 && req.Version > 0 {
			resp.ConfigResources = append(resp.ConfigResources, kmsg.ListConfigResourcesResponseConfigResource{Name: name, Type: int8(kind)})
		}
	}
	for _, id := range h.Image.ConfiguredGroups() {
		list(kmsg.ConfigResourceTypeGroupConfig, id)
	}
	for _, broker := range h.Image.Brokers() {
		list(kmsg.ConfigResourceTypeBrokerLogger, strconv.Itoa(int(broker.ID)))
		list(kmsg.ConfigResourceTypeBroker, strconv.Itoa(int(broker.ID)))
	}
	for _, topic := range h.Image.Topics() {
		list(kmsg.ConfigResourceTypeTopic, topic.Name)
	}
	call.Reply(resp)
}
