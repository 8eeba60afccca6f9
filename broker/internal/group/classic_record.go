package group

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/coordinator"
)

func (g *classicGroup) key() []byte {
	return (&kmsg.GroupMetadataKey{Version: classicGroupRecord, Group: g.id}).AppendTo(nil)
}

func (g *classicGroup) tombstones() []coordinator.Record { return []coordinator.Record{{Key: g.key()}} }

// store writes the whole group as one record, in a batch with any that must come before it. Only an empty group or a
// finished assignment is ever stored, so a new coordinator takes up the last generation that was complete.
func (g *classicGroup) store(before ...coordinator.Record) *kerr.Error {
	value := kmsg.GroupMetadataValue{
		Version: 3, ProtocolType: g.protocolType, Generation: g.generation, CurrentStateTimestamp: g.stateSinceMs,
	}
	if g.leader != nil {
		value.Protocol, value.Leader = &g.protocol, &g.leader.id
	}
	for _, m := range g.members {
		value.Members = append(value.Members, kmsg.GroupMetadataValueMember{
			MemberID: m.id, InstanceID: m.instanceID, ClientID: m.clientID, ClientHost: m.clientHost,
			RebalanceTimeoutMillis: int32(m.rebalanceTimeout.Milliseconds()), SessionTimeoutMillis: int32(m.sessionTimeout.Milliseconds()),
			Subscription: m.subscription(g.protocol), Assignment: m.assignment,
		})
	}
	err := g.shard.log.Write(append(before, coordinator.Record{Key: g.key(), Value: value.AppendTo(nil)})...)
	g.undoneInMemory = g.undoneInMemory && err != nil
	if err == kerr.MessageTooLarge {
		return kerr.UnknownServerError
	}
	return err
}

// storeThen calls done, perhaps before it returns, when the group's record has committed or failed to. It does
// not if the group has died meanwhile.
func (g *classicGroup) storeThen(done func(*kerr.Error)) {
	if err := g.store(); err != nil {
		done(err)
		return
	}
	g.shard.log.WhenCommitted(func(err *kerr.Error) {
		if g.state != classicDead {
			done(err)
		}
	})
}

func (s *shard) replayClassic(rawKey, rawValue []byte) error {
	var key kmsg.GroupMetadataKey
	if err := key.ReadFrom(rawKey); err != nil {
		return fmt.Errorf("the key of a classic group: %w", err)
	}
	if rawValue == nil {
		if _, ok := s.groups[key.Group].(*classicGroup); ok {
			delete(s.groups, key.Group)
		}
		return nil
	}
	var value kmsg.GroupMetadataValue
	if err := value.ReadFrom(bytes.Clone(rawValue)); err != nil {
		return fmt.Errorf("classic group %q: %w", key.Group, err)
	}
	g := s.newClassicGroup(key.Group)
	g.restore(value)
	s.groups[key.Group] = g
	return nil
}

// restore leaves each member with the group's protocol alone, since the record holds no other.
func (g *classicGroup) restore(value kmsg.GroupMetadataValue) {
	g.protocolType, g.protocol, g.generation = value.ProtocolType, textOr(value.Protocol, ""), value.Generation
	if value.CurrentStateTimestamp >= 0 {
		g.stateSinceMs = value.CurrentStateTimestamp
	}
	for _, stored := range value.Members {
		g.state = classicStable
		g.add(&classicMember{
			id: stored.MemberID, instanceID: stored.InstanceID, clientID: stored.ClientID, clientHost: stored.ClientHost,
			assignment: stored.Assignment,
			joinParameters: joinParameters{
				sessionTimeout: millis(stored.SessionTimeoutMillis), rebalanceTimeout: millis(stored.RebalanceTimeoutMillis),
				protocols: []kmsg.JoinGroupRequestProtocol{{Name: g.protocol, Metadata: stored.Subscription}},
			},
		})
	}
	g.leader = cmp.Or(g.byID[textOr(value.Leader, "")], g.leader)
	g.topics = g.readSubscriptions()
}
