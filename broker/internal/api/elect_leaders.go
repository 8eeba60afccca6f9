package api

// ElectLeaders, versions 0 to 2. The controller answers.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/wire"
)

const electLeadersMaxVersion = 2

func (h *Handlers) electLeadersRoute() wire.Route {
	return wire.Handle(0, electLeadersMaxVersion, func(call *wire.Call, req *kmsg.ElectLeadersRequest) {
		// In version 0, a standby could not refuse an election for all partitions: it has no code of its own.
		forwarded := *req
		forwarded.Version = electLeadersMaxVersion
		h.forward(call, &forwarded, func() kmsg.Response {
			resp := &kmsg.ElectLeadersResponse{ErrorCode: kerr.RequestTimedOut.Code}
			for _, asked := range req.Topics {
				answer := kmsg.ElectLeadersResponseTopic{Topic: asked.Topic}
				for _, index := range asked.Partitions {
					answer.Partitions = append(answer.Partitions, kmsg.ElectLeadersResponseTopicPartition{Partition: index, ErrorCode: resp.ErrorCode})
				}
				resp.Topics = append(resp.Topics, answer)
			}
			return resp
		})
	})
}
