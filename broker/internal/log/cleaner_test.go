package log

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
)

// openCompacted gives a log whose segments roll after a second.
func openCompacted(t *testing.T, tune func(*Config)) *rig {
	r := open(t, func(c *Config) { c.SegmentAge, c.MinDirtyRatio = time.Second, 0; tune(c) })
	r.enableCleaner(1000)
	return r
}

// put commits each text as a batch: "a=1 b" sets a and deletes b. It then leaves time for a roll and a cleaning.
func (r *rig) put(o batch.Options, batches ...string) {
	for _, text := range batches {
		r.turn(func() {
			var builder batch.Builder
			for _, word := range strings.Fields(text) {
				var value []byte
				key, text, set := strings.Cut(word, "=")
				if set {
					value = []byte(text)
				}
				builder.Append(r.log.host.Wall().UnixMilli(), []byte(key), value, nil)
			}
			_, err := r.log.AppendAsLeader(builder.Build(o), 0)
			expect(r.t, "append", err, nil)
			r.log.SetHighWatermark(r.log.EndOffset())
			o.BaseSequence += int32(builder.Count())
		})
	}
	r.world.RunFor(2 * time.Second)
}

func (r *rig) holds(want string) {
	r.t.Helper()
	var got strings.Builder
	for _, b := range r.stored() {
		var words []string
		for _, record := range recordsOf([]batch.Batch{b}) {
			words = append(words, strings.TrimSuffix(fmt.Sprintf("%s=%s", record.Key, record.Value), "="))
		}
		fmt.Fprintf(&got, " %d%v", b.BaseOffset(), words)
	}
	expect(r.t, "log", strings.TrimSpace(got.String()), want)
}

func TestTombstonesStayUntilTheirHorizon(t *testing.T) {
	for codec := range batch.Zstd + 1 {
		o := batch.NoProducer
		o.Codec = codec
		r := openCompacted(t, func(c *Config) { c.DeleteRetention = time.Minute })
		r.put(o, "a=1 b=1 c=1", "a=2", "b a=3")
		r.world.RunFor(time.Hour) // the time runs from the first cleaning
		r.put(o, "d=1")
		r.put(o, "d=2")
		r.holds("0[c=1] 4[b a=3] 6[d=1] 7[d=2]")
		expect(t, "codec", r.stored()[0].Codec(), codec)
		r.world.RunFor(time.Minute)
		r.put(o, "d=3")
		r.holds("0[c=1] 4[a=3] 7[d=2] 8[d=3]")
		expect(t, "segments", len(r.files(logSuffix)), 2)
		expect(t, "snapshots", len(r.files(snapshotSuffix)), 1)
		expect(t, "checkpoint", r.file("/data/"+cleanerFile), "0\n1\norders 0 8\n")
	}
}

func TestARecordBelowTheStartSupersedesNone(t *testing.T) {
	r := openCompacted(t, func(c *Config) { c.Delete, c.Retention, c.RetentionBytes = true, -1, -1 })
	r.put(batch.NoProducer, "a=1 a=2 b=1 b=2")
	r.turn(func() { expect(t, "error", r.log.DeleteBefore(2), nil) })
	r.put(batch.NoProducer, "c=1")
	r.holds("0[a=1 a=2 b=2] 4[c=1]")
}

func TestALiveProducerKeepsAHeader(t *testing.T) {
	r := openCompacted(t, func(c *Config) { c.ProducerExpiry = time.Hour })
	r.put(batch.Options{ProducerID: 9}, "a=1", "a=2", "a=3 a=4")
	r.put(batch.NoProducer, "a=5")
	r.put(batch.NoProducer, "b=1")
	r.holds("2[] 4[a=5] 5[b=1]")

	follower := open(t, smallSegments)
	for _, b := range r.stored() {
		follower.turn(func() { expect(t, "copy", follower.log.AppendAsFollower(b), nil) })
	}
	retry, _ := follower.append(build(batch.Options{ProducerID: 9, BaseSequence: 2}, 1, 1, 1), 1)
	expect(t, "a retry on a new replica", fmt.Sprint(retry.First, retry.Duplicate), "2 true")

	r.world.RunFor(2 * time.Hour)
	r.put(batch.NoProducer, "c=1")
	r.holds("4[a=5] 5[b=1] 6[c=1]")
}

func TestReadersNeverMeetABatchThatCompactionEmptied(t *testing.T) {
	// No two segments fit in one, so a batch that is emptied ends its segment, or is all of it.
	r := openCompacted(t, func(c *Config) { c.SegmentBytes = 150 })
	r.put(batch.NoProducer, "a=1", "k=1")
	r.put(batch.Options{ProducerID: 9}, "k=2", "k=3")
	r.put(batch.Options{ProducerID: 9, BaseSequence: 2}, "k=4", "b=1")
	r.put(batch.NoProducer, "z=1")
	const want = "0[a=1] 4[k=4] 5[b=1] 6[z=1]"
	r.holds(want)

	// A full check must not take the gaps for lost tails.
	r.await(func(done func()) { r.log.requestFlush(); r.log.whenIdle(done) })
	r.stop()
	expect(t, "removal", r.machine.Disk().Remove("/data/"+recoveryPointFile), nil)
	r.start()
	r.holds(want)

	// With nothing after the gap, a reader could not otherwise reach the end.
	r.await(func(done func()) { r.log.Truncate(4, done) })
	r.holds("0[a=1] 3[]")
}

func TestWhenALogIsCleaned(t *testing.T) {
	const dirty, clean = "0[a=1 a=2] 2[b=1]", "0[a=2] 2[b=1]"
	for name, c := range map[string]struct {
		tune          func(*Config)
		atOnce, later string
	}{
		"by default":        {func(*Config) {}, clean, clean},
		"not dirty enough":  {func(c *Config) { c.MinDirtyRatio = 1 }, dirty, dirty},
		"after the minimum": {func(c *Config) { c.MinCompactionLag = time.Minute }, dirty, clean},
		"after the maximum": {func(c *Config) { c.MinDirtyRatio, c.MaxCompactionLag = 1, time.Minute }, dirty, clean},
		"rolled in time":    {func(c *Config) { c.SegmentAge, c.MaxCompactionLag = time.Hour, time.Second }, clean, clean},
		"never rolled":      {func(c *Config) { c.SegmentAge = time.Hour }, dirty, dirty},
	} {
		t.Run(name, func(t *testing.T) {
			r := openCompacted(t, c.tune)
			r.put(batch.NoProducer, "a=1 a=2")
			r.put(batch.NoProducer, "b=1")
			r.holds(c.atOnce)
			r.stop()
			r.start()
			r.world.RunFor(time.Minute)
			r.holds(c.later)
		})
	}
}

func TestDamageStopsTheCleanerAndLosesNothing(t *testing.T) {
	r := openCompacted(t, func(*Config) {})
	r.put(batch.NoProducer, "a=1", "a=2")
	first := r.files(logSuffix)[0]
	expect(t, "flip", r.machine.FlipByte(first, 135), nil)
	before := r.file(first)
	r.put(batch.NoProducer, "b=1")
	r.put(batch.NoProducer, "b=2")
	expect(t, "file", r.file(first), before)
	expect(t, "events", len(r.events), 1)
	expect(t, "warning", strings.Contains(fmt.Sprint(r.events[0]), "no longer compacted"), true)
}

func TestReplacedFileIsNotWrittenTo(t *testing.T) {
	r := openCompacted(t, func(*Config) {})
	r.put(batch.NoProducer, "a=1 a=2")
	first := r.files(logSuffix)[0]
	before := r.file(first)
	inFlight, _ := r.machine.Disk().Open(first)
	r.put(batch.NoProducer, "b=1")
	r.holds("0[a=2] 2[b=1]")
	sent, _ := host.Range{File: inFlight, Length: len(before)}.Read()
	expect(t, "bytes in flight", string(sent), before)
}

func TestCleaningADeletedLogNeverTouchesItsSuccessor(t *testing.T) {
	for steps := range 40 {
		r := openCompacted(t, func(*Config) {})
		r.put(batch.NoProducer, "a=1 a=2")
		_, _ = r.append(build(batch.NoProducer, 1, 1<<50), 0)
		r.until(func() bool { return r.store.cleaner.working })
		r.world.RunUntil(func() bool { steps--; return steps < 0 }, time.Second)
		r.turn(func() {
			r.store.Delete(r.log)
			r.log, _ = r.store.Create(orders, [16]byte{2}, r.config)
		})
		r.put(batch.NoProducer, "c=1 c=2")
		r.put(batch.NoProducer, "d=1")
		r.stop()
		r.start()
		r.holds("0[c=2] 2[d=1]")
	}
}

func TestCutFileTakesNoAppendAfterAKillInALaterTruncation(t *testing.T) {
	for _, offset := range []int64{5, 4} {
		for steps := range 40 {
			r := open(t, smallSegments)
			r.fill(7)
			r.await(func(done func()) { r.log.Truncate(5, done) })
			r.fill(2)
			r.await(r.log.whenIdle)
			r.turn(func() { r.log.Truncate(offset, func() {}) })
			r.world.RunUntil(func() bool { steps--; return steps < 0 }, time.Second)
			r.machine.Kill()
			r.start()
			cut := r.files(logSuffix)[0]
			before := r.file(cut)
			r.fill(1)
			expect(t, "size of the cut file", len(r.file(cut)), len(before))
			expect(t, "marks", len(r.files(cuttingFile)), 0)
		}
	}
}
