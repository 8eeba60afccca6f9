// Package timeline keeps the latest events and faults of running nodes, for people to read.
package timeline

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
)

// MaxEntries is how many entries a timeline remembers.
const MaxEntries = 10_000

// Fault is the Kind of the entries that no node emitted: what was done to the cluster.
const Fault = "fault"

// Entry is one line of a timeline.
type Entry struct {
	// Number counts from 1, and goes on counting as old entries are forgotten.
	Number int64     `json:"number"`
	Time   time.Time `json:"time"`
	// Node is empty in a Fault.
	Node string `json:"node,omitempty"`
	// Kind is an event's kind, or Fault.
	Kind string `json:"kind"`
	Text string `json:"text"`
	// Event is nil in a Fault.
	Event event.Event `json:"event,omitempty"`
}

// Timeline is safe for concurrent use. The zero value is ready.
type Timeline struct {
	mu sync.Mutex
	// ring holds entry N at (N-1) modulo MaxEntries.
	ring   []Entry
	last   int64
	counts map[string]int64
}

// AddEvent notes what a node emitted. It leaves out the syncs that a busy log makes all the time.
func (t *Timeline) AddEvent(node string, e event.Event) {
	if _, routine := e.(event.LogSyncing); !routine {
		t.add(Entry{Node: node, Kind: e.Kind(), Text: e.String(), Event: e})
	}
}

// AddFault notes something that was done to the cluster, or undone.
func (t *Timeline) AddFault(text string) { t.add(Entry{Kind: Fault, Text: text}) }

func (t *Timeline) add(entry Entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	entry.Number, entry.Time = t.last+1, time.Now()
	if len(t.ring) < MaxEntries {
		t.ring = append(t.ring, entry)
	} else {
		t.ring[t.last%MaxEntries] = entry
	}
	t.last++
	if t.counts == nil {
		t.counts = map[string]int64{}
	}
	t.counts[entry.Kind]++
}

// After returns the remembered entries whose numbers are above the given one, oldest first.
func (t *Timeline) After(number int64) []Entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	oldest := t.last - int64(len(t.ring))
	number = min(max(number, oldest), t.last)
	entries := slices.Grow([]Entry{}, int(t.last-number))
	for ; number < t.last; number++ {
		entries = append(entries, t.ring[number%MaxEntries])
	}
	return entries
}

// Counts returns how many entries of each kind there have been, the forgotten ones included.
func (t *Timeline) Counts() map[string]int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.counts)
}
