package api

// The APIs that the controller answers alone: DeleteTopics, versions 0 to 6, CreatePartitions, 0 to 3, and
// DescribeQuorum, 0 to 2. This broker may learn of a change after its client does.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/controller"
	"github.com/brokerlab/brokerlab/broker/internal/quorum"
	"github.com/brokerlab/brokerlab/net/wire"
)

func (h *Handlers) forwardedRoutes() []wire.Route {
	return []wire.Route{
		wire.Handle(0, 6, forwarding(h, controller.RefuseDeleteTopics)),
		wire.Handle(0, 3, forwarding(h, controller.RefuseCreatePartitions)),
		wire.Handle(0, 2, forwarding(h, quorum.RefuseDescribe)),
	}
}

func forwarding[Request kmsg.Request, Response kmsg.Response](
	h *Handlers, refuse func(Request, *kerr.Error) Response,
) func(*wire.Call, Request) {
	return func(call *wire.Call, req Request) {
		h.forward(call, req, func() kmsg.Response { return refuse(req, kerr.RequestTimedOut) })
	}
}
