package log

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/brokerlab/brokerlab/internal/property"
)

// expiringModel moves the start, and crashes or truncates while the segments below it are being removed.
type expiringModel struct {
	*model
	// saved is the least that the start may be after a crash.
	saved int64
}

func TestExpiringLogKeepsItsProducersAndAllPastItsStart(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		m := &expiringModel{model: &model{t: t, rig: newRig(t, rapid.Uint64().Draw(t, "seed"), func(c *Config) {
			smallSegments(c)
			c.ProducerExpiry, c.Delete, c.Retention = math.MaxInt64, true, -1
		})}}
		defer m.world.Close()
		repeat(t, map[string]func(){
			"lead": m.lead, "follow": m.follow, "follow again": m.follow, "": m.compare,
			"delete records": m.deleteRecords, "expire and crash": m.inRemoval(m.crash),
			"expire and truncate": m.inRemoval(m.truncate), "expire and restart": m.inRemoval(m.restart),
			"expire": m.inRemoval(m.finish),
		})
	})
}

func (m *expiringModel) commit() int64 {
	m.turn(func() { m.log.SetHighWatermark(m.end() - m.pick(0, 10)) })
	return m.log.HighWatermark()
}

func (m *expiringModel) deleteRecords() {
	offset := max(m.commit()-m.pick(0, 40), 0)
	m.turn(func() { expect(m.t, "error", m.log.DeleteBefore(offset), nil) })
	if m.readableFrom = max(m.readableFrom, offset); m.pick(0, 1) == 0 {
		m.saveStart()
		m.saved = m.readableFrom
	}
}

func (m *expiringModel) inRemoval(act func()) func() {
	return func() {
		committed, config := m.commit(), m.config
		oldestMs := m.pick(0, m.clock+10)
		config.RetentionBytes = m.pick(-1, 4000)
		m.turn(func() {
			m.expire(committed, config.RetentionBytes, oldestMs)
			config.Retention = time.Duration(m.log.host.Wall().UnixMilli()-oldestMs) * time.Millisecond
			m.log.Configure(config)
			m.log.applyRetention()
			m.log.Configure(m.config)
		})
		expect(m.t, "start", m.log.StartOffset(), m.readableFrom)
		for range m.pick(1, 3) {
			m.steps(20)
		}
		act()
	}
}

// expire takes from the log only where its segments end.
func (m *expiringModel) expire(committed, retentionBytes, oldestMs int64) {
	bySize := retentionBytes >= 0
	for _, s := range m.log.segments {
		if s.end <= m.readableFrom || s.end > committed {
			continue
		}
		from, to := m.countBelow(s.base), m.countBelow(s.end)
		latest := int64(-1)
		for _, b := range m.batches[from:to] {
			latest = max(latest, b.MaxTimestamp())
		}
		if bySize = bySize && int64(len(slices.Concat(m.batches[to:]...))) >= retentionBytes; !bySize && latest >= oldestMs {
			return
		}
		m.readableFrom = s.end
	}
}

func (m *expiringModel) crash() {
	end, durable, lostPower := m.end(), m.log.flush.durable, false
	for crashes := m.pick(1, 2); crashes > 0; crashes-- {
		if m.pick(0, 1) == 0 {
			m.machine.PowerLoss()
			end, lostPower = min(end, durable), true
		} else {
			m.machine.Kill()
		}
		if crashes > 1 {
			m.boot()
			m.steps(60)
		}
	}
	if m.start(); m.log.SizeBytes() == 0 && m.log.StartOffset() > 0 {
		m.beginAnew(end)
		return
	} else if lostPower {
		m.adoptUncut()
	}
	start := m.log.StartOffset()
	if m.log.EndOffset() < end || start < m.saved || start > m.readableFrom {
		m.t.Fatalf("the log holds %d to %d, and had to begin between %d and %d and reach %d", start, m.log.EndOffset(), m.saved, m.readableFrom, end)
	}
	m.batches, m.readableFrom, m.saved = m.batches[:m.countBelow(m.log.EndOffset())], start, min(m.saved, start)
}

// beginAnew follows a crash that left no record. The log may have been shorter than its saved start, and then forgets its producers.
func (m *expiringModel) beginAnew(leastEnd int64) {
	start := m.log.StartOffset()
	if start < max(m.saved, leastEnd) || start > m.readableFrom {
		m.t.Fatalf("the log is empty at %d, and had to begin between %d and %d and reach %d", start, m.saved, m.readableFrom, leastEnd)
	}
	m.await(func(done func()) { m.log.Reset(start, done) })
	m.first, m.batches, m.uncut, m.readableFrom, m.saved = start, nil, nil, start, 0
}

// truncate may reach below the start, as after an unclean election.
func (m *expiringModel) truncate() {
	back := m.pick(0, 25)
	m.await(func(done func()) {
		offset := max(m.end()-back, m.log.firstBase())
		m.cut(offset)
		m.log.Truncate(offset, done)
	})
	m.readableFrom = min(m.readableFrom, m.end())
	m.saved = min(m.saved, m.readableFrom)
}

func (m *expiringModel) restart() {
	m.model.restart()
	m.saved = m.readableFrom
}

func (m *expiringModel) finish() {
	m.wait()
	m.turn(m.log.applyRetention)
	m.wait()
	m.saveStart()
	m.saved = m.readableFrom
	if first := m.log.segments[0]; first.sizeBytes > 0 && first.end <= m.readableFrom {
		m.t.Fatalf("the segment that ends at %d was kept", first.end)
	}
	expect(m.t, "segment files", len(m.files(logSuffix)), len(m.log.segments))
	expect(m.t, "snapshot files", len(m.files(snapshotSuffix)), len(m.log.points.offsets))
	expect(m.t, "doomed files", len(m.files(doomedSuffix)), 0)
}
