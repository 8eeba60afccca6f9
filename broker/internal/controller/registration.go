package controller

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/rare"
)

// BrokerRegistration gives a broker's new incarnation its epoch.
var BrokerRegistration = operation((*state).register, refuseRegistration)

func refuseRegistration(_ *kmsg.BrokerRegistrationRequest, why *kerr.Error) *kmsg.BrokerRegistrationResponse {
	return &kmsg.BrokerRegistrationResponse{ErrorCode: why.Code, BrokerEpoch: -1}
}

// register admits an incarnation of a broker, fenced. A retry is given the same epoch. A broker that has not yet
// learnt the cluster's id may leave it out.
func (s *state) register(req *kmsg.BrokerRegistrationRequest) *kmsg.BrokerRegistrationResponse {
	previous, session := s.image.Broker(req.BrokerID), s.sessions[req.BrokerID]
	switch {
	case req.ClusterID != "" && req.ClusterID != s.image.ClusterID():
		return refuseRegistration(req, kerr.InconsistentClusterID)
	case req.BrokerID < 0:
		return refuseRegistration(req, kerr.InvalidRequest)
	case previous != nil && previous.Incarnation == req.IncarnationID:
		return &kmsg.BrokerRegistrationResponse{BrokerEpoch: previous.Epoch}
	case session != nil && s.now < session.expires:
		s.count(rare.RegistrationWaitsForOldSession)
		// An empty folder knows no cluster id. Kafka's broker reports its new directory under the old epoch, and the
		// controller takes it out of its ISRs there and then.
		if req.ClusterID == "" && session.emptied != req.IncarnationID {
			session.emptied = req.IncarnationID
			s.fence(previous, "it came back with an empty disk")
		}
		return refuseRegistration(req, kerr.DuplicateBrokerRegistration)
	}

	b := metadata.Broker{ID: req.BrokerID, Epoch: int64(s.offset), Incarnation: req.IncarnationID, Fenced: true}
	for _, l := range req.Listeners {
		b.Endpoints = append(b.Endpoints, metadata.Endpoint{Listener: l.Name, Host: l.Host, Port: int32(l.Port)})
	}
	if req.Rack != nil {
		b.Rack = *req.Rack
	}
	// Only a broker that synced its logs on the way down can name the epoch that it had.
	unclean := previous != nil && req.PreviousBrokerEpoch != previous.Epoch
	change, reason := metadata.Registered, "broker %d restarted"
	if unclean {
		change, reason = metadata.RegisteredUnclean, "broker %d restarted after an unclean shutdown"
	}
	s.recordBroker(b, change, "")
	// Nothing vouches for the data of one that was unregistered.
	s.withdraw(b.ID, unclean || previous == nil, fmt.Sprintf(reason, b.ID))
	delete(s.sessions, b.ID)
	s.renewSession(b.ID)
	return &kmsg.BrokerRegistrationResponse{BrokerEpoch: b.Epoch}
}

func (s *state) recordBroker(b metadata.Broker, change metadata.BrokerChange, reason string) {
	s.record(metadata.Record{Broker: &metadata.BrokerRecord{Broker: b, Change: change, Reason: reason}})
}
