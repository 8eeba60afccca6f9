package detect

import (
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/chain"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
)

// byRecord splits the observations at one offset into those of each record.
func byRecord(at []facts.Observation) [][]facts.Observation {
	var groups [][]facts.Observation
	for _, s := range at {
		i := slices.IndexFunc(groups, func(g []facts.Observation) bool { return g[0].Record.ID == s.Record.ID })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], s)
	}
	return groups
}

// eachCopy calls visit with the observations of each record at each offset, in order of offset.
func eachCopy(p *facts.Partition, visit func([]facts.Observation)) {
	for at := range facts.ByOffset(p.Observations) {
		if !facts.Differ(at) {
			visit(at)
			continue
		}
		for _, group := range byRecord(at) {
			visit(group)
		}
	}
}

// Duplicates finds records that were reported at more than one offset, and counts the copies past the first.
//
// It does not see an application that sends the same content twice, which makes two records. A copy in another
// partition is a phantom.
func (d *Detector) Duplicates() Findings {
	var found Findings
	previous, copies := make([][]facts.Observation, len(d.run.Sends)), map[*facts.Send]int{}
	for _, p := range d.run.Partitions {
		eachCopy(p, func(again []facts.Observation) {
			s := again[0].Send
			if s == nil || !p.IsTargetOf(s) {
				return
			}
			first := previous[s.Order]
			previous[s.Order] = again
			if first == nil {
				return
			}
			copies[s]++
			allowed := d.rules.For(p.TopicPartition).Duplicate(s, copies[s]+1, first, again)
			found.add(instance(p.TopicPartition, again[0].Offset, when(again[0])), allowed, func(story *chain.Story) string {
				story.Duplicate(first[0], again[0])
				return fmt.Sprintf("record %s stands in %s at offset %d (%s) and at offset %d (%s)",
					s.Record().ID, p.Name(), first[0].Offset, told(first[0]), again[0].Offset, told(again[0]))
			})
		})
	}
	for _, g := range d.run.Groups {
		repeatedOutputs(d.run, g, d.rules.Group(g), &found)
	}
	return found
}

// InconsistentOffsets finds offsets at which different records were reported.
//
// It does not see replicas that differ, unless clients heard from both.
func (d *Detector) InconsistentOffsets() Findings {
	var found Findings
	for _, p := range d.run.Partitions {
		for at := range facts.ByOffset(p.Observations) {
			if !facts.Differ(at) {
				continue
			}
			rivals := byRecord(at)
			a, b := rivals[0][0], rivals[1][0]
			allowed := d.rules.For(p.TopicPartition).Rivals(at)
			if !slices.ContainsFunc(at, func(s facts.Observation) bool { return !isLabsOwn(allowed, s.Send) }) {
				continue
			}
			found.add(instance(p.TopicPartition, a.Offset, when(a)), allowed, func(story *chain.Story) string {
				story.RivalRecords(a.Offset)
				return fmt.Sprintf("at offset %d of %s, record %s was %s, and record %s was %s",
					a.Offset, p.Name(), a.Record.ID, told(a), b.Record.ID, told(b))
			})
		}
	}
	return found
}

// Phantoms finds records that were read and not sent: not at all, not yet, not to that partition, or not with
// those bytes. It counts each once for each offset.
//
// It does not check headers or timestamps, nor a key or a value whose sum the history leaves out.
func (d *Detector) Phantoms() Findings {
	var found Findings
	for _, p := range d.run.Partitions {
		eachCopy(p, func(observations []facts.Observation) {
			for _, s := range observations {
				if wrong := mismatch(p, s); wrong != "" {
					found.add(instance(p.TopicPartition, s.Offset, s.Entry.Time), d.rules.For(p.TopicPartition).Phantom(s), func(story *chain.Story) string {
						story.Phantom(s)
						return fmt.Sprintf("record %q at offset %d of %s was %s, but %s", s.Record.ID, s.Offset, p.Name(), told(s), wrong)
					})
					return
				}
			}
		})
	}
	return found
}

func mismatch(p *facts.Partition, s facts.Observation) string {
	switch {
	case s.Send == nil:
		return "nobody sent it"
	case s.PrecedesSend():
		return "it had not been sent yet"
	case !p.IsTargetOf(s.Send):
		return "it was sent to another partition"
	case differ(s.Record.Sum, s.Send.Record().Sum):
		return "its value is not the one that was sent"
	case differ(s.Record.Key, s.Send.Record().Key):
		return "its key is not the one that was sent"
	}
	return ""
}

// differ reports whether two values are both given and not the same.
func differ[T comparable](a, b T) bool {
	var absent T
	return a != b && a != absent && b != absent
}

// AbortedReads finds records that were read although their send failed for certain, which nothing permits, or
// under read_committed although their transaction had aborted or was still open.
//
// It trusts a client that calls a failure certain, and takes a transaction for open only until its commit is asked for.
func (d *Detector) AbortedReads() Findings {
	var found Findings
	for _, p := range d.run.Partitions {
		eachCopy(p, func(observations []facts.Observation) {
			s := observations[0]
			if s.Send == nil || s.Send.Outcome() != history.Fail {
				if p.Transactional {
					dirtyRead(p, d.rules, observations, &found)
				}
				return
			}
			found.add(instance(p.TopicPartition, s.Offset, when(s)), permit.Grant{}, func(story *chain.Story) string {
				story.AbortedRead(s)
				return fmt.Sprintf("record %s at offset %d of %s was %s, but %s was told at %s that its send had failed%s", s.Record.ID,
					s.Offset, p.Name(), told(s), s.Send.Client.Name, history.Seconds(s.Send.Done.Time), history.Aside(s.Send.Done.Reason))
			})
		})
	}
	return found
}
