package history

import (
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
)

// Journal gathers a history. It is safe for concurrent use, since every machine writes to it.
type Journal struct {
	Clock func() time.Duration
	// Observe, unless it is nil, hears each entry as it is added.
	Observe func(Entry)

	mutex        sync.Mutex
	packer       packer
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
	j.packer.add(&entry)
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
	for _, block := range j.packer.blocks {
		for _, entry := range block {
			switch entry.Event.(type) {
			case event.NodeExited, event.InvariantBroken, event.Warning:
				return entry.Unpack(), true
			}
		}
	}
	return Entry{}, false
}

// Close returns the entries in order of time, counted from timeZero.
func (j *Journal) Close(timeZero time.Duration) []Line {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.packer.close(timeZero)
}
