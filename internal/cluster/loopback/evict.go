package loopback

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/suggest"
)

// leaveEpoch is the member epoch with which a heartbeat of the consumer protocol leaves its group.
const leaveEpoch = -1

// evict removes the first member that goes by a name, or with no name, the first that is not a guest. Its client
// learns of that with its next heartbeat or commit, as it would after its session had timed out.
func (l *caller) evict(ctx context.Context, group, name string) (errand, error) {
	var g Group
	err := l.persist(ctx, func() (err error) {
		g, err = l.describeOccupied(ctx, group)
		return err
	})
	if err != nil {
		return errand{}, err
	}
	m := g.usersMember()
	if name != "" {
		i := slices.IndexFunc(g.Members, func(m Member) bool { return name == m.ID || name == m.InstanceID || name == m.ClientID })
		if i < 0 {
			return errand{}, fmt.Errorf("%w: no member has the id, client.id or group.instance.id %.300q%s",
				cluster.ErrNobody, name, suggest.Hint(name, slices.Compact(g.clientIDs())))
		}
		m = g.Members[i]
	}
	text := fmt.Sprintf("%s %s (member %s) from %s", verbEvict, m.ClientID, m.ID, group)
	return errand{text: text}, l.remove(ctx, g, m.ID, "evicted by a fault")
}

// describeOccupied returns an error that wraps cluster.ErrNobody unless the group has members.
func (l *caller) describeOccupied(ctx context.Context, name string) (Group, error) {
	g, err := l.describe(ctx, name)
	switch {
	case errors.Is(err, errNoGroup):
		return g, fmt.Errorf("%w: %w", cluster.ErrNobody, err)
	case err == nil && len(g.Members) == 0:
		return g, fmt.Errorf("%w: the group has no members", cluster.ErrNobody)
	}
	return g, err
}

// usersMember returns the first member that is not a guest, if there is one.
func (g Group) usersMember() Member {
	return g.Members[max(0, slices.IndexFunc(g.Members, func(m Member) bool { return !isGuest(m.ID) }))]
}

// remove leaves a group in a member's name. It is no error if the member has gone already.
func (l *caller) remove(ctx context.Context, g Group, memberID, reason string) error {
	err := l.persist(ctx, func() error {
		if g.Protocol == consumerProtocol {
			req := kmsg.NewPtrConsumerGroupHeartbeatRequest()
			req.Group, req.MemberID, req.MemberEpoch = g.Name, memberID, leaveEpoch
			resp, err := ask[*kmsg.ConsumerGroupHeartbeatResponse](ctx, l, l.toCoordinator(g.Name), req)
			if err != nil {
				return err
			}
			return refusal(resp.ErrorCode, resp.ErrorMessage)
		}
		req := &kmsg.LeaveGroupRequest{Group: g.Name, Members: []kmsg.LeaveGroupRequestMember{{MemberID: memberID, Reason: &reason}}}
		resp, err := ask[*kmsg.LeaveGroupResponse](ctx, l, l.toCoordinator(g.Name), req)
		if err != nil {
			return err
		}
		if resp.ErrorCode != 0 {
			return refusal(resp.ErrorCode, nil)
		}
		return refusal(resp.Members[0].ErrorCode, nil)
	})
	if errors.Is(err, kerr.UnknownMemberID) {
		return nil
	}
	return err
}
