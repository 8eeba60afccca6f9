package log

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/brokerlab/brokerlab/internal/property"
	"github.com/brokerlab/brokerlab/net/batch"
)

// optionsOf continues a producer's sequence. Those from 2 on write transactions.
func (m *model) optionsOf(id int64) batch.Options {
	o := batch.Options{ProducerID: id, Transactional: id >= 2}
	for _, b := range m.batches {
		if b.ProducerID() == id && (!b.IsControl() || b.ProducerEpoch() > o.ProducerEpoch) {
			o.ProducerEpoch, o.BaseSequence = b.ProducerEpoch(), b.LastSequence()+1
		}
	}
	return o
}

func (m *model) marker(o batch.Options) batch.Batch {
	m.clock++
	return batch.Marker{
		ProducerID: o.ProducerID, ProducerEpoch: o.ProducerEpoch + int16(m.pick(0, 1)),
		CoordinatorEpoch: int32(m.clock), Commit: m.pick(0, 1) == 1,
	}.Build(m.clock)
}

func (m *model) replicate() {
	m.turn(func() { m.log.SetHighWatermark(max(m.log.HighWatermark(), m.end()-m.pick(0, 10))) })
}

// story is a transaction as a list of batches tells it. An open one ends at the largest offset.
type story struct {
	id, first, last int64
	aborted         bool
}

func storiesOf(batches []batch.Batch) (stories []story) {
	for _, b := range batches {
		i := slices.IndexFunc(stories, func(s story) bool { return s.id == b.ProducerID() && s.last == math.MaxInt64 })
		if marker, ok := b.Marker(); ok && i >= 0 {
			stories[i].last, stories[i].aborted = b.BaseOffset(), !marker.Commit
		} else if !b.IsControl() && b.IsTransactional() && i < 0 {
			stories = append(stories, story{b.ProducerID(), b.BaseOffset(), math.MaxInt64, false})
		}
	}
	slices.SortStableFunc(stories, func(a, b story) int { return int(a.last - b.last) })
	return stories
}

func (m *model) compareTransactions() {
	start := m.log.StartOffset()
	from := m.pick(start, m.end())
	to := m.pick(from, m.end())
	var want, got []story
	starts := map[int64]int64{}
	// A restart forgets which markers were past the high watermark, so the stable offset may lie between these.
	m.settled = min(max(m.settled, m.log.HighWatermark()), m.end())
	least, most := m.log.HighWatermark(), m.log.HighWatermark()
	for _, s := range storiesOf(m.batches) {
		if s.aborted && s.last >= from && s.first < to {
			want = append(want, s)
		}
		if s.last >= m.log.HighWatermark() {
			least = min(least, s.first)
		}
		if s.last >= m.settled {
			most = min(most, s.first)
		}
		if s.last == math.MaxInt64 {
			starts[s.id] = s.first + 1
		}
	}
	for _, t := range m.log.Aborted(from, to) {
		got = append(got, story{t.ProducerID, t.FirstOffset, t.LastOffset, true})
	}
	expect(m.t, "aborted", fmt.Sprint(got), fmt.Sprint(want))
	if stable := m.log.LastStableOffset(); stable < max(least, start) || stable > max(most, start) {
		m.t.Fatalf("the last stable offset is %d, outside %d to %d", stable, least, most)
	}
	states := map[int64]ProducerState{}
	for _, b := range m.batches {
		id, coordinatorEpoch := b.ProducerID(), int32(-1)
		if marker, ok := b.Marker(); ok {
			coordinatorEpoch = marker.CoordinatorEpoch
		} else if old, known := states[id]; known {
			coordinatorEpoch = old.CoordinatorEpoch
		}
		states[id] = ProducerState{id, b.ProducerEpoch(), -1, b.MaxTimestamp(), coordinatorEpoch, starts[id] - 1}
	}
	delete(states, -1)
	for id, state := range states {
		state.LastSequence = m.optionsOf(id).BaseSequence - 1
		held, _ := m.log.Producer(id)
		expect(m.t, "producer", held, state)
	}
}

// transactionalModel demands that a read_committed reader of a compacted log end up with what was committed.
type transactionalModel struct{ *compactedModel }

func TestCompactionKeepsWhatTransactionsCommitted(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		retention := rapid.SampledFrom([]time.Duration{0, 3 * time.Second}).Draw(t, "delete.retention.ms")
		m := transactionalModel{&compactedModel{model: &model{t: t, rig: newRig(t, rapid.Uint64().Draw(t, "seed"), func(c *Config) {
			smallSegments(c)
			c.ProducerExpiry, c.MinDirtyRatio, c.DeleteRetention = math.MaxInt64, 0, retention
		})}}}
		defer m.world.Close()
		m.enableCleaner(rapid.SampledFrom([]int{3, 1000}).Draw(t, "keys in the map"))
		repeat(t, map[string]func(){
			"write": m.write, "write again": m.write, "crash": m.inRound(m.crash), "truncate": m.inRound(m.truncate),
			"restart": m.inRound(m.restart), "check all": m.inRound(m.checkAll), "look": m.inRound(func() {}), "": m.compare,
		})
	})
}

// write syncs before it commits, so that no crash takes back a marker that compaction has acted on.
func (m transactionalModel) write() {
	var data []byte
	for range m.pick(1, 16) {
		o := m.optionsOf(m.pick(1, 3))
		var b batch.Batch
		if o.Transactional && m.pick(0, 1) == 0 {
			b = m.marker(o)
		} else {
			var builder batch.Builder
			m.clock++
			builder.Append(m.clock, fmt.Append(nil, m.pick(0, 8)), fmt.Appendf(nil, "%040d", m.clock), nil)
			b = builder.Build(o)
		}
		b.Place(m.end(), 0)
		m.batches, data = append(m.batches, b), append(data, b...)
	}
	m.turn(func() { expect(m.t, "error", m.log.AppendAsFollower(data), nil) })
	if m.pick(0, 3) > 0 {
		m.sync()
		m.replicate()
		m.committed = max(m.committed, m.log.HighWatermark())
	}
}

// truncate cannot undo a coordinator's decision, so the markers that a restart took as replicated come again.
func (m transactionalModel) truncate() {
	offset, stories := m.pick(m.committed, m.end()), storiesOf(m.batches)
	m.await(func(done func()) { m.log.Truncate(offset, done) })
	m.adoptEnd()
	for _, s := range stories {
		if s.first < offset && offset <= s.last && s.last < m.settled {
			b := batch.Marker{ProducerID: s.id, ProducerEpoch: m.optionsOf(s.id).ProducerEpoch, Commit: !s.aborted}.Build(m.clock)
			b.Place(m.end(), 0)
			m.batches = append(m.batches, b)
			m.turn(func() { expect(m.t, "error", m.log.AppendAsFollower(b), nil) })
		}
	}
	m.settled = min(m.settled, m.end())
	if m.end() > offset {
		m.settled = m.end()
	}
	m.sync()
}

// checkAll has start-up replay the whole log, from its first snapshot or from a later one.
func (m transactionalModel) checkAll() {
	m.stop()
	indexes := m.files(indexSuffix)
	if len(indexes) > 0 {
		expect(m.t, "error", m.machine.Disk().Remove(indexes[m.pick(0, int64(len(indexes)-1))]), nil)
	}
	m.start()
}

func (m transactionalModel) compare() {
	expect(m.t, "end", m.log.EndOffset(), m.end())
	expect(m.t, "damaged", m.log.cleaning.damaged, false)
	stories := storiesOf(m.batches)
	want := map[string]int64{}
	for _, b := range m.batches {
		hidden := slices.ContainsFunc(stories, func(s story) bool {
			return s.id == b.ProducerID() && s.first <= b.BaseOffset() && b.BaseOffset() < s.last && (s.aborted || s.last == math.MaxInt64)
		})
		if !hidden && !b.IsControl() {
			want[string(recordsOf([]batch.Batch{b})[0].Key)] = b.BaseOffset()
		}
	}
	for id := int64(2); id <= 3; id++ {
		first := int64(-1)
		if i := slices.IndexFunc(stories, func(s story) bool { return s.id == id && s.last == math.MaxInt64 }); i >= 0 {
			first = stories[i].first
		}
		expect(m.t, "open transaction", m.log.producers.transactionStart(id), first)
	}
	var got map[string]int64
	m.turn(func() { got = m.readCommitted() })
	if fmt.Sprint(got) != fmt.Sprint(want) {
		m.t.Fatalf("the keys' latest offsets are %v, and not %v\nwritten: %s\nstored: %s\naborted: %v",
			got, want, sketch(m.batches), sketch(m.stored()), m.log.Aborted(0, m.end()))
	}
}

// readCommitted filters as Java's consumer does: it skips a producer from a listed offset until an abort marker.
func (r *rig) readCommitted() map[string]int64 {
	latest, skipped := map[string]int64{}, map[int64]bool{}
	aborted := r.log.Aborted(0, r.log.EndOffset())
	for _, b := range r.storedNow() {
		aborted = slices.DeleteFunc(aborted, func(t Transaction) bool {
			skipped[t.ProducerID] = skipped[t.ProducerID] || t.FirstOffset <= b.LastOffset()
			return t.FirstOffset <= b.LastOffset()
		})
		first := r.log.producers.transactionStart(b.ProducerID())
		if marker, ok := b.Marker(); ok && !marker.Commit {
			delete(skipped, b.ProducerID())
		} else if !b.IsControl() && !skipped[b.ProducerID()] && (first < 0 || b.BaseOffset() < first) {
			for _, record := range recordsOf([]batch.Batch{b}) {
				latest[string(record.Key)] = record.Offset
			}
		}
	}
	return latest
}

// sketch gives each batch as offset:producer:contents.
func sketch(batches []batch.Batch) string {
	var words []string
	for _, b := range batches {
		var contents string
		if marker, ok := b.Marker(); ok {
			contents = map[bool]string{true: "commit", false: "abort"}[marker.Commit]
		} else if b.Count() > 0 {
			contents = string(recordsOf([]batch.Batch{b})[0].Key)
		}
		words = append(words, fmt.Sprintf("%d:%d:%s", b.BaseOffset(), b.ProducerID(), contents))
	}
	return strings.Join(words, " ")
}
