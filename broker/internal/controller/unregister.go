package controller

// UnregisterBroker, version 0.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
)

// UnregisterBroker forgets a broker, but not which replicas it has. One that still runs is refused its heartbeats, and
// registers again only when it restarts.
var UnregisterBroker = operation((*state).unregister, refuseUnregister)

func refuseUnregister(_ *kmsg.UnregisterBrokerRequest, why *kerr.Error) *kmsg.UnregisterBrokerResponse {
	return &kmsg.UnregisterBrokerResponse{ErrorCode: why.Code}
}

func (s *state) unregister(req *kmsg.UnregisterBrokerRequest) *kmsg.UnregisterBrokerResponse {
	resp, b := &kmsg.UnregisterBrokerResponse{}, s.image.Broker(req.BrokerID)
	if b == nil {
		resp.ErrorCode, resp.ErrorMessage = refusef(kerr.BrokerIDNotRegistered, "Broker ID %d is not currently registered", req.BrokerID).onWire()
		return resp
	}
	s.fence(b, "it was unregistered")
	delete(s.sessions, b.ID)
	s.record(metadata.Record{BrokerRemoved: &metadata.BrokerRemovedRecord{ID: b.ID}})
	return resp
}
