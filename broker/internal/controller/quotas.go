package controller

import (
	"maps"
	"math"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// AlterClientQuotas changes each entity's quotas wholly or not at all. Unlike Kafka, it refuses controller_mutation_rate and
// the quotas of addresses, which nothing here would enforce.
var AlterClientQuotas = operation((*state).alterQuotas, refuseAlterQuotas)

func answerEachEntity(req *kmsg.AlterClientQuotasRequest, judge func(kmsg.AlterClientQuotasRequestEntry) *refusal) *kmsg.AlterClientQuotasResponse {
	resp := &kmsg.AlterClientQuotasResponse{}
	for _, asked := range req.Entries {
		var answer kmsg.AlterClientQuotasResponseEntry
		for _, part := range asked.Entity {
			answer.Entity = append(answer.Entity, kmsg.AlterClientQuotasResponseEntryEntity(part))
		}
		answer.ErrorCode, answer.ErrorMessage = judge(asked).onWire()
		resp.Entries = append(resp.Entries, answer)
	}
	return resp
}

func refuseAlterQuotas(req *kmsg.AlterClientQuotasRequest, why *kerr.Error) *kmsg.AlterClientQuotasResponse {
	return answerEachEntity(req, func(kmsg.AlterClientQuotasRequestEntry) *refusal { return &refusal{why, why.Description} })
}

func (s *state) alterQuotas(req *kmsg.AlterClientQuotasRequest) *kmsg.AlterClientQuotasResponse {
	seen := map[metadata.QuotaEntity]bool{}
	return answerEachEntity(req, func(asked kmsg.AlterClientQuotasRequestEntry) *refusal {
		entity, why := readEntity(asked.Entity)
		switch {
		case len(req.Entries) > maxRecordsPerRequest:
			return errTooManyRecords
		case why != nil:
			return why
		case seen[entity]:
			return refusef(kerr.InvalidRequest, "Ignoring duplicate entity")
		}
		seen[entity] = true
		quotas, why := editQuotas(s.image.Quotas(entity), asked.Ops)
		if why == nil && !req.ValidateOnly && !maps.Equal(quotas, s.image.Quotas(entity)) {
			s.record(metadata.Record{Quota: &metadata.QuotaRecord{QuotaEntity: entity, Quotas: quotas}})
		}
		return why
	})
}

func readEntity(parts []kmsg.AlterClientQuotasRequestEntryEntity) (entity metadata.QuotaEntity, why *refusal) {
	if len(parts) == 0 {
		return entity, refusef(kerr.InvalidRequest, "Invalid empty client quota entity")
	}
	for _, part := range parts {
		switch name := entity.Part(part.Type); {
		case part.Type == "ip":
			return entity, refusef(kerr.InvalidRequest, "brokerlab has no quotas for addresses. It does enforce max.connections.per.ip.")
		case name == nil:
			return entity, refusef(kerr.InvalidRequest, "Unhandled client quota entity type: %.100s", part.Type)
		case *name != "":
			return entity, refusef(kerr.InvalidRequest, "Invalid client quota entity, duplicate entity entry %s", part.Type)
		case part.Name == nil:
			*name = metadata.DefaultEntity
		case *part.Name == "" || *part.Name == metadata.DefaultEntity:
			return entity, refusef(kerr.InvalidRequest, "Empty %s not supported", part.Type)
		default:
			*name = *part.Name
		}
	}
	return entity, checkStorable(entity.User, entity.ClientID)
}

func editQuotas(current map[string]float64, edits []kmsg.AlterClientQuotasRequestEntryOp) (map[string]float64, *refusal) {
	quotas, edited := map[string]float64{}, map[string]bool{}
	maps.Copy(quotas, current)
	for _, e := range edits {
		switch isBytes := e.Key == settings.ProducerByteRate || e.Key == settings.ConsumerByteRate; {
		case edited[e.Key]:
			return nil, refusef(kerr.InvalidRequest, "Duplicate quota key %.100s", e.Key)
		case e.Remove:
			delete(quotas, e.Key)
		case e.Key == "controller_mutation_rate":
			return nil, refusef(kerr.InvalidRequest, "brokerlab does not enforce controller_mutation_rate")
		case !isBytes && e.Key != settings.RequestPercentage:
			return nil, refusef(kerr.InvalidRequest, "Invalid configuration key %.100s", e.Key)
		case !(e.Value > 0):
			return nil, refusef(kerr.InvalidRequest, "Quota %s must be greater than 0", e.Key)
		case math.IsInf(e.Value, 1) || isBytes && e.Value > math.MaxInt64:
			return nil, refusef(kerr.InvalidRequest, "Proposed value for %s is too large for a LONG.", e.Key)
		case isBytes && e.Value != math.Trunc(e.Value):
			return nil, refusef(kerr.InvalidRequest, "%s cannot be a fractional value.", e.Key)
		default:
			quotas[e.Key] = e.Value
		}
		edited[e.Key] = true
	}
	return quotas, nil
}
