package controller

import (
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/settings"
)

// resource is something that has settings.
type resource struct {
	kind kmsg.ConfigResourceType
	name string
}

type edit = kmsg.IncrementalAlterConfigsRequestResourceConfig

// alteration is what either of the two APIs asks for one resource.
type alteration struct {
	resource
	edits []edit
	// replaces drops every setting that the edits leave out.
	replaces bool
}

// AlterConfigs replaces all the settings of topics, brokers and groups.
var AlterConfigs = operation((*state).alterConfigs, refuseAlterConfigs)

func refuseAlterConfigs(req *kmsg.AlterConfigsRequest, why *kerr.Error) *kmsg.AlterConfigsResponse {
	resp := &kmsg.AlterConfigsResponse{}
	for _, r := range req.Resources {
		resp.Resources = append(resp.Resources, kmsg.AlterConfigsResponseResource{
			ErrorCode: why.Code, ResourceType: r.ResourceType, ResourceName: r.ResourceName,
		})
	}
	return resp
}

// IncrementalAlterConfigs changes single settings.
var IncrementalAlterConfigs = operation((*state).incrementalAlterConfigs, refuseIncrementalAlterConfigs)

func refuseIncrementalAlterConfigs(req *kmsg.IncrementalAlterConfigsRequest, why *kerr.Error) *kmsg.IncrementalAlterConfigsResponse {
	resp := &kmsg.IncrementalAlterConfigsResponse{}
	for _, r := range req.Resources {
		resp.Resources = append(resp.Resources, kmsg.IncrementalAlterConfigsResponseResource{
			ErrorCode: why.Code, ResourceType: r.ResourceType, ResourceName: r.ResourceName,
		})
	}
	return resp
}

func (s *state) alterConfigs(req *kmsg.AlterConfigsRequest) *kmsg.AlterConfigsResponse {
	var asked []alteration
	for _, r := range req.Resources {
		a := alteration{resource: resource{r.ResourceType, r.ResourceName}, replaces: true}
		for _, c := range r.Configs {
			a.edits = append(a.edits, edit{Name: c.Name, Op: kmsg.IncrementalAlterConfigOpSet, Value: c.Value})
		}
		asked = append(asked, a)
	}
	return &kmsg.AlterConfigsResponse{Resources: s.alterEach(asked, req.ValidateOnly)}
}

func (s *state) incrementalAlterConfigs(req *kmsg.IncrementalAlterConfigsRequest) *kmsg.IncrementalAlterConfigsResponse {
	var asked []alteration
	for _, r := range req.Resources {
		asked = append(asked, alteration{resource: resource{r.ResourceType, r.ResourceName}, edits: r.Configs})
	}
	resp := &kmsg.IncrementalAlterConfigsResponse{}
	for _, answer := range s.alterEach(asked, req.ValidateOnly) {
		resp.Resources = append(resp.Resources, kmsg.IncrementalAlterConfigsResponseResource(answer))
	}
	return resp
}

// alterEach changes each resource wholly or not at all.
func (s *state) alterEach(asked []alteration, validateOnly bool) []kmsg.AlterConfigsResponseResource {
	mentions := countBy(asked, func(a alteration) resource { return a.resource })
	var answers []kmsg.AlterConfigsResponseResource
	for _, a := range asked {
		var why *refusal
		switch {
		case mentions[a.resource] > 1:
			why = refusef(kerr.InvalidRequest, "Each resource must appear at most once.")
		case a.kind == kmsg.ConfigResourceTypeTopic:
			why = s.alterTopic(a, validateOnly)
		case a.kind == kmsg.ConfigResourceTypeBroker:
			why = s.alterBroker(a, validateOnly)
		case a.kind == kmsg.ConfigResourceTypeGroupConfig:
			why = s.alterGroup(a, validateOnly)
		default:
			why = refusef(kerr.InvalidRequest, "Only the settings of topics, brokers and groups can be altered, not those of resource type %d (%v).",
				int8(a.kind), a.kind)
		}
		answer := kmsg.AlterConfigsResponseResource{ResourceType: a.kind, ResourceName: a.name}
		answer.ErrorCode, answer.ErrorMessage = why.onWire()
		answers = append(answers, answer)
	}
	return answers
}

// applyTo returns the settings that follow from the edits, unchecked.
func (a alteration) applyTo(current map[string]string, catalog *settings.Catalog) (map[string]string, *refusal) {
	if len(countBy(a.edits, func(e edit) string { return e.Name })) < len(a.edits) {
		return nil, refusef(kerr.InvalidRequest, "Error due to duplicate config keys")
	}
	for _, e := range a.edits {
		if e.Value == nil && e.Op != kmsg.IncrementalAlterConfigOpDelete {
			return nil, refusef(kerr.InvalidRequest, "Null value not supported for : %.300s", e.Name)
		}
	}
	config := map[string]string{}
	if !a.replaces {
		maps.Copy(config, current)
	}
	for _, e := range a.edits {
		switch e.Op {
		case kmsg.IncrementalAlterConfigOpDelete:
			delete(config, e.Name)
		case kmsg.IncrementalAlterConfigOpSet:
			config[e.Name] = *e.Value
		case kmsg.IncrementalAlterConfigOpAppend, kmsg.IncrementalAlterConfigOpSubtract:
			if why := editList(config, e, catalog); why != nil {
				return nil, why
			}
		default:
			return nil, refusef(kerr.InvalidRequest, "Unknown operations type %d", int8(e.Op))
		}
	}
	return config, nil
}

// editList starts, as in Kafka, from the setting's own default if it is not set, and not from what it inherits.
func editList(config map[string]string, e edit, catalog *settings.Catalog) *refusal {
	if d, _ := catalog.Lookup(e.Name); d.Type != settings.List {
		return refusef(kerr.InvalidConfig, "Can't %v to key %.300s because its type is not LIST.", e.Op, e.Name)
	}
	if why := checkValueSize(*e.Value); why != nil {
		return why
	}
	items := settings.Items(catalog.Values(config).String(e.Name))
	for item := range strings.SplitSeq(*e.Value, ",") {
		switch at := slices.Index(items, item); {
		case at < 0 && e.Op == kmsg.IncrementalAlterConfigOpAppend:
			items = append(items, item)
		case at >= 0 && e.Op == kmsg.IncrementalAlterConfigOpSubtract:
			items = slices.Delete(items, at, at+1)
		}
	}
	config[e.Name] = strings.Join(items, ",")
	return nil
}
