package admin

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// guestRebalanceTimeoutMillis is low, since a group waits for as long as its most patient member asks.
const guestRebalanceTimeoutMillis = 1000

// joinTimeout outlasts the most patient of the other members.
const joinTimeout = time.Hour

// classicGuest is a guest in a classic group. It has no assignor, so it can join a group with any.
type classicGuest struct {
	*Client
	*Guest
	// generation is 0 while it has to join.
	generation int32
}

// step joins the group, or else sends a heartbeat.
func (g *classicGuest) step() (err error) {
	if g.generation == 0 {
		err = g.join()
	} else {
		err = g.heartbeat()
	}
	switch {
	case errors.Is(err, kerr.UnknownMemberID):
		g.ID = ""
	case errors.Is(err, kerr.MemberIDRequired), errors.Is(err, kerr.RebalanceInProgress), errors.Is(err, kerr.IllegalGeneration):
	default:
		return err
	}
	g.generation = 0
	return passing{err}
}

func (g *classicGuest) heartbeat() error {
	req := &kmsg.HeartbeatRequest{Group: g.group.Name, Generation: g.generation, MemberID: g.ID}
	resp, err := ask[*kmsg.HeartbeatResponse](g.Client, g.toCoordinator(req.Group), req)
	if err != nil {
		return err
	}
	return refusal(resp.ErrorCode, nil)
}

func (g *classicGuest) join() error {
	req := &kmsg.JoinGroupRequest{
		Group: g.group.Name, MemberID: g.ID, ProtocolType: g.group.protocolType,
		SessionTimeoutMillis: int32(g.sessionTimeout.Milliseconds()), RebalanceTimeoutMillis: guestRebalanceTimeoutMillis,
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: g.group.Assignor, Metadata: g.subscription()}},
	}
	joined, err := askWithin[*kmsg.JoinGroupResponse](g.Client, g.toCoordinator(req.Group), req, joinTimeout)
	if err != nil {
		return err
	}
	if joined.ErrorCode == kerr.MemberIDRequired.Code {
		g.ID = joined.MemberID
	}
	if err := refusal(joined.ErrorCode, nil); err != nil {
		return err
	}
	// Only the leader is told of the members. Leaving and coming back passes the lead to one that can assign.
	if slices.ContainsFunc(joined.Members, func(m kmsg.JoinGroupResponseMember) bool { return !isGuest(m.MemberID) }) {
		if err := g.RemoveMember(g.group, req.MemberID, "a guest does not lead"); err != nil {
			return err
		}
		return kerr.UnknownMemberID
	}
	sync := &kmsg.SyncGroupRequest{Group: req.Group, Generation: joined.Generation, MemberID: req.MemberID, ProtocolType: &req.ProtocolType, Protocol: joined.Protocol}
	synced, err := askWithin[*kmsg.SyncGroupResponse](g.Client, g.toCoordinator(req.Group), sync, joinTimeout)
	if err == nil {
		err = refusal(synced.ErrorCode, nil)
	}
	if err == nil {
		g.generation = joined.Generation
	}
	return err
}

// subscription is the model's, less any claim to the model's partitions. Where there is none it is the very same
// bytes, since some clients can read only the layout that they write.
func (g *classicGuest) subscription() []byte {
	var metadata kmsg.ConsumerMemberMetadata
	if g.group.protocolType != consumerType || metadata.ReadFrom(g.model.metadata) != nil {
		return g.model.metadata
	}
	if strings.HasSuffix(g.group.Assignor, "sticky") {
		metadata.UserData = nil
	} else if len(metadata.OwnedPartitions) == 0 {
		return g.model.metadata
	}
	metadata.OwnedPartitions, metadata.Generation = nil, -1
	return metadata.AppendTo(nil)
}
