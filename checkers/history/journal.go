package history

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
)

// blockEntries is the size of a journal's blocks. Entries are large, and one growing slice would copy each many times.
const blockEntries = 1024

// Journal gathers a history. It is safe for concurrent use, since every machine writes to it.
type Journal struct {
	Clock func() time.Duration
	// Observe, unless it is nil, hears each entry as it is added.
	Observe func(Entry)

	mutex        sync.Mutex
	blocks       [][]Entry
	lastResultAt time.Duration
}

// Record is a Recorder.
func (j *Journal) Record(entry Entry) {
	entry.Time = j.Clock()
	j.Add(entry)
}

// Add takes an entry whose Time is on Clock.
func (j *Journal) Add(entry Entry) {
	if j.Observe != nil {
		j.Observe(entry)
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if len(j.blocks) == 0 || len(j.blocks[len(j.blocks)-1]) == blockEntries {
		j.blocks = append(j.blocks, make([]Entry, 0, blockEntries))
	}
	last := &j.blocks[len(j.blocks)-1]
	*last = append(*last, entry)
	if entry.Op == OpSend && entry.Type != Invoke {
		j.lastResultAt = entry.Time
	}
}

// LastResult is when a send last completed, well or badly.
func (j *Journal) LastResult() time.Duration {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.lastResultAt
}

// FirstTrouble is the first event that tells of something wrong on a node.
func (j *Journal) FirstTrouble() (Entry, bool) {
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
	return Entry{}, false
}

// Close returns the entries in order of time, counted from timeZero.
func (j *Journal) Close(timeZero time.Duration) []Entry {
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
		slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Time, b.Time) })
	}
	return entries
}
