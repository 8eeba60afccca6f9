package loopback

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// consumerGuest is a guest in a group of the consumer protocol.
type consumerGuest struct {
	*guest
	// next is the whole of its state. Every heartbeat has every field, so a lost one needs no care.
	next *kmsg.ConsumerGroupHeartbeatRequest
}

func newConsumerGuest(g *guest) *consumerGuest {
	g.id.Store(guestClientID + "-" + rand.Text())
	return &consumerGuest{guest: g, next: &kmsg.ConsumerGroupHeartbeatRequest{
		Group: g.group.Name, MemberID: g.memberID(), RebalanceTimeoutMillis: int32(guestSessionTimeout.Milliseconds()),
		SubscribedTopicNames: append([]string{}, g.model.topics...), SubscribedTopicRegex: g.model.regex,
		ServerAssignor: &g.group.Assignor, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	}}
}

// step sends a heartbeat, which confirms the assignment in the answer to the last.
func (g *consumerGuest) step(ctx context.Context) error {
	req := *g.next // A request that was given up may still be in the client's hands.
	resp, err := ask[*kmsg.ConsumerGroupHeartbeatResponse](ctx, g.caller, g.toCoordinator(req.Group), &req)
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
