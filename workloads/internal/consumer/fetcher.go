package consumer

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// sendFetches keeps one fetch in flight to each broker from which nothing is left in the buffers.
func (c *Consumer) sendFetches() {
	now := c.host.Now()
	for _, s := range c.sessions {
		s.hasBuffered = slices.ContainsFunc(c.buffered, func(a *assignment) bool { return a.buffer.from == s.node })
	}
	for _, a := range c.assigned {
		if a.follower != nil && (now >= a.followerUntil || c.client.Broker(a.follower.ID) == nil) {
			a.readFrom(nil)
		}
	}
	for _, a := range c.assigned {
		if !a.isFetchable() || a.leader == nil {
			continue
		}
		if a.session == nil || a.session.node != a.source() {
			a.session = c.sessionWith(a.source())
		}
		if s := a.session; !s.inFlight && c.client.Reached(a.retryAt) && !s.hasBuffered && c.client.Reached(s.retryAt) && s.node.Ready() {
			c.fetch(s)
		}
	}
}

func (c *Consumer) sessionWith(n *client.Node) *session {
	for _, s := range c.sessions {
		if s.node == n {
			return s
		}
	}
	s := &session{node: n, retryAt: c.host.Now(), places: map[memberKey]int{}, topicIDs: map[string][16]byte{}}
	s.answered = func(resp *kmsg.FetchResponse, err error) { c.receive(s, resp, err) }
	c.sessions = append(c.sessions, s)
	return s
}

func (c *Consumer) fetch(s *session) {
	req := s.begin()
	req.MaxWaitMillis, req.MinBytes, req.MaxBytes = c.config.maxWaitMs, c.config.minBytes, c.config.maxBytes
	req.IsolationLevel, req.Rack = c.config.isolation, c.config.Rack
	for _, a := range c.assigned {
		if a.source() == s.node && a.isFetchable() && a.buffer.isEmpty() && c.client.Reached(a.retryAt) {
			s.include(req, a, c.config.maxPartitionBytes)
		}
	}
	s.dropTheRest(req)
	s.inFlight = true
	client.Ask(s.node, req, s.answered)
}

func (c *Consumer) receive(s *session, resp *kmsg.FetchResponse, err error) {
	s.inFlight = false
	if err == nil {
		err = kerr.ErrorForCode(resp.ErrorCode)
	}
	if err != nil {
		s.restart()
		for _, m := range s.members {
			if m.follower == s.node {
				m.readFrom(nil)
			}
		}
		c.pace(s, !client.IsAny(err, kerr.NetworkException, kerr.RequestTimedOut))
		return
	}
	for _, broker := range resp.Brokers {
		c.client.LearnBroker(broker.NodeID, broker.Host, broker.Port)
	}
	refused, before := false, len(c.buffered)
	for t := range resp.Topics {
		topic := &resp.Topics[t]
		for p := range topic.Partitions {
			answer := &topic.Partitions[p]
			refused = refused || answer.ErrorCode != 0 || answer.PreferredReadReplica >= 0
			if q, ok := s.find(topic, answer.Partition); ok && q.isCurrent() {
				c.receivePartition(q.assignment, s.node, answer)
			}
		}
	}
	s.advance(resp.SessionID)
	c.pace(s, refused && len(c.buffered) == before)
}

// pace slows down fetches that are refused at once, time after time. Java repeats them as fast as the network allows.
func (c *Consumer) pace(s *session, refused bool) {
	if !refused {
		s.pause = 0
		return
	}
	s.retryAt = c.host.Now() + s.pause
	s.pause = min(max(2*s.pause, time.Millisecond), c.config.Retry.Initial)
}

// readFrom turns to a follower, or with nil back to the leader. It voids a fetch that is on its way to the other.
func (a *assignment) readFrom(follower *client.Node) {
	if a.follower = follower; a.state == fetching {
		a.version++
	}
}

func (c *Consumer) receivePartition(a *assignment, from *client.Node, answer *kmsg.FetchResponseTopicPartition) {
	err, fromFollower := kerr.ErrorForCode(answer.ErrorCode), a.follower != nil
	if fromFollower && err != nil && !errors.Is(err, kerr.UnknownLeaderEpoch) {
		a.readFrom(nil)
	}
	switch {
	case err == nil && answer.PreferredReadReplica >= 0:
		a.readFrom(c.client.Broker(answer.PreferredReadReplica))
		if a.followerUntil = c.host.Now() + max(c.config.MaxMetadataAge, time.Millisecond); a.follower == nil {
			c.client.RequestMetadata()
		}
	case errors.Is(err, kerr.OffsetOutOfRange) && fromFollower: // The follower may lag. Only the leader can say.
	case err == nil:
		if len(answer.RecordBatches) > 0 {
			a.buffer.data, c.buffered = answer.RecordBatches, append(c.buffered, a)
			a.buffer.aborted, a.buffer.from = newAborted(answer.AbortedTransactions), from
		}
	case errors.Is(err, kerr.OffsetOutOfRange):
		c.reset(a, history.SeekOutOfRange)
	case client.MeansStaleMetadata(err) || errors.Is(err, kerr.OffsetNotAvailable):
		if meta := a.metadata(); client.IsAny(err, kerr.NotLeaderForPartition, kerr.FencedLeaderEpoch) {
			c.client.LearnLeader(meta, answer.CurrentLeader.LeaderID, answer.CurrentLeader.LeaderEpoch)
		}
		c.client.RequestMetadata()
	case !errors.Is(err, kerr.UnknownLeaderEpoch):
		a.retryAt = c.host.Now() + c.config.Retry.Max
		c.hooks.Failed(a.name, fmt.Errorf("broker %d refused a fetch from offset %d: %w", from.ID, a.offset, err))
	}
}
