package fold

import (
	"cmp"
	"maps"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// Group is what happened to one consumer group.
type Group struct {
	// Rebalances holds when its coordinator began one, Settled when it ended one with members, and Emptied without.
	Rebalances, Settled, Emptied Times
	// Owners holds the ownerships of each partition, in order of their assignments.
	Owners map[event.TopicPartition][]*Ownership
}

// Ownership is the time for which a member took a partition to be its own. Members say so themselves, so that of one
// that was evicted overlaps its successor's.
type Ownership struct {
	Assign *history.Line
	// Revoke is nil if the member never gave the partition up. Crash is the fault that ended it before it had, or nil.
	Revoke, Crash *history.Line
}

type ownerKey struct {
	group       string
	incarnation int
	event.TopicPartition
}

func (a *Account) ownerKey(e *history.Line) ownerKey {
	return ownerKey{a.GroupOf(e), e.Incarnation, e.TopicPartition()}
}

// GroupOf is the name of the group that an entry concerns. It is empty if there is none.
func (a *Account) GroupOf(e *history.Line) string {
	if e.Group != "" {
		return e.Group
	}
	return a.groupOf[e.Client]
}

func (a *Account) assign(e *history.Line) {
	key := a.ownerKey(e)
	if key.group == "" || e.Topic == "" || a.owned[e.Client][key] != nil {
		return
	}
	g, o := a.Group(key.group), &Ownership{Assign: e}
	if g.Owners == nil {
		g.Owners = map[event.TopicPartition][]*Ownership{}
	}
	if a.owned[e.Client] == nil {
		a.owned[e.Client] = map[ownerKey]*Ownership{}
	}
	a.owned[e.Client][key], g.Owners[key.TopicPartition] = o, append(g.Owners[key.TopicPartition], o)
}

// revoke ends all of a member's ownerships if the entry names no partition.
func (a *Account) revoke(e *history.Line) {
	owned, own := a.owned[e.Client], a.ownerKey(e)
	keys := []ownerKey{own}
	if e.Topic == "" {
		keys = slices.Collect(maps.Keys(owned))
	}
	for _, key := range keys {
		if o := owned[key]; o != nil && key.group == own.group && key.incarnation == own.incarnation {
			o.Revoke = e
			delete(owned, key)
		}
	}
}

func (a *Account) crash(client string, e *history.Line) {
	for _, o := range a.owned[client] {
		o.Crash = cmp.Or(o.Crash, e)
	}
}
