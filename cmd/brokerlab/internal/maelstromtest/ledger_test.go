package maelstromtest

import (
	"fmt"
	"maps"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
)

// Maelstrom's defaults.
const (
	liveKeys     = 10
	writesPerKey = 16
)

// ledger is what all clients share: the keys, and the history, in which each key is a topic of one partition.
type ledger struct {
	start time.Time

	mu      sync.Mutex
	live    [liveKeys]string
	writes  map[string]int64
	entries []history.Entry
	// ends is the offset after the highest that any client was told of, for each key that has one.
	ends      map[string]int64
	commits   map[commit]bool
	finalLogs map[string][]history.Record
	// attempts and successes count operations. A poll and its commit are one.
	attempts, successes int
}

type commit struct {
	key    string
	offset int64
}

func newLedger() *ledger {
	l := &ledger{
		start: time.Now(), writes: map[string]int64{}, ends: map[string]int64{}, commits: map[commit]bool{},
		finalLogs: map[string][]history.Record{},
	}
	for slot := range l.live {
		l.renew(slot)
	}
	return l
}

func (l *ledger) renew(slot int) {
	l.live[slot] = strconv.Itoa(len(l.writes))
	l.writes[l.live[slot]] = 0
}

// randomSlot picks each place among the live keys twice as often as the one before.
func randomSlot() int { return bits.Len(1+rand.UintN(1<<liveKeys-1)) - 1 }

func (l *ledger) keyAt(slot int) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.live[slot]
}

// nextWrite gives a live key's next value, and replaces the key when it is used up.
func (l *ledger) nextWrite(slot int) (key string, value int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key = l.live[slot]
	if l.writes[key]++; l.writes[key] == writesPerKey {
		l.renew(slot)
	}
	return key, l.writes[key]
}

func recordOf(key string, offset, value int64) history.Record {
	return history.Record{Offset: offset, ID: fmt.Sprintf("%s/%d", key, value)}
}

func (l *ledger) record(e history.Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e.Time = time.Since(l.start)
	l.entries = append(l.entries, e)
	switch {
	case e.Op == history.OpSend && e.Type == history.OK:
		l.ends[e.Topic] = max(l.ends[e.Topic], e.Offset+1)
	case e.Op == history.OpPoll:
		l.ends[e.Topic] = max(l.ends[e.Topic], endOf(e.Records))
	}
}

func endOf(records []history.Record) int64 {
	if len(records) == 0 {
		return 0
	}
	return records[len(records)-1].Offset + 1
}

func (l *ledger) count(succeeded bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.attempts++
	if succeeded {
		l.successes++
	}
}

func (l *ledger) totals() (attempts, successes int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.attempts, l.successes
}

func (l *ledger) noteCommits(offsets map[string]int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, offset := range offsets {
		l.commits[commit{key, offset}] = true
	}
}

func (l *ledger) wasCommitted(key string, offset int64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.commits[commit{key, offset}]
}

// keysAndEnds gives every key so far, and how far a reader of each must get.
func (l *ledger) keysAndEnds() ([]string, map[string]int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.writes)), maps.Clone(l.ends)
}

// offerFinalLog keeps, of the final reads of a key, the one that got furthest. The rest are judged against it as polls.
func (l *ledger) offerFinalLog(key string, records []history.Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if endOf(records) >= endOf(l.finalLogs[key]) {
		l.finalLogs[key] = records
	}
}

// judge checks the history, once every client has stopped. The history expects and allows nothing, so an anomaly
// fails it even where Kafka permits one.
func (l *ledger) judge() checkers.Result {
	h := history.History{Header: history.Header{Version: history.Version}}
	for key, records := range l.finalLogs {
		h.Header.Topics = append(h.Header.Topics, history.Topic{Name: key, Partitions: 1})
		l.record(history.Entry{Type: history.FinalRead, Topic: key, Records: records})
	}
	return checkers.Check(history.Of(h.Header, l.entries...))
}
