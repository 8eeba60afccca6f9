package runpage

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/figure"

	"github.com/brokerlab/brokerlab/checkers/fold"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// memberColours orders the node-N classes so that the two blues are far apart.
var memberColours = [nodeColours]int{1, 2, 3, 0, 5, 4}

// groupPartition is one partition in one group.
type groupPartition struct {
	event.TopicPartition
	ownerships []*fold.Ownership
	// assigned counts the ownerships that have begun, as the history is read. lastSuccesses has each owner's
	// as it was when the partition was revoked or given to the next.
	assigned             int
	lastSuccesses        []time.Duration
	processed, committed int64
}

// handover is a partition's passing to a member, which may be the one that had it.
type handover struct {
	unread time.Duration
	moved  bool
}

// released is when a member stopped counting a partition as its own, or Never.
func released(o *fold.Ownership) time.Duration {
	if end := cmp.Or(o.Crash, o.Revoke); end != nil {
		return end.Time
	}
	return fold.Never
}

// readUntil is when the owner at an index stopped reading. One that lost the partition without knowing is taken to
// have read until its last success.
func (g *consumerGroup) readUntil(p *groupPartition, i int) time.Duration {
	o := p.ownerships[i]
	until, lost := min(released(o), g.end), o.Crash == nil && o.Revoke != nil && o.Revoke.Reason == history.RevokeLost
	if i+1 < len(p.ownerships) && p.ownerships[i+1].Assign.Time < until {
		until, lost = p.ownerships[i+1].Assign.Time, true
	}
	if lost && i < len(p.lastSuccesses) {
		return min(until, max(o.Assign.Time, p.lastSuccesses[i]))
	}
	return until
}

func (g *consumerGroup) noteLastSuccess(p *groupPartition) {
	if i := len(p.lastSuccesses); i < p.assigned {
		p.lastSuccesses = append(p.lastSuccesses, g.member(p.ownerships[i].Assign.Life()).lastSuccess)
	}
}

func (g *consumerGroup) handOver(p *groupPartition, assign *history.Line) handover {
	i := p.assigned
	if i == len(p.ownerships) || p.ownerships[i].Assign != assign {
		return handover{} // The member had the partition already.
	}
	g.noteLastSuccess(p)
	if p.assigned++; i == 0 {
		return handover{unread: max(0, assign.Time)}
	}
	return handover{assign.Time - g.readUntil(p, i-1), p.ownerships[i-1].Assign.Client != assign.Client}
}

// ownerLanes draws the owners and the gaps between them, and below them each owner that outstayed its successor's start.
func (g *consumerGroup) ownerLanes(p *groupPartition) group {
	owners := lane{role: "owner"}
	var zombies []span
	var unreadSince time.Duration
	for i, o := range p.ownerships {
		owner, assigned := g.member(o.Assign.Life()), o.Assign.Time
		if gap := assigned - unreadSince; gap > 0 {
			owners.spans = append(owners.spans, span{unreadSince, assigned, "unread", nil, "unread for " + figure.Duration(gap)})
		}
		unreadSince = g.readUntil(p, i)
		owners.spans = append(owners.spans, owner.span(assigned, unreadSince, "owns "+p.Name()))
		if end := released(o); i+1 < len(p.ownerships) && end != fold.Never && end > p.ownerships[i+1].Assign.Time {
			zombies = append(zombies, owner.span(p.ownerships[i+1].Assign.Time, end, "has lost "+p.Name()+" and does not know it"))
		}
	}
	if len(p.ownerships) == 0 {
		owners.spans = []span{{0, g.end, "unread", []string{"never assigned"}, "never assigned"}}
	}
	return group{p.Name(), append([]lane{owners}, stack("old owner", zombies)...)}
}

func (m *member) span(from, to time.Duration, does string) span {
	number := m.Client[strings.LastIndexByte(m.Client, '-')+1:]
	return span{from, to, fmt.Sprintf("node-%d", memberColours[m.colour%nodeColours]), []string{m.Client, number}, m.Client + " " + does}
}
