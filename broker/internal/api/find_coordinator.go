package api

// FindCoordinator, versions 0 to 6. No broker coordinates anything, but librdkafka uses lz4 only where this is listed.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/wire"
)

func (h *Handlers) findCoordinatorRoute() wire.Route { return wire.Handle(0, 6, h.findCoordinator) }

func (h *Handlers) findCoordinator(call *wire.Call, req *kmsg.FindCoordinatorRequest) {
	resp := &kmsg.FindCoordinatorResponse{ErrorCode: kerr.CoordinatorNotAvailable.Code, NodeID: -1, Port: -1}
	for _, key := range req.CoordinatorKeys {
		resp.Coordinators = append(resp.Coordinators, kmsg.FindCoordinatorResponseCoordinator{Key: key, ErrorCode: resp.ErrorCode, NodeID: -1, Port: -1})
	}
	call.Reply(resp)
}
