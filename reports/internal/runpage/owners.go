package runpage

import (
	"fmt"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
)

// memberColours orders the node-N classes so that the two blues are far apart.
var memberColours = [nodeColours]int{1, 2, 3, 0, 5, 4}

// share is one partition in one group.
type share struct {
	event.TopicPartition
	tenures              []*tenure
	processed, committed int64
}

// tenure is a member's hold on a partition. It read from when it was assigned until it stopped. If it lost the
// partition without knowing, it went on counting it as its own until it released it.
type tenure struct {
	owner                           *member
	assigned, stoppedAt, releasedAt time.Duration
	stopped, released               bool
}

// handover is a partition's passing to a member, which may be the one that had it.
type handover struct {
	unread time.Duration
	moved  bool
}

// stop ends the reading. An owner that did not give the partition up is taken to have read until its last success.
func (t *tenure) stop(at time.Duration, lost bool) {
	if t.stopped {
		return
	}
	if lost {
		at = min(at, max(t.assigned, t.owner.lastSuccess))
	}
	t.stopped, t.stoppedAt = true, at
}

func (t *tenure) release(at time.Duration, lost bool) {
	t.stop(at, lost)
	t.released, t.releasedAt = true, at
}

func (s *share) assign(at time.Duration, m *member) handover {
	h := handover{unread: max(0, at)}
	if n := len(s.tenures); n > 0 {
		last := s.tenures[n-1]
		last.stop(at, true)
		h = handover{at - last.stoppedAt, last.owner.client != m.client}
	}
	s.tenures = append(s.tenures, &tenure{owner: m, assigned: at})
	return h
}

func (s *share) release(at time.Duration, m *member, lost bool) {
	for _, t := range s.tenures {
		if t.owner == m && !t.released {
			t.release(at, lost)
		}
	}
}

// group draws the owners and the gaps between them, and below them each owner that outstayed its successor's start.
func (s *share) group(end time.Duration) group {
	owners := lane{role: "owner"}
	var zombies []span
	var unreadSince time.Duration
	for i, t := range s.tenures {
		if gap := t.assigned - unreadSince; gap > 0 {
			owners.spans = append(owners.spans, span{unreadSince, t.assigned, "unread", nil, "unread for " + latency(gap)})
		}
		if unreadSince = end; t.stopped {
			unreadSince = t.stoppedAt
		}
		owners.spans = append(owners.spans, t.owner.span(t.assigned, unreadSince, "owns "+s.Name()))
		if i+1 < len(s.tenures) && t.released && t.releasedAt > s.tenures[i+1].assigned {
			zombies = append(zombies, t.owner.span(s.tenures[i+1].assigned, t.releasedAt, "has lost "+s.Name()+" and does not know it"))
		}
	}
	if len(s.tenures) == 0 {
		owners.spans = []span{{0, end, "unread", []string{"never assigned"}, "never assigned"}}
	}
	return group{s.Name(), append([]lane{owners}, stack("old owner", zombies)...)}
}

func (m *member) span(from, to time.Duration, does string) span {
	number := m.client[strings.LastIndexByte(m.client, '-')+1:]
	return span{from, to, fmt.Sprintf("node-%d", memberColours[m.colour%nodeColours]), []string{m.client, number}, m.client + " " + does}
}
