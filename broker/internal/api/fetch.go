package api

// Fetch, versions 4 to 18.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/replica"

	"github.com/brokerlab/brokerlab/net/wire"
)

const (
	fetchSessionVersion    = 7
	fetchLeaderHintVersion = 16
)

func (h *Handlers) fetch(call *wire.Call, req *kmsg.FetchRequest) {
	if req.Version < fetchSessionVersion {
		req.SessionEpoch = -1
	}
	wantsHints := req.Version >= fetchLeaderHintVersion
	var fetcher replica.Fetcher
	if !isFromFollower(req) {
		fetcher.Admits = h.limitFetch(call, req)
		if rights := h.rightsOf(call); !rights.AreUnlimited() {
			fetcher.MayRead = func(topic string) bool { return rights.May(read, topics, topic) }
		}
	}
	h.Replicas.Fetch(req, fetcher, func(answer *wire.FetchAnswer) {
		if wantsHints {
			h.pointToLeaders(answer, call.Listener)
		}
		call.ReplyFetch(answer)
	})
}

func (h *Handlers) pointToLeaders(answer *wire.FetchAnswer, listener string) {
	var hints leaderHints
	for i := range answer.Partitions {
		p := &answer.Partitions[i]
		if p.ErrorCode == kerr.NotLeaderForPartition.Code || p.ErrorCode == kerr.FencedLeaderEpoch.Code {
			p.CurrentLeader = h.hint(&hints, h.Image.TopicByID(p.TopicID), p.Partition, listener)
		}
	}
	for _, leader := range hints.leaders {
		answer.Brokers = append(answer.Brokers, kmsg.FetchResponseBroker{NodeID: leader.id, Host: leader.Host, Port: leader.Port, Rack: leader.rack})
	}
}
