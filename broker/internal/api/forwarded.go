package api

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"

	"github.com/brokerlab/brokerlab/broker/internal/controller"
	"github.com/brokerlab/brokerlab/net/wire"
)

// The APIs that the controller answers, and authorizes (KIP-590). This broker may learn of a change after its client does.

// forwardToController is the step of a broker's chain at which those APIs leave it.
func forwardToController(call *wire.Call) {
	if call.Route.Forward != nil {
		call.Route.Forward(call)
	} else {
		call.Next()
	}
}

// believeForwarder is the step of a controller's chain at which a forwarded request becomes its first caller's. Only a broker
// may speak for another, or be given the answer to one that it repeats.
func (h *Handlers) believeForwarder(call *wire.Call) {
	if h.Policy == nil {
		call.Next()
		return
	}
	_, caller, isForwarded := metadata.ParseForwarding(call.ClientID())
	if isForwarded && !h.rightsOf(call).MayOnCluster(clusterAction) {
		call.Drop()
		return
	}
	call.Caller = cmp.Or(caller, call.Caller)
	call.Next()
}

// decided gives its rules to a row that only the active controller answers. A standby skips them: its ACLs may be stale, it
// refuses every request anyway, and the sender must hear that and try the next.
func (h *Handlers) decided(route wire.Route, rules ...rule) wire.Route {
	needs := h.needs(rules...)
	if needs == nil {
		return route
	}
	return route.Needing(func(call *wire.Call) {
		if h.Controller.IsActive() {
			needs(call)
		} else {
			call.Next()
		}
	})
}

// forwarded is the row of an operation that a broker passes on as it came.
func forwarded[T any, Request wire.RequestPointer[T], Response kmsg.Response](
	h *Handlers, minVersion, maxVersion int16, op controller.Operation[Request, Response],
) wire.Route {
	return wire.HandleForwarded(minVersion, maxVersion, forwarder(h, op.Refuse), op.By(h.Controller))
}

func forwarder[Request kmsg.Request, Response kmsg.Response](h *Handlers, refuse func(Request, *kerr.Error) Response) func(*wire.Call, Request) {
	return func(call *wire.Call, req Request) {
		askController(h, call, req, refuse, func(resp Response) { call.Reply(resp) })
	}
}

// askController gives done the active controller's answer or, if none comes, a refusal with REQUEST_TIMED_OUT.
func askController[Request kmsg.Request, Response kmsg.Response](
	h *Handlers, call *wire.Call, req Request, refuse func(Request, *kerr.Error) Response, done func(Response),
) {
	h.Member.Forward(req, call.Caller, h.Settings.Millis("request.timeout.ms"), func(resp kmsg.Response, err error) {
		if err != nil {
			resp = refuse(req, kerr.RequestTimedOut)
		}
		done(resp.(Response))
	})
}
