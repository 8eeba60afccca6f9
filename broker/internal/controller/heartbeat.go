package controller

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
)

// BrokerHeartbeat keeps a broker's session alive.
var BrokerHeartbeat = operation((*state).heartbeat, refuseHeartbeat)

func refuseHeartbeat(_ *kmsg.BrokerHeartbeatRequest, why *kerr.Error) *kmsg.BrokerHeartbeatResponse {
	return &kmsg.BrokerHeartbeatResponse{ErrorCode: why.Code, IsFenced: true}
}

// heartbeat renews a broker's session, and moves it towards the state that it asks for.
func (s *state) heartbeat(req *kmsg.BrokerHeartbeatRequest) *kmsg.BrokerHeartbeatResponse {
	if !s.isCurrent(req.BrokerID, req.BrokerEpoch) {
		return refuseHeartbeat(req, kerr.StaleBrokerEpoch)
	}
	b := s.image.Broker(req.BrokerID)
	s.renewSession(b.ID).metadataOffset = req.CurrentMetadataOffset
	resp := &kmsg.BrokerHeartbeatResponse{IsCaughtUp: req.CurrentMetadataOffset >= b.Epoch}
	switch {
	case req.WantShutdown || b.ShuttingDown:
		resp.ShouldShutdown = s.shutDown(b)
	case req.WantFence:
		s.fence(b, "it asked to be")
	case b.Fenced && resp.IsCaughtUp:
		s.unfence(b)
	}
	resp.IsFenced = s.image.Broker(b.ID).Fenced
	return resp
}

// shutDown takes a controlled shutdown one step further, and reports whether the broker may stop. A leader first
// gives up its partitions, and then waits until the brokers that take them over know of it.
func (s *state) shutDown(b *metadata.Broker) bool {
	if s.leadsAny(b.ID) {
		leaving := *b
		leaving.ShuttingDown = true
		s.recordBroker(leaving, metadata.BeganShutdown, "")
		s.withdraw(b.ID, false, fmt.Sprintf("broker %d is shutting down", b.ID))
		s.sessions[b.ID].shutdownOffset = int64(s.offset)
		return false
	}
	if b.ShuttingDown && !b.Fenced && !s.activeBrokersReached(s.sessions[b.ID].shutdownOffset) {
		return false
	}
	s.fence(b, "it shut down")
	delete(s.sessions, b.ID)
	return true
}

func (s *state) leadsAny(id int32) bool {
	return slices.ContainsFunc(s.image.Topics(), func(t *metadata.Topic) bool {
		return slices.ContainsFunc(t.Partitions, func(p *metadata.Partition) bool { return p.Leader == id })
	})
}

func (s *state) fence(b *metadata.Broker, reason string) {
	if b.Fenced {
		return
	}
	fenced := *b
	fenced.Fenced = true
	s.recordBroker(fenced, metadata.Fenced, reason)
	s.withdraw(b.ID, false, fmt.Sprintf("broker %d was fenced", b.ID))
}

func (s *state) unfence(b *metadata.Broker) {
	unfenced := *b
	unfenced.Fenced = false
	s.recordBroker(unfenced, metadata.Unfenced, "")
	s.electWhereLeaderless(fmt.Sprintf("broker %d was unfenced", b.ID))
}
