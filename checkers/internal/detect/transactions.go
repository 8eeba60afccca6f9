package detect

import (
	"fmt"
	"slices"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/chain"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/checkers/internal/permit"
)

// lacks reports whether a record is certainly not in the final log, and Kafka had no leave to remove it.
func (d *Detector) lacks(s *facts.Send) bool {
	return s.FinalOffset < 0 && !slices.ContainsFunc(d.run.TargetsOf(s), func(p *facts.Partition) bool {
		if p.Final == nil || !isAcked(s) {
			return p.Final == nil || p.Start() > 0 || d.run.Topic(p.Topic).Compacted
		}
		removed, _ := d.rules.For(p.TopicPartition).Removal(s)
		return removed
	})
}

// TornTransactions finds transactions of which the final reads show one record and lack another that was acknowledged.
//
// It does not check records that retention or compaction may have removed, nor a transaction's offsets, which the
// checks of commits and of pipelines cover.
func (d *Detector) TornTransactions() Findings {
	var found Findings
	for _, t := range d.run.Transactions {
		i := slices.IndexFunc(t.Sends, (*facts.Send).IsVisible)
		if i < 0 {
			continue
		}
		var missing *facts.Send
		var allowed permit.Grant
		for _, s := range t.Sends {
			if isAcked(s) && d.lacks(s) && (missing == nil || allowed.Granted()) {
				missing, allowed = s, tearPermit(d.run, d.rules, t, s)
			}
		}
		if missing == nil {
			continue
		}
		p := d.run.Partition(missing.Invoke.Topic, missing.Done.Partition)
		found.add(instance(p.TopicPartition, missing.Done.Offset, missing.Done.Time), allowed, func(story *chain.Story) string {
			story.TornTransaction(t.Sends[i], missing)
			return fmt.Sprintf("of transaction %d of %s, which %s, the final log shows record %s and lacks record %s, acknowledged for offset %d of %s",
				t.Number, t.Client, fate(t), t.Sends[i].Record().ID, missing.Record().ID, missing.Done.Offset, p.Name())
		})
	}
	return found
}

// tearPermit needs a cause for whichever part went against the producer's will.
func tearPermit(run *facts.Run, rules *permit.Rules, t *facts.Transaction, missing *facts.Send) (allowed permit.Grant) {
	if t.Outcome() != history.Fail {
		allowed = rules.For(run.Partition(missing.Invoke.Topic, missing.Done.Partition).TopicPartition).LostWrite(missing, false)
	}
	if allowed.Granted() || t.Outcome() == history.OK {
		return allowed
	}
	for _, s := range t.Sends {
		for _, p := range run.TargetsOf(s) {
			if s.IsVisible() {
				if allowed = rules.For(p.TopicPartition).Exposed(s); !allowed.Granted() {
					return allowed
				}
			}
		}
	}
	return allowed
}

func fate(t *facts.Transaction) string {
	switch t.Outcome() {
	case history.OK:
		return "committed"
	case history.Fail:
		return "did not commit"
	}
	return "may have committed"
}

// dirtyRead reports the first read of one copy of a record that read_committed should have hidden.
func dirtyRead(p *facts.Partition, rules *permit.Rules, observations []facts.Observation, found *Findings) {
	i := slices.IndexFunc(observations, facts.Observation.IsDirty)
	if i < 0 {
		return
	}
	s, t := observations[i], observations[i].Send.Transaction
	found.add(instance(p.TopicPartition, s.Offset, when(s)), rules.For(p.TopicPartition).Exposed(s.Send), func(story *chain.Story) string {
		story.AbortedRead(s)
		state := "did not commit"
		if t.Outcome() != history.Fail {
			state = "was open until " + history.Seconds(t.OpenUntil())
		}
		return fmt.Sprintf("record %s at offset %d of %s was %s under read_committed, but transaction %d of %s %s",
			s.Record.ID, s.Offset, p.Name(), told(s), t.Number, t.Client, state)
	})
}
