package controller

import (
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/event"
)

// Audit checks the state of an active controller, between its turns: that no broker can stay unfenced without
// heartbeats, and that each partition's lists agree with one another and with the state of the brokers.
func (c *Controller) Audit() error {
	s := c.active
	if s == nil {
		return nil
	}
	for _, b := range s.image.Brokers() {
		if !b.Fenced && (s.sessions[b.ID] == nil || !c.expiry.IsSet()) {
			return fmt.Errorf("broker %d is unfenced, and has no session that could end", b.ID)
		}
	}
	if s.audited == s.image.Offset() {
		return nil
	}
	s.audited = s.image.Offset()
	for _, t := range s.image.Topics() {
		for _, p := range t.Partitions {
			if flaw := s.flawOf(p); flaw != "" {
				return fmt.Errorf("%s/%d %s: leader %d, replicas %v, ISR %v, ELR %v", t.Name, p.Index, flaw, p.Leader, p.Replicas, p.ISR, p.ELR)
			}
		}
	}
	return nil
}

func (s *state) flawOf(p *metadata.Partition) string {
	electable, hasLeader := slices.Concat(p.ISR, p.ELR), p.Leader != event.NoLeader
	switch {
	case !isSubset(electable, p.Replicas):
		return "lists a broker twice, or one that holds no replica"
	case hasLeader && !slices.Contains(p.ISR, p.Leader):
		return "has a leader outside its ISR"
	case hasLeader && slices.ContainsFunc(p.ISR, func(id int32) bool { return !s.image.IsActive(id) }):
		return "has a broker in its ISR that is fenced or stopping"
	case !hasLeader && slices.ContainsFunc(electable, s.image.IsActive):
		return "has no leader, though one could be elected"
	}
	return ""
}
