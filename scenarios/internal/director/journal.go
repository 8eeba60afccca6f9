package director

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// blockEntries is the size of a journal's blocks. Entries are large, and one growing slice would copy each many times.
const blockEntries = 1024

// journal gathers a history. It stands outside the seam, as the lab's clock does: every machine writes to it.
type journal struct {
	clock func() time.Duration
	// observe, unless it is nil, hears each entry as it is added.
	observe func(history.Entry)

	mutex        sync.Mutex
	blocks       [][]history.Entry
	lastResultAt time.Duration
}

func (j *journal) record(entry history.Entry) {
	entry.Time = j.clock()
	j.add(entry)
}

// add takes an entry whose Time is on the world's clock.
func (j *journal) add(entry history.Entry) {
	if j.observe != nil {
		j.observe(entry)
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if len(j.blocks) == 0 || len(j.blocks[len(j.blocks)-1]) == blockEntries {
		j.blocks = append(j.blocks, make([]history.Entry, 0, blockEntries))
	}
	last := &j.blocks[len(j.blocks)-1]
	*last = append(*last, entry)
	if entry.Op == history.OpSend && entry.Type != history.Invoke {
		j.lastResultAt = entry.Time
	}
}

// lastResult is when a send last completed, well or badly.
func (j *journal) lastResult() time.Duration {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.lastResultAt
}

// firstTrouble is the first event that tells of something wrong on a node.
func (j *journal) firstTrouble() (history.Entry, bool) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	for _, block := range j.blocks {
		for _, entry := range block {
			switch entry.Event.(type) {
			case event.NodeExited, event.InvariantBroken, event.Warning:
				return entry, true
			}
		}
	}
	return history.Entry{}, false
}

// close returns the entries in order of time, counted from timeZero.
func (j *journal) close(timeZero time.Duration) []history.Entry {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	entries := slices.Concat(j.blocks...)
	j.blocks = nil
	sorted := true
	for i := range entries {
		entries[i].Time -= timeZero
		sorted = sorted && (i == 0 || entries[i-1].Time <= entries[i].Time)
	}
	if !sorted {
		slices.SortStableFunc(entries, func(a, b history.Entry) int { return cmp.Compare(a.Time, b.Time) })
	}
	return entries
}
