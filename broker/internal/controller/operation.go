package controller

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/net/wire"
)

// Operation is an API that the active controller answers.
type Operation[Request kmsg.Request, Response kmsg.Response] struct {
	judge func(*state, Request) Response
	// Refuse words an answer in which every part of a request has the same error.
	Refuse func(Request, *kerr.Error) Response
}

func operation[Request kmsg.Request, Response kmsg.Response](
	judge func(*state, Request) Response, refuse func(Request, *kerr.Error) Response,
) Operation[Request, Response] {
	return Operation[Request, Response]{judge, refuse}
}

// By is the operation's handler on a controller. Even an answer that decides nothing waits for the entries in flight,
// since it was worked out from them: TOPIC_ALREADY_EXISTS would be false if the topic's entry were then lost.
func (op Operation[Request, Response]) By(c *Controller) func(*wire.Call, Request) {
	return func(call *wire.Call, req Request) {
		abandon := func() { call.Reply(op.Refuse(req, kerr.NotController)) }
		var resp kmsg.Response
		judge := func(s *state) {
			if id, _, forwarded := metadata.ParseForwarding(call.ClientID()); !forwarded {
				resp = op.judge(s, req)
			} else if resp = s.once(id, req, func() kmsg.Response { return op.judge(s, req) }); resp == nil {
				resp = op.Refuse(req, kerr.RequestTimedOut)
			}
		}
		if len(c.held) >= maxHeldAnswers || !c.decide(judge) {
			abandon()
			return
		}
		c.held = append(c.held, heldAnswer{c.active.image.Offset(), func() { call.Reply(resp) }, abandon})
		c.releaseAnswers()
	}
}
