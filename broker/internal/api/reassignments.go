package api

// AlterPartitionReassignments, versions 0 and 1, and ListPartitionReassignments, version 0. The controller answers.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/wire"
)

func (h *Handlers) moveRoutes() []wire.Route {
	return []wire.Route{h.alterReassignmentsRoute(), h.listReassignmentsRoute(), h.electLeadersRoute()}
}

func (h *Handlers) alterReassignmentsRoute() wire.Route {
	return wire.Handle(0, 1, func(call *wire.Call, req *kmsg.AlterPartitionAssignmentsRequest) {
		h.forward(call, req, func() kmsg.Response {
			return &kmsg.AlterPartitionAssignmentsResponse{
				ErrorCode: kerr.RequestTimedOut.Code, AllowReplicationFactorChange: req.AllowReplicationFactorChange,
			}
		})
	})
}

func (h *Handlers) listReassignmentsRoute() wire.Route {
	return wire.Handle(0, 0, func(call *wire.Call, req *kmsg.ListPartitionReassignmentsRequest) {
		h.forward(call, req, func() kmsg.Response {
			return &kmsg.ListPartitionReassignmentsResponse{ErrorCode: kerr.RequestTimedOut.Code}
		})
	})
}
