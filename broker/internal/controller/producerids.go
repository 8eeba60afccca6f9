package controller

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
)

const producerIDsPerBlock = 1000

// AllocateProducerIDs hands out producer ids.
var AllocateProducerIDs = operation((*state).allocateProducerIDs, refuseProducerIDs)

func refuseProducerIDs(_ *kmsg.AllocateProducerIDsRequest, why *kerr.Error) *kmsg.AllocateProducerIDsResponse {
	return &kmsg.AllocateProducerIDsResponse{ErrorCode: why.Code}
}

// allocateProducerIDs gives a broker a block of ids that nobody has had or will have.
func (s *state) allocateProducerIDs(req *kmsg.AllocateProducerIDsRequest) *kmsg.AllocateProducerIDsResponse {
	if !s.isCurrent(req.BrokerID, req.BrokerEpoch) {
		return refuseProducerIDs(req, kerr.StaleBrokerEpoch)
	}
	start := s.image.NextProducerID()
	s.record(metadata.Record{ProducerIDs: &metadata.ProducerIDsRecord{Next: start + producerIDsPerBlock}})
	return &kmsg.AllocateProducerIDsResponse{ProducerIDStart: start, ProducerIDLen: producerIDsPerBlock}
}
