package log

import (
	"fmt"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/batch"
)

// expiring keeps records for a minute, and checks every second.
func expiring(t *testing.T) *rig {
	r := open(t, func(c *Config) {
		smallSegments(c)
		c.Delete, c.Retention = true, time.Minute
	})
	r.restartWith(Schedule{InitialDelay: time.Second, RetentionEvery: time.Second})
	return r
}

func (r *rig) commitAll() { r.turn(func() { r.log.SetHighWatermark(r.log.EndOffset()) }) }

func TestUncommittedRecordsNeverExpire(t *testing.T) {
	r := expiring(t)
	r.fill(3)
	r.turn(func() { r.log.SetHighWatermark(2) })
	r.world.RunFor(time.Hour)
	expect(t, "start", r.log.StartOffset(), 0)
	r.commitAll()
	r.world.RunFor(2 * time.Second)
	expect(t, "segments", fmt.Sprint(r.files(logSuffix)), "[/data/orders-0/00000000000000000003.log]")
}

func TestRecordsWithoutTimestampsDateFromTheLastAppend(t *testing.T) {
	r := expiring(t)
	for range 2 {
		_, err := r.append(build(batch.NoProducer, 10, batch.NoTimestamp), 0)
		expect(t, "error", err, nil)
		r.commitAll()
		r.world.RunFor(50 * time.Second)
		expect(t, "start", r.log.StartOffset(), 0)
	}
	r.world.RunFor(15 * time.Second)
	expect(t, "start", r.log.StartOffset(), 2)
}

func TestCompactedLogExpiresOnlyWithDelete(t *testing.T) {
	r := expiring(t)
	r.config.Delete, r.config.MinDirtyRatio = false, 0
	r.enableCleaner(1000)
	for i := range 60 {
		var b batch.Builder
		b.Append(1000, fmt.Append(nil, i%20), make([]byte, 50), nil)
		_, err := r.append(b.Build(batch.NoProducer), 0)
		expect(t, "error", err, nil)
	}
	r.commitAll()
	r.world.RunUntil(func() bool { return r.log.cleaning.inRound }, time.Minute)
	r.turn(r.log.applyRetention)
	expect(t, "start", r.log.StartOffset(), 0)

	r.config.Delete = true
	r.turn(func() { r.log.Configure(r.config) })
	r.until(func() bool { return r.log.SizeBytes() == 0 })
	expect(t, "start", r.log.StartOffset(), 60)
}

func (r *rig) deleteBefore(offset int64) {
	r.commitAll()
	r.turn(func() { expect(r.t, "error", r.log.DeleteBefore(offset), nil) })
}

func (r *rig) saveStart() { r.await(r.store.startOffsets.save) }

func TestDeletedRecordsComeBackUntilTheirCheckpoint(t *testing.T) {
	r := open(t, smallSegments)
	r.config.Retention = -1
	r.restartWith(ScheduleFrom(settings.Broker.Values(nil)))
	r.fill(4)
	for _, c := range []struct {
		wait  time.Duration
		start int64
	}{{29 * time.Second, 0}, {31 * time.Second, 2}} {
		r.deleteBefore(2)
		r.await(func(done func()) { r.log.Truncate(3, done) })
		r.world.RunFor(c.wait)
		r.machine.Kill()
		r.start()
		expect(t, fmt.Sprint("start after ", c.wait), r.log.StartOffset(), c.start)
	}
	expect(t, "file", r.file("/data/"+startOffsetFile), "0\n1\norders 0 2\n")
}

func TestLogShorterThanItsSavedStartBeginsThere(t *testing.T) {
	r := open(t, smallSegments)
	r.fill(6)
	r.deleteBefore(5)
	r.saveStart()
	r.machine.Kill()
	expect(t, "flip", r.machine.FlipByte(r.files(logSuffix)[0], 2*118+100), nil)
	r.start()
	moved := event.LogStartMoved{TopicPartition: orders, Broker: 1, From: 2, To: 5, Reason: event.StartByCheckpoint, Emptied: true}
	expect[event.Event](t, "event", r.events[len(r.events)-1], moved)
	for range 2 {
		expect(t, "offsets", [3]int64{r.log.StartOffset(), r.log.HighWatermark(), r.log.EndOffset()}, [3]int64{5, 5, 5})
		r.machine.Kill()
		r.start()
	}
}

func TestNewLogNeverInheritsTheStartOfADeletedOne(t *testing.T) {
	for steps := range 25 {
		r := open(t, smallSegments)
		r.fill(3)
		r.deleteBefore(2)
		r.saveStart()
		r.turn(func() {
			r.store.Delete(r.log)
			r.log, _ = r.store.Create(orders, [16]byte{2}, r.config)
			_, err := r.log.AppendAsLeader(build(batch.NoProducer, 10, 1, 2, 3), 0)
			expect(t, "error", err, nil)
		})
		r.world.RunUntil(func() bool { steps--; return steps < 0 }, time.Second)
		r.machine.Kill()
		r.start()
		expect(t, "offsets", [2]int64{r.log.StartOffset(), r.log.EndOffset()}, [2]int64{0, 3})
	}
}

func TestSavedStartOutlivesALogThatWasNeverSynced(t *testing.T) {
	for seed := range uint64(10) {
		r := newRig(t, seed, smallSegments)
		t.Cleanup(r.world.Close)
		r.fill(6)
		r.deleteBefore(5)
		r.await(r.log.whenIdle)
		r.saveStart()
		r.machine.PowerLoss()
		r.start()
		expect(t, "start", r.log.StartOffset(), 5)
	}
}
