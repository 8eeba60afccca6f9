package admin

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// consumerGuest is a guest in a group of the consumer protocol.
type consumerGuest struct {
	*Client
	*Guest
	// next is the whole of its state. Every heartbeat has every field, so a lost one needs no care.
	next *kmsg.ConsumerGroupHeartbeatRequest
}

func newConsumerGuest(a *Client, g *Guest) *consumerGuest {
	g.ID = fmt.Sprintf("%s-%016x", GuestClientID, a.Host.Rand().Uint64())
	return &consumerGuest{Client: a, Guest: g, next: &kmsg.ConsumerGroupHeartbeatRequest{
		Group: g.group.Name, MemberID: g.ID, RebalanceTimeoutMillis: int32(GuestSessionTimeout.Milliseconds()),
		SubscribedTopicNames: append([]string{}, g.model.topics...), SubscribedTopicRegex: g.model.regex,
		ServerAssignor: &g.group.Assignor, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	}}
}

// step sends a heartbeat, which confirms the assignment in the answer to the last.
func (g *consumerGuest) step() error {
	resp, err := ask[*kmsg.ConsumerGroupHeartbeatResponse](g.Client, g.toCoordinator(g.group.Name), g.next)
	if err != nil {
		return err
	}
	err = refusal(resp.ErrorCode, resp.ErrorMessage)
	if errors.Is(err, kerr.UnknownMemberID) || errors.Is(err, kerr.FencedMemberEpoch) {
		g.next.MemberEpoch, g.next.Topics = 0, []kmsg.ConsumerGroupHeartbeatRequestTopic{}
		return passing{err}
	}
	if err != nil {
		return err
	}
	g.next.MemberEpoch = resp.MemberEpoch
	if resp.Assignment != nil {
		g.next.Topics = []kmsg.ConsumerGroupHeartbeatRequestTopic{}
		for _, topic := range resp.Assignment.Topics {
			g.next.Topics = append(g.next.Topics, kmsg.ConsumerGroupHeartbeatRequestTopic{TopicID: topic.TopicID, Partitions: topic.Partitions})
		}
	}
	return nil
}
