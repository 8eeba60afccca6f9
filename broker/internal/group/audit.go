package group

import (
	"fmt"
	"maps"
	"slices"

	"github.com/brokerlab/brokerlab/broker/internal/group/assignor"
)

// Audit checks, between turns, that no member can keep its partitions without heartbeats, and no rebalance wait for ever.
func (c *Coordinator) Audit() error {
	shards, _ := c.shards.Machines()
	for _, s := range shards {
		for _, id := range s.groupIDs() {
			if flaw := s.groups[id].flaw(); flaw != "" {
				return fmt.Errorf("group %s %s", id, flaw)
			}
		}
	}
	return nil
}

func (g *classicGroup) flaw() string {
	for _, m := range g.members {
		if !m.session.IsSet() && m.joining == nil && m.syncing == nil {
			return "has a member whose session cannot end"
		}
	}
	awaitsSync := g.state == completingRebalance && slices.ContainsFunc(g.members, func(m *classicMember) bool { return m.owesSync })
	if g.state == preparingRebalance && !g.joinDeadline.IsSet() || awaitsSync && !g.syncDeadline.IsSet() {
		return "is in a rebalance that has no deadline"
	}
	return ""
}

func (g *consumerGroup) flaw() string {
	held := map[assignor.Partition]bool{}
	for _, m := range g.sortedMembers() {
		if !m.session.IsSet() {
			return "has a member whose session cannot end"
		}
		if len(m.current.revoking) > 0 && !m.revocation.IsSet() && !m.meta.isClassic() {
			return "waits for a member to give up partitions, with no deadline"
		}
		for _, p := range slices.Concat(m.current.assigned, m.current.revoking) {
			if held[p.Partition] {
				return "has given a partition to two members"
			}
			held[p.Partition] = true
		}
	}
	return ""
}

// AuditLog checks, between turns, that the next coordinator of a partition of Topic would know what this one does.
func (c *Coordinator) AuditLog(index int32) error {
	return c.shards.Audit(index, func(serving, loaded *shard) error {
		for _, id := range serving.offsets.groupIDs() {
			if !fitsLog(serving.offsets.committedFor(id), loaded.offsets.writtenFor(id), loaded.offsets.pendingFor(id), loaded.offsets.log.Stable()) {
				return fmt.Errorf("its coordinator gives out offsets of group %s that are not those below the high watermark", id)
			}
		}
		return nil
	}, func(serving, loaded *shard) error {
		for _, id := range slices.Concat(serving.offsets.groupIDs(), loaded.offsets.groupIDs()) {
			if !maps.EqualFunc(serving.offsets.writtenFor(id), loaded.offsets.writtenFor(id), isSamePosition) ||
				!maps.EqualFunc(serving.offsets.pendingFor(id), loaded.offsets.pendingFor(id), isSamePosition) {
				return fmt.Errorf("its coordinator's offsets of group %s are not those in the log", id)
			}
		}
		for _, id := range serving.groupIDs() {
			if stored := serving.groups[id].stored(); stored != "" && (loaded.groups[id] == nil || loaded.groups[id].stored() != stored) {
				return fmt.Errorf("its coordinator's members of group %s are not those in the log", id)
			}
		}
		return nil
	})
}

func isSamePosition(a, b storedOffset) bool {
	return a.offset == b.offset && a.leaderEpoch == b.leaderEpoch
}

// fitsLog compares the offsets that a coordinator gives out with what the log shows below the high watermark. After a restart,
// the last stable offset can pass a transaction whose marker is not yet replicated. Compaction may then remove the
// commit before that transaction's, which is still the one to give out.
func fitsLog(given, committed, pending groupOffsets, lastStable int64) bool {
	for partition := range committed {
		if _, isGiven := given[partition]; !isGiven {
			return false
		}
	}
	for partition, own := range given {
		shown, isShown := committed[partition]
		next, isPending := pending[partition]
		mayBeCompacted := isPending && own.recordOffset < next.recordOffset && next.recordOffset < lastStable && (!isShown || shown.recordOffset < own.recordOffset)
		if (!isShown || !isSamePosition(own, shown)) && !mayBeCompacted {
			return false
		}
	}
	return true
}

func (g *classicGroup) stored() string {
	if g.state != classicStable || g.undoneInMemory {
		return ""
	}
	text := fmt.Sprint(g.generation)
	for _, m := range g.members {
		text += fmt.Sprintf(" %s %x", m.id, m.assignment)
	}
	return text
}

func (g *consumerGroup) stored() string {
	text := fmt.Sprint(g.epoch, g.targetEpoch)
	for _, m := range g.sortedMembers() {
		text += fmt.Sprint(" ", m.id, m.current, g.targets[m.id])
	}
	return text
}
