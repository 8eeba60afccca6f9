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

// compactedModel never compacts its batches. It demands that the log be a part of them that means the same.
type compactedModel struct {
	*model
	// written has the records of the model's batches, less those that have been seen to be gone for a good reason.
	written []batch.Record
	// committed is the highest that the high watermark has been since the last truncation.
	committed int64
}

func TestCompactedLogMeansWhatItsRecordsDid(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		retention := rapid.SampledFrom([]time.Duration{0, 3 * time.Second, time.Hour}).Draw(t, "delete.retention.ms")
		m := &compactedModel{model: &model{t: t, rig: newRig(t, rapid.Uint64().Draw(t, "seed"), func(c *Config) {
			smallSegments(c)
			c.ProducerExpiry, c.MinDirtyRatio, c.DeleteRetention = math.MaxInt64, 0, retention
		})}}
		defer m.world.Close()
		m.enableCleaner(rapid.SampledFrom([]int{3, 1000}).Draw(t, "keys in the map"))
		repeat(t, map[string]func(){
			"write": m.write, "write again": m.write, "crash": m.inRound(m.crash), "truncate": m.inRound(m.truncate),
			"restart": m.inRound(m.restart), "look": m.inRound(func() {}), "finish": m.finish, "": m.compare,
		})
	})
}

func (m *compactedModel) write() {
	for range m.pick(1, 4) {
		m.epoch += int32(m.pick(0, 1))
		o := batch.Options{Codec: batch.Codec(max(m.pick(-20, 4), 0)), ProducerID: m.pick(-1, 2)}
		var data []byte
		for range m.pick(1, 6) {
			var builder batch.Builder
			for range m.pick(1, 3) {
				m.clock++
				value := fmt.Appendf(nil, "%040d", m.clock)
				if m.clock%5 == 0 {
					value = nil
				}
				builder.Append(m.clock+m.clock%7, fmt.Append(nil, m.pick(0, 30)), value, nil)
			}
			o.BaseSequence = int32(m.clock)
			b := builder.Build(o)
			b.Place(m.end(), m.epoch)
			records, _ := b.Records()
			m.batches, m.written, data = append(m.batches, b), append(m.written, records...), append(data, b...)
		}
		m.turn(func() { expect(m.t, "error", m.log.AppendAsFollower(data), nil) })
	}
	m.turn(func() { m.log.SetHighWatermark(max(m.committed, m.end()-m.pick(0, 20))) })
	m.committed = m.log.HighWatermark()
}

// inRound acts at some point of a round of cleaning, if there is work for one.
func (m *compactedModel) inRound(act func()) func() {
	return func() {
		m.world.RunUntil(func() bool { return m.store.cleaner.working }, 2*time.Second)
		for range m.pick(1, 5) {
			m.steps(30)
		}
		act()
	}
}

func (m *compactedModel) crash() {
	end, durable := m.end(), m.log.flush.durable
	for crashes := m.pick(1, 2); crashes > 0; crashes-- {
		if m.pick(0, 1) == 0 {
			m.machine.PowerLoss()
			end = min(end, durable)
		} else {
			m.machine.Kill()
		}
		if crashes > 1 {
			m.boot()
			m.steps(40)
		}
	}
	if m.start(); m.log.EndOffset() < end {
		m.t.Fatalf("the log ends at %d, and had to reach %d", m.log.EndOffset(), end)
	}
	m.adoptEnd()
}

func (m *compactedModel) adoptEnd() {
	end := m.log.EndOffset()
	m.batches, m.committed = m.batches[:m.countBelow(end)], min(m.committed, end)
	m.written = slices.DeleteFunc(m.written, func(r batch.Record) bool { return r.Offset >= end })
}

// truncate may reach below the high watermark, as after an unclean election. What was cleaned away until then stays gone.
func (m *compactedModel) truncate() {
	offset := max(m.end()-m.pick(1, 50), 0)
	var before []batch.Batch
	finished := false
	m.turn(func() {
		before = m.storedNow()
		m.log.Truncate(offset, func() { finished = true })
	})
	m.compareRecords(before)
	m.until(func() bool { return finished })
	m.sync() // so that no power loss undoes it
	if m.log.EndOffset() > offset {
		m.t.Fatalf("the log ends at %d after a truncation to %d", m.log.EndOffset(), offset)
	}
	m.adoptEnd()
}

// finish lets the cleaner do all that it can.
func (m *compactedModel) finish() {
	m.world.RunFor(4 * time.Second)
	expect(m.t, "exit", m.exit, nil)
	cleanable := m.log.segments[m.log.segmentAt(m.log.HighWatermark())].base
	// A segment that was cut waits for the next roll, as in Kafka, where it is the active one again.
	cleanable = min(cleanable, m.log.segments[slices.IndexFunc(m.log.segments, func(s *segment) bool { return s.writer != nil })].base)
	seen := map[string]bool{}
	for _, r := range recordsOf(m.stored()) {
		expect(m.t, fmt.Sprint("a key comes again at ", r.Offset), seen[string(r.Key)] && r.Offset < cleanable, false)
		seen[string(r.Key)] = true
	}
	expect(m.t, "segment files", len(m.files(logSuffix)), len(m.log.segments))
	for _, name := range m.files("") {
		if strings.HasSuffix(name, swapSuffix) || strings.HasSuffix(name, cleanedSuffix) || strings.HasSuffix(name, doomedSuffix) {
			m.t.Fatalf("%s was left behind", name)
		}
	}
}

func recordsOf(batches []batch.Batch) (all []batch.Record) {
	for _, b := range batches {
		records, _ := b.Records()
		all = append(all, records...)
	}
	return all
}

func (m *compactedModel) compare() {
	expect(m.t, "end", m.log.EndOffset(), m.end())
	expect(m.t, "damaged", m.log.cleaning.damaged, false)
	stored := m.stored()
	m.compareRecords(stored)
	// As in Kafka, epochs that are rebuilt from the batches say nothing sure of the gaps between them.
	for _, b := range stored {
		expect(m.t, "epoch", m.log.EpochAt(b.BaseOffset()), m.batches[m.countBelow(b.BaseOffset())].LeaderEpoch())
	}
	if m.store.cleaner.working {
		return
	}
	ms, want := m.pick(0, m.clock), int64(-1)
	if i := slices.IndexFunc(m.written, func(r batch.Record) bool { return r.Timestamp >= ms }); i >= 0 {
		want = m.written[i].Offset
	}
	var got Found
	m.await(func(done func()) { m.log.FindTime(ms, m.end(), func(f Found, _ error) { got = f; done() }) })
	expect(m.t, "first at the time", got.Offset, want)
}

func (m *compactedModel) compareRecords(stored []batch.Batch) {
	held, lastCommitted := recordsOf(stored), map[string]int64{}
	for _, r := range m.written {
		if r.Offset < m.committed {
			lastCommitted[string(r.Key)] = r.Offset
		}
	}
	left, keyHeld := held, map[string]bool{}
	for _, r := range m.written {
		key := string(r.Key)
		if len(left) > 0 && left[0].Offset == r.Offset {
			expect(m.t, "record", fmt.Sprint(left[0], left[0].Value == nil), fmt.Sprint(r, r.Value == nil))
			left, keyHeld[key] = left[1:], true
			continue
		}
		expired := r.Value == nil && r.Offset < m.committed && !keyHeld[key] && m.config.DeleteRetention < time.Hour
		if r.Offset >= lastCommitted[key] && !expired {
			m.t.Fatalf("the record of key %s at %d is gone", key, r.Offset)
		}
	}
	expect(m.t, "records that were never written, or came back", len(left), 0)
	m.written = held
}
