package log

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/batch"
)

func open(t *testing.T, tune func(*Config)) *rig {
	r := newRig(t, 1, tune)
	t.Cleanup(r.world.Close)
	return r
}

func TestIdempotence(t *testing.T) {
	r := open(t, smallSegments)
	var now int64
	r.turn(func() { now = r.log.host.Wall().UnixMilli() })
	send := func(epoch int16, sequence int32, want *kerr.Error) Appended {
		t.Helper()
		a, err := r.append(build(batch.Options{ProducerID: 9, ProducerEpoch: epoch, BaseSequence: sequence}, 1, now, now), 0)
		var got *kerr.Error
		errors.As(err, &got)
		expect(t, "refusal", got, want)
		return a
	}
	send(1, math.MaxInt32, nil) // an unknown producer may begin anywhere
	send(1, math.MaxInt32-2, kerr.OutOfOrderSequenceNumber)
	send(1, 1, nil)
	expect(t, "retry", send(1, math.MaxInt32, nil), Appended{0, 1, now, true})
	send(1, 4, kerr.OutOfOrderSequenceNumber)
	send(2, 3, kerr.OutOfOrderSequenceNumber)
	send(2, 0, nil)
	send(1, 3, kerr.InvalidProducerEpoch)
	r.world.RunFor(25 * time.Hour)
	expect(t, "after expiry", send(2, 0, nil).Duplicate, false)
}

func TestEndOfEpoch(t *testing.T) {
	r := open(t, smallSegments)
	for _, epoch := range []int32{2, 2, 4} {
		_, _ = r.append(build(batch.NoProducer, 1, 1), epoch)
	}
	r.turn(func() { r.log.BeginEpoch(5); r.log.BeginEpoch(6) })
	for epoch, want := range map[int32]string{-1: "-1 -1", 1: "1 0", 2: "2 2", 3: "2 2", 5: "4 3", 6: "6 3", 7: "-1 -1"} {
		expect(t, fmt.Sprint("epoch ", epoch), fmt.Sprint(r.log.EndOfEpoch(epoch)), want)
	}
	r.await(func(done func()) { r.log.Truncate(3, done) })
	expect(t, "an epoch without records is dropped", r.log.LastEpoch(), 4)
}

func TestFilesAfterACleanShutdown(t *testing.T) {
	r := open(t, smallSegments)
	r.fill(10)
	r.turn(func() { r.log.SetHighWatermark(6) })
	r.stop()
	for name, want := range map[string]string{
		ordersDir + metadataFile:     "version: 0\ntopic_id: AQAAAAAAAAAAAAAAAAAAAA",
		ordersDir + epochFile:        "0\n1\n0 0\n",
		"/data/" + recoveryPointFile: "0\n1\norders 0 10\n",
		"/data/" + watermarkFile:     "0\n1\norders 0 6\n",
		"/data/" + cleanShutdownFile: `{"version":0,"brokerEpoch":7}`,
	} {
		expect(t, name, r.file(name), want)
	}
	r.start()
	expect(t, "high watermark", r.log.HighWatermark(), 6)
}

func TestRecoveryChecksOnlyPastTheRecoveryPoint(t *testing.T) {
	r := open(t, smallSegments)
	r.fill(12) // 8 batches of 118 bytes fill a segment
	r.world.RunFor(time.Minute)
	r.machine.Kill()
	for _, name := range r.files(logSuffix) {
		expect(t, "flip", r.machine.FlipByte(name, 2*118+100), nil)
	}
	r.start()
	expect[event.Event](t, "event", r.events[0], event.LogRecovered{TopicPartition: orders, Broker: 1, EndOffset: 10, DroppedBytes: 236, Repaired: true})
	r.fill(1)
	expect(t, "the cut file takes no more", len(r.file(r.files(logSuffix)[1])), 236)
}

func TestDamageAfterACleanShutdownMakesItUnclean(t *testing.T) {
	r := open(t, smallSegments)
	r.fill(5)
	r.stop()
	expect(t, "flip", r.machine.FlipByte(r.files(logSuffix)[0], 4*118+100), nil)
	r.start()
	expect(t, "end", r.log.EndOffset(), 4)
	expect(t, "previous broker epoch", r.store.PreviousBrokerEpoch(), -1)
}

func TestMissingFiles(t *testing.T) {
	for _, c := range []struct {
		suffix string
		nth    int
		end    int64
	}{{indexSuffix, 1, 30}, {timeIndexSuffix, 0, 30}, {epochFile, 0, 30}, {logSuffix, 2, 16}, {logSuffix, 0, 0}, {metadataFile, 0, 0}} {
		t.Run(fmt.Sprint(c.suffix, c.nth), func(t *testing.T) {
			r := open(t, smallSegments)
			r.fill(30)
			r.world.RunFor(time.Second)
			r.machine.Kill()
			name := r.files(c.suffix)[c.nth]
			expect(t, "remove", r.machine.Disk().Remove(name), nil)
			if c.end == 0 {
				for _, snapshot := range r.files(snapshotSuffix) {
					expect(t, "remove", r.machine.Disk().Remove(snapshot), nil)
				}
			}
			r.start()
			expect(t, "end", r.log.EndOffset(), c.end)
			expect(t, "made again", slices.Contains(r.files(c.suffix), name), true)
			expect(t, "warning", r.events[0].Kind() == "warning", c.end == 0)
		})
	}
}

func TestOnlyTheSchedulerObeysFlushMs(t *testing.T) {
	for every, want := range map[time.Duration]string{settings.Forever: "[0 3 3 3]", 4 * time.Second: "[0 3 3 6]"} {
		r := open(t, func(c *Config) { c.FlushAfter = 5 * time.Second })
		r.restartWith(Schedule{InitialDelay: 10 * time.Second, FlushEvery: every})
		var durable []int64
		for range 2 { // The scheduler runs at 10, 14 and 18 s, and at 14 s the last sync is too recent.
			r.fill(3)
			for _, wait := range []time.Duration{5 * time.Second, 6 * time.Second} {
				r.world.RunFor(wait)
				durable = append(durable, r.log.flush.durable)
			}
		}
		expect(t, fmt.Sprint("durable with a check every ", every), fmt.Sprint(durable), want)
	}
}

func TestRecoveryChecksTheWholeSegmentOfTheRecoveryPoint(t *testing.T) {
	r := open(t, smallSegments)
	r.fill(15)
	r.stop()
	expect(t, "flip", r.machine.FlipByte(r.files(logSuffix)[1], 118+100), nil)
	r.start()
	expect(t, "end after a clean stop", r.log.EndOffset(), 15)
	r.machine.Kill()
	r.start()
	expect(t, "end after a kill", r.log.EndOffset(), 9)
}

func TestRollByAge(t *testing.T) {
	r := open(t, func(c *Config) { c.SegmentAge = time.Second })
	for _, ms := range []int64{5000, 6000, 6001, 7001} {
		_, _ = r.append(build(batch.NoProducer, 1, ms), 0)
	}
	expect(t, "segments", fmt.Sprint(r.files(logSuffix)), fmt.Sprint([]string{ordersDir + numbered(0, logSuffix), ordersDir + numbered(2, logSuffix)}))
}

func TestLongSegmentIsReadThroughItsIndexFile(t *testing.T) {
	r := open(t, func(c *Config) { c.IndexIntervalBytes = 200 })
	r.fill(3000)
	for offset := int64(0); offset < 2990; offset += 37 {
		data, err := r.read(offset, 3000, 3*118+50, false)
		expect(t, "error", err, nil)
		expect(t, "read", fmt.Sprint(batch.Batch(data).BaseOffset(), len(data)), fmt.Sprint(offset, 3*118+50))
	}
	_, err := r.read(3001, 4000, 1, true)
	expect(t, "past the end", errors.Is(err, kerr.OffsetOutOfRange), true)
}

func TestSealedSegmentsKeepNoIndexInMemory(t *testing.T) {
	r := open(t, smallSegments)
	r.fill(800)
	r.await(r.log.whenIdle)
	r.await(r.log.whenIdle)
	for _, s := range r.log.segments[:98] {
		expect(t, "bare", s.writer == nil && s.recent == nil, true)
	}
}

func TestFollowerStopsAtABadBatch(t *testing.T) {
	r := open(t, smallSegments)
	at := func(offset int64) batch.Batch {
		b := build(batch.NoProducer, 1, 1)
		b.Place(offset, 0)
		return b
	}
	damaged := at(1 << 41)
	damaged[len(damaged)-1]++
	for _, data := range [][]byte{slices.Concat(at(0), at(1<<40), damaged, at(1<<42)), at(5)} {
		var err error
		r.turn(func() { err = r.log.AppendAsFollower(data) })
		expect(t, "corrupt", errors.Is(err, kerr.CorruptMessage), true)
		r.machine.Kill()
		r.start()
		expect(t, "end", r.log.EndOffset(), 1<<40+1)
	}
}

func TestDeletedLogsWorkNeverTouchesItsSuccessor(t *testing.T) {
	for steps := range 40 {
		r := open(t, smallSegments)
		r.fill(30)
		r.turn(func() { r.log.Truncate(0, func() {}) })
		r.world.RunUntil(func() bool { steps--; return steps < 0 }, time.Second)
		r.turn(func() {
			r.store.Delete(r.log)
			r.log, _ = r.store.Create(orders, [16]byte{2}, r.config)
		})
		r.fill(20)
		r.world.RunFor(time.Minute)
		r.machine.PowerLoss()
		r.start()
		expect(t, "log", fmt.Sprint(r.log.TopicID()[0], r.log.EndOffset()), "2 20")
		entries, _ := r.machine.Disk().List("/data")
		expect(t, "one folder and two checkpoints", len(entries), 3)
	}
}

func TestFullDiskEndsTheNode(t *testing.T) {
	r := open(t, smallSegments)
	r.machine.SetDiskFull(true)
	r.machine.Post(func() { _, _ = r.log.AppendAsLeader(build(batch.NoProducer, 1, 1), 0) })
	r.world.RunFor(time.Second)
	expect(t, "exit", errors.Is(r.exit, host.ErrDiskFull), true)
}

func TestDamagedSnapshotIsPassedOver(t *testing.T) {
	r := open(t, func(c *Config) { smallSegments(c); c.ProducerExpiry = math.MaxInt64 })
	sent := batch.Options{ProducerID: 9}
	_, _ = r.append(build(sent, 1, 1), 0)
	r.fill(20)
	r.stop()
	expect(t, "flip", r.machine.FlipByte(ordersDir+numbered(21, snapshotSuffix), 15), nil)
	r.start()
	retry, _ := r.append(build(sent, 1, 1), 0)
	expect(t, "retry", retry, Appended{0, 0, 1, true})
}

// recognised lists the sequences of producer 9, up to the log's end, whose retries are answered as such.
func (r *rig) recognised() string {
	var sequences []int32
	for sequence := range int32(r.log.EndOffset()) {
		if got, _ := r.log.producers.check(build(batch.Options{ProducerID: 9, BaseSequence: sequence}, 50, 1)); got.Duplicate {
			sequences = append(sequences, sequence)
		}
	}
	return fmt.Sprint(sequences)
}

func TestSnapshotKeepsOnlyTheLastBatch(t *testing.T) {
	for name, c := range map[string]struct {
		act  func(*rig)
		want string
	}{
		"a roll":       {func(*rig) {}, "[6 7 8 9 10]"},
		"a clean stop": {func(r *rig) { r.stop(); r.start() }, "[10]"},
		"a kill":       {func(r *rig) { r.machine.Kill(); r.start() }, "[10]"},
		"a truncation": {func(r *rig) { r.await(func(done func()) { r.log.Truncate(10, done) }) }, "[7 8 9]"},
	} {
		r := open(t, func(c *Config) { smallSegments(c); c.ProducerExpiry = math.MaxInt64 })
		for sequence := range int32(11) { // the second segment begins at 8
			_, _ = r.append(build(batch.Options{ProducerID: 9, BaseSequence: sequence}, 50, 1), 0)
		}
		r.await(r.log.whenIdle)
		c.act(r)
		expect(t, "after "+name, r.recognised(), c.want)
	}
}

func TestSnapshotOfTheFirstReleaseOpens(t *testing.T) {
	data := make([]byte, snapshotHeaderBytes)
	var ps producers
	for sequence := range int32(3) {
		b := build(batch.Options{ProducerID: 9, BaseSequence: sequence, Transactional: true}, 1, 5)
		b.Place(int64(20+sequence), 0)
		ps.record(b)
		data = append(data, ps.encode()[snapshotHeaderBytes:]...)
	}
	data[1], data[9] = snapshotVersion, 3
	binary.BigEndian.PutUint32(data[2:], snapshotCRC(data))
	got, ok := decodeProducers(data)
	expect(t, "sound", ok, true)
	expect(t, "state", fmt.Sprint(got.byID[9].batches, got.open), "[{2 0 22 5}] map[9:20]")
}

func TestNeitherRecoveryNorTruncationSyncsRecords(t *testing.T) {
	restart := func(r *rig) { r.machine.Kill(); r.start() }
	for name, c := range map[string]struct {
		act           func(*rig)
		flushMessages int64
		shortest      int64
	}{
		"a restart":                        {restart, math.MaxInt64, 8},
		"a truncation":                     {func(r *rig) { r.await(func(done func()) { r.log.Truncate(12, done) }) }, math.MaxInt64, 8},
		"a restart under flush.messages=1": {restart, 1, 14},
	} {
		shortest := int64(math.MaxInt64)
		for seed := range uint64(20) {
			r := newRig(t, seed, smallSegments)
			r.fill(14) // the roll at 8 syncs
			r.await(r.log.whenIdle)
			r.config.FlushMessages = c.flushMessages
			c.act(r)
			r.world.RunFor(time.Second)
			r.machine.PowerLoss()
			r.start()
			shortest = min(shortest, r.log.EndOffset())
			r.world.Close()
		}
		expect(t, "the shortest log after "+name, shortest, c.shortest)
	}
}

func TestOnlyTheLoadedWatermarkMayBeDurableDuringTheFirstSync(t *testing.T) {
	r := open(t, smallSegments)
	r.fill(5)
	r.turn(func() { r.log.SetHighWatermark(3) })
	r.world.RunFor(6 * time.Second)
	r.machine.Kill()
	r.start()
	expect(t, "with no sync pending", r.log.MayBeDurable(), 0)
	r.config.FlushMessages = 1
	r.turn(func() {
		r.log.Configure(r.config)
		r.log.SetHighWatermark(5)
		expect(t, "during the sync", r.log.MayBeDurable(), 3)
	})
	r.await(r.log.WhenFlushed)
	expect(t, "after it", r.log.MayBeDurable(), 5)
}

func TestLogThatBeganAnewSurvivesAPowerLoss(t *testing.T) {
	for seed := range uint64(10) {
		r := newRig(t, seed, smallSegments)
		t.Cleanup(r.world.Close)
		r.await(func(done func()) { r.log.Reset(40, done) })
		r.stop()
		r.machine.PowerLoss()
		r.start()
		expect(t, "start and previous broker epoch", [2]int64{r.log.StartOffset(), r.store.PreviousBrokerEpoch()}, [2]int64{40, 7})
	}
}
