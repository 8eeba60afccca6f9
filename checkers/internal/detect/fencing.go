package detect

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/checkers/internal/chain"
	"github.com/brokerlab/brokerlab/checkers/internal/facts"
	"github.com/brokerlab/brokerlab/internal/event"
)

// service is the answer with which a coordinator took the end of a transaction.
type service struct {
	transaction *facts.Transaction
	done        *history.Line
}

// FencedCommits finds transactions that committed after another producer had taken over their transactional id. That
// shows in two ways. A rival began a transaction and was served while this one was open, or had already ended one
// under a higher epoch.
//
// It does not check a fenced producer's records, which belong to a transaction that must abort.
func (d *Detector) FencedCommits() Findings {
	var found Findings
	byID := map[string][]*facts.Transaction{}
	newest := map[string]map[int64][]service{} // The ends that raised each producer id's epoch.
	for _, t := range d.run.Transactions {
		id := d.run.TransactionalID(t.Client)
		byID[id] = append(byID[id], t)
	}
	for _, t := range d.run.Transactions {
		id, served, commit := d.run.TransactionalID(t.Client), firstServed(t), commitOf(t)
		if newest[id] == nil {
			newest[id] = risingEpochs(byID[id])
		}
		if commit == nil {
			continue
		}
		rival := overlapping(byID[id], t, served)
		if own := t.Producer(); rival == nil && own != nil {
			ends := newest[id][own.ID]
			higher := sort.Search(len(ends), func(i int) bool { return ends[i].transaction.Producer().Epoch > own.Epoch })
			if higher < len(ends) && ends[higher].done.Time < t.OpenUntil() {
				rival = ends[higher].done
			}
		}
		if rival == nil {
			continue
		}
		found.add(instance(event.TopicPartition{}, noOffset, commit.Time), d.rules.FencedCommit(t, commit.Time), func(story *chain.Story) string {
			story.FencedCommit(t, rival)
			return fmt.Sprintf("%s committed transaction %d at %s, although %s had been served under the transactional id %s at %s",
				t.Client, t.Number, history.Seconds(commit.Time), rival.Client, id, history.Seconds(rival.Time))
		})
	}
	return found
}

// overlapping is an answer to a transaction that began after one had been served, and before it was asked to commit.
func overlapping(all []*facts.Transaction, t *facts.Transaction, served *history.Line) *history.Line {
	later := sort.Search(len(all), func(i int) bool { return all[i].Began > served.Time })
	for _, rival := range all[later:] {
		if rival.Began >= t.OpenUntil() {
			break
		}
		if answer := firstServed(rival); rival.Life != t.Life && answer != nil && answer.Time < t.OpenUntil() {
			return answer
		}
	}
	return nil
}

// firstServed is the earliest of a transaction's answers that were OK, or nil.
func firstServed(t *facts.Transaction) (first *history.Line) {
	note := func(done *history.Line) {
		if done != nil && done.Type == history.OK && (first == nil || done.Time < first.Time) {
			first = done
		}
	}
	for _, s := range t.Sends {
		note(s.Done)
	}
	for _, r := range slices.Concat(t.Commits, t.Ends) {
		note(r.Done)
	}
	return first
}

// commitOf is the answer that told a producer of its commit, or nil.
func commitOf(t *facts.Transaction) *history.Line {
	for _, end := range t.Ends {
		if !end.Invoke.Abort && end.Outcome() == history.OK {
			return end.Done
		}
	}
	return nil
}

// risingEpochs lists, for each producer id, the served transactions whose epoch was higher than any before.
func risingEpochs(all []*facts.Transaction) map[int64][]service {
	var served []service
	for _, t := range all {
		if n := len(t.Ends); t.Producer() != nil && t.Ends[n-1].Outcome() == history.OK {
			served = append(served, service{t, t.Ends[n-1].Done})
		}
	}
	slices.SortStableFunc(served, func(a, b service) int { return cmp.Compare(a.done.Time, b.done.Time) })
	rising := map[int64][]service{}
	for _, s := range served {
		p := s.transaction.Producer()
		if ends := rising[p.ID]; len(ends) == 0 || ends[len(ends)-1].transaction.Producer().Epoch < p.Epoch {
			rising[p.ID] = append(ends, s)
		}
	}
	return rising
}
