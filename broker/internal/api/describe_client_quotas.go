package api

// DescribeClientQuotas, versions 0 and 1. No address has a quota.

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/net/wire"
)

type quotaFilter = kmsg.DescribeClientQuotasRequestComponent

func (h *Handlers) describeClientQuotas(call *wire.Call, req *kmsg.DescribeClientQuotasRequest) {
	if why, err := checkQuotaFilters(req.Components); err != nil {
		call.Reply(&kmsg.DescribeClientQuotasResponse{ErrorCode: err.Code, ErrorMessage: &why})
		return
	}
	resp := &kmsg.DescribeClientQuotasResponse{Entries: []kmsg.DescribeClientQuotasResponseEntry{}}
	for _, entity := range h.Image.QuotaEntities() {
		var entry kmsg.DescribeClientQuotasResponseEntry
		for _, entityType := range metadata.QuotaEntityTypes {
			switch name := entity.Part(entityType); *name {
			case "":
			case metadata.DefaultEntity:
				entry.Entity = append(entry.Entity, kmsg.DescribeClientQuotasResponseEntryEntity{Type: entityType})
			default:
				entry.Entity = append(entry.Entity, kmsg.DescribeClientQuotasResponseEntryEntity{Type: entityType, Name: new(*name)})
			}
		}
		misses := func(f quotaFilter) bool { return !matchesQuota(f, entity.Part(f.EntityType)) }
		if slices.ContainsFunc(req.Components, misses) || req.Strict && len(entry.Entity) != len(req.Components) {
			continue
		}
		quotas := h.Image.Quotas(entity)
		for _, key := range slices.Sorted(maps.Keys(quotas)) {
			entry.Values = append(entry.Values, kmsg.DescribeClientQuotasResponseEntryValue{Key: key, Value: quotas[key]})
		}
		resp.Entries = append(resp.Entries, entry)
	}
	call.Reply(resp)
}

func matchesQuota(f quotaFilter, name *string) bool {
	return name != nil && *name != "" && (f.MatchType == kmsg.QuotasMatchTypeAny || *name == *cmp.Or(f.Match, new(metadata.DefaultEntity)))
}

func checkQuotaFilters(filters []quotaFilter) (why string, err *kerr.Error) {
	named := map[string]bool{}
	for _, f := range filters {
		switch {
		case f.EntityType == "":
			return "Invalid empty entity type.", kerr.InvalidRequest
		case named[f.EntityType]:
			return fmt.Sprintf("Entity type %s cannot appear more than once in the filter.", f.EntityType), kerr.InvalidRequest
		case f.EntityType != "ip" && !slices.Contains(metadata.QuotaEntityTypes, f.EntityType):
			return fmt.Sprintf("Unsupported entity type %.100s", f.EntityType), kerr.UnsupportedVersion
		case f.MatchType < kmsg.QuotasMatchTypeExact || f.MatchType > kmsg.QuotasMatchTypeAny || (f.MatchType == kmsg.QuotasMatchTypeExact) != (f.Match != nil):
			return "An exact match needs a name, and a default or a specified one has none.", kerr.InvalidRequest
		}
		named[f.EntityType] = true
	}
	if named["ip"] && len(named) > 1 {
		return "Invalid entity filter component combination. IP filter component should not be used with user or clientId filter component.", kerr.InvalidRequest
	}
	return "", nil
}
