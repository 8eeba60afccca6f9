package detect

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/chain"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
)

// DoubleOwnerships finds the assignments of a partition that another member still held: one that had not revoked
// it, left, restarted, or been silent for long enough to be evicted.
//
// It does not mind an evicted member that works on, and it cannot tell whether a member that could have been
// evicted really was.
func (d *Detector) DoubleOwnerships() Findings {
	var found Findings
	for _, g := range d.run.Groups {
		for _, s := range g.Partitions {
			var open []*facts.Ownership
			for _, t := range s.Ownerships {
				at := t.Assign.Time
				open = slices.DeleteFunc(open, func(old *facts.Ownership) bool { return old.IsOver(at) })
				for _, old := range open {
					// An assignment can reach a member after its eviction, when its successor is already at work.
					if t.Assign.Generation < old.Assign.Generation && t.MayBeEvicted(at, t.Renewals()) || old.MayBeEvicted(at, old.Renewals()) {
						continue
					}
					found.add(instance(s.TopicPartition, noOffset, at), d.rules.Group(g).DoubleOwnership(old, t), func(story *chain.Story) string {
						story.DoubleOwnership(g, old, t)
						return fmt.Sprintf("in group %s, %s was given %s at %s, which %s had held since %s and was still a member", g.Name,
							t.Member.Client, s.Name(), history.Seconds(at), old.Member.Client, history.Seconds(old.Assign.Time))
					})
				}
				open = append(open, t)
			}
		}
	}
	return found
}

// zombies collects the commits that were accepted from replaced members. Each counts once.
type zombies struct {
	Findings
	reported map[*facts.Request]bool
}

// report takes the read that showed the commit stored, which has no request if its acknowledgement did.
func (z *zombies) report(g *facts.Group, rules *permit.Group, s *facts.GroupPartition, commit, read facts.GroupOffset, successor *history.Line) {
	if z.reported[commit.Request] {
		return
	}
	z.reported[commit.Request] = true
	sent, seenAt := commit.Invoke, cmp.Or(read.Request, commit.Request).Done.Time
	z.add(instance(s.TopicPartition, commit.Offset, seenAt), rules.ZombieCommit(sent, successor, seenAt), func(story *chain.Story) string {
		story.ZombieCommit(g, commit, read)
		return fmt.Sprintf("%s committed offset %d of %s at %s in generation %d, and that was stored after %s had taken over in generation %d by %s",
			sent.Client, commit.Offset, s.Name(), history.Seconds(sent.Time), sent.Generation, successor.Client, successor.Generation, history.Seconds(successor.Time))
	})
}

// findSentLate finds the acknowledged commits that were sent after their member had been replaced. A commit without
// a member is the administrator's, and has no generation to check.
func (z *zombies) findSentLate(g *facts.Group, s *facts.GroupPartition, rules *permit.Group) {
	for _, c := range s.Commits {
		if c.Stored != history.OK || c.Invoke.Member == "" {
			continue
		}
		if successor := replacement(g, s, c.Invoke); successor != nil {
			z.report(g, rules, s, c, facts.GroupOffset{}, successor)
		}
	}
}

// replacement is an assignment which shows that a commit's member or generation was out of date when it was sent.
// Only those since the member joined count, because a group that expires begins its generations again.
func replacement(g *facts.Group, s *facts.GroupPartition, commit *history.Line) *history.Line {
	m, joined := g.Member(commit), time.Duration(math.MinInt64)
	join := m.JoinBy(commit.Time)
	if join != nil && join.Done.Generation <= commit.Generation {
		joined = join.Invoke.Time
	}
	// Under the consumer protocol each member has its own epoch, which fences it only from what it held in that epoch.
	own := s.OwnershipOf(commit)
	heldThen := own != nil && (own.Revoke == nil || own.Revoke.Time > commit.Time || commit.Generation <= own.Revoke.Generation)
	for _, t := range slices.Backward(s.OwnershipsBy(commit.Time - 1)) {
		if t == own || t.Assign.Time < joined {
			break
		}
		if heldThen && t.Assign.Generation > commit.Generation {
			return t.Assign
		}
		if twin := t.Member.JoinBy(t.Assign.Time); m.IsTwinOf(t.Member) && join != nil && twin != nil && twin.Invoke.Time > join.Done.Time {
			return t.Assign
		}
	}
	if m.Settings.ConsumerProtocol {
		return nil
	}
	// A join's answer would not do: its generation is not stored yet, and a new coordinator may go back on it.
	for _, assign := range slices.Backward(g.GenerationsBefore(commit.Time)) {
		if assign.Time < joined {
			break
		}
		if assign.Generation > commit.Generation {
			return assign
		}
	}
	return nil
}
