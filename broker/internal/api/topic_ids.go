package api

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/wire"
)

// nameTopics is the step of a broker's chain that gives names to the topics which a request has by id (KIP-516), so that rules
// and handlers need know only names. One that does not exist is left without, and its handler answers UNKNOWN_TOPIC_ID.
func (h *Handlers) nameTopics(call *wire.Call) {
	name := func(name *string, id [16]byte) {
		if id == [16]byte{} {
			return
		}
		if topic := h.Image.TopicByID(id); topic != nil {
			*name = topic.Name
		}
	}
	switch req := call.Request.(type) {
	case *kmsg.ProduceRequest:
		for i := range req.Topics {
			name(&req.Topics[i].Topic, req.Topics[i].TopicID)
		}
	case *kmsg.OffsetCommitRequest:
		for i := range req.Topics {
			name(&req.Topics[i].Topic, req.Topics[i].TopicID)
		}
	case *kmsg.TxnOffsetCommitRequest:
		for i := range req.Topics {
			name(&req.Topics[i].Topic, req.Topics[i].TopicID)
		}
	case *kmsg.OffsetFetchRequest:
		for _, group := range req.Groups {
			for i := range group.Topics {
				name(&group.Topics[i].Topic, group.Topics[i].TopicID)
			}
		}
	}
	call.Next()
}
