package log

import (
	"bytes"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/brokerlab/brokerlab/internal/property"
	"github.com/brokerlab/brokerlab/net/batch"
)

func TestMain(m *testing.M) { property.Main(m, property.Size{Checks: 100, Steps: 60}) }

// model is the naive twin of a log: a list of batches, searched from the start.
type model struct {
	*rig
	t     *rapid.T
	first int64
	// readableFrom may lie past first. The batches below it stay in the list, for their producers' sake.
	readableFrom int64
	batches      []batch.Batch
	// safe is how many batches must survive a power loss.
	safe int
	// uncut are the logs that truncations have shortened since all was last durable. A power loss may bring one back.
	uncut [][]batch.Batch
	epoch int32
	clock int64
}

func TestLogAgreesWithAListOfBatches(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		flushMessages := rapid.SampledFrom([]int64{1, math.MaxInt64}).Draw(t, "flush.messages")
		m := &model{t: t, rig: newRig(t, rapid.Uint64().Draw(t, "seed"), func(c *Config) {
			smallSegments(c)
			c.FlushMessages, c.ProducerExpiry = flushMessages, math.MaxInt64
		})}
		defer m.world.Close()
		repeat(t, map[string]func(){
			"lead": m.lead, "follow": m.follow, "follow again": m.follow, "truncate": m.truncate,
			"crash while truncating": m.crashWhileTruncating, "reset": m.reset, "crash": m.crash,
			"restart": m.restart, "flush": m.flush, "sync": m.syncAll, "replicate": m.replicate, "wait": m.wait, "": m.compare,
		})
	})
}

func repeat(t *rapid.T, actions map[string]func()) {
	repeated := map[string]func(*rapid.T){}
	for name, action := range actions {
		repeated[name] = func(*rapid.T) { action() }
	}
	t.Repeat(repeated)
}

func (m *model) pick(low, high int64) int64 { return rapid.Int64Range(low, high).Draw(m.t, "n") }

func (m *model) end() int64 {
	if len(m.batches) == 0 {
		return m.first
	}
	return m.batches[len(m.batches)-1].LastOffset() + 1
}

func (m *model) next() batch.Batch {
	o := batch.NoProducer
	if id := m.pick(-1, 3); id >= 0 {
		o = m.optionsOf(id)
	}
	if o.Transactional && m.pick(0, 2) == 0 {
		return m.marker(o)
	}
	if m.pick(0, 5) == 5 {
		m.epoch++
	}
	timestamps := make([]int64, m.pick(1, 3))
	for i := range timestamps {
		m.clock++
		timestamps[i] = m.clock + m.pick(0, 9)
	}
	return build(o, int(m.pick(0, 60)), timestamps...)
}

func (m *model) lead() {
	for range m.pick(1, 8) {
		b := m.next()
		got, err := m.append(b, m.epoch)
		expect(m.t, "error", err, nil)
		expect(m.t, "place", got, Appended{m.end(), m.end() + int64(b.Count()) - 1, b.MaxTimestamp(), false})
		m.batches = append(m.batches, b)
	}
}

func (m *model) follow() {
	var data []byte
	for range m.pick(1, 12) {
		b := m.next()
		b.Place(m.end()+max(m.pick(-6, 3), 0), m.epoch)
		m.batches, data = append(m.batches, b), append(data, b...)
	}
	data = append(data, data[:m.pick(0, batch.HeaderBytes)]...)
	var err error
	m.turn(func() { err = m.log.AppendAsFollower(data) })
	expect(m.t, "error", err, nil)
}

func (m *model) countBelow(offset int64) (n int) {
	for n < len(m.batches) && m.batches[n].LastOffset() < offset {
		n++
	}
	return n
}

func (m *model) cut(offset int64) {
	m.uncut = append(m.uncut, slices.Clone(m.batches))
	m.batches = m.batches[:m.countBelow(offset)]
}

// adoptUncut follows a power loss, which may have undone a truncation along with all that came after it.
func (m *model) adoptUncut() {
	stored := slices.Concat(m.stored()...)
	for _, batches := range slices.Backward(append(m.uncut, m.batches)) {
		readable := slices.DeleteFunc(slices.Clone(batches), func(b batch.Batch) bool { return b.LastOffset() < m.log.StartOffset() })
		if bytes.HasPrefix(slices.Concat(readable...), stored) {
			m.batches, m.uncut = batches, nil
			return
		}
	}
	m.t.Fatalf("the log is no prefix of one that was")
}

// truncate cuts twice, the second time while the first may be under way.
func (m *model) truncate() {
	offset := m.end() + 1
	for range 2 {
		offset = max(offset-m.pick(0, 25), m.first)
		m.cut(offset)
		m.turn(func() { m.log.Truncate(offset, func() {}) })
		m.compareReads()
		m.steps(15)
	}
	m.await(m.log.whenIdle)
	m.safe = min(m.safe, len(m.batches))
}

func (m *model) crashWhileTruncating() {
	offset := max(m.end()-m.pick(0, 40), m.first)
	kept, finished := m.countBelow(offset), false
	m.turn(func() { m.log.Truncate(offset, func() { finished = true }) })
	m.steps(60)
	if finished {
		m.cut(offset)
	}
	m.recoverFrom(min(m.safe, kept), kept)
}

func (m *model) reset() {
	if m.pick(0, 2) > 0 {
		return
	}
	old, start, finished := m.first, m.pick(0, m.end()+20), false
	m.turn(func() { m.log.Reset(start, func() { finished = true }) })
	if m.steps(80); finished {
		m.first, m.batches, m.safe, m.uncut = start, nil, 0, nil
		return
	}
	m.machine.PowerLoss()
	m.start()
	m.adoptUncut()
	if m.first = m.log.StartOffset(); m.first != old && m.first != start && m.first != 0 {
		m.t.Fatalf("the log begins at %d", m.first)
	}
	m.adoptPrefix(0)
	m.safe = len(m.batches)
}

func (m *model) crash() {
	m.steps(20)
	m.recoverFrom(m.safe, len(m.batches))
}

// recoverFrom crashes, perhaps again during recovery, and demands that enough batches survive.
func (m *model) recoverFrom(afterPowerLoss, afterKill int) {
	least, lostPower := afterKill, false
	for crashes := m.pick(1, 2); crashes > 0; crashes-- {
		if m.pick(0, 1) == 0 {
			m.machine.PowerLoss()
			least, lostPower = afterPowerLoss, true
		} else {
			m.machine.Kill()
		}
		if crashes > 1 {
			m.boot()
			m.steps(40)
		}
	}
	m.start()
	expect(m.t, "previous broker epoch", m.store.PreviousBrokerEpoch(), -1)
	if m.log.EndOffset() == 0 {
		m.first = 0 // a log that lost everything is created again
	}
	if lostPower {
		synced := slices.Concat(m.batches[:least]...)
		m.adoptUncut()
		expect(m.t, "the synced batches are kept", bytes.HasPrefix(slices.Concat(m.batches...), synced), true)
	}
	if m.adoptPrefix(least); lostPower {
		m.safe = len(m.batches)
	}
}

func (m *model) adoptPrefix(least int) {
	kept := m.countBelow(m.log.EndOffset())
	if m.log.SizeBytes() == 0 {
		kept = 0
	}
	if kept < least {
		m.t.Fatalf("%d batches survived, and %d had to", kept, least)
	}
	m.batches, m.safe = m.batches[:kept], min(m.safe, kept)
}

func (m *model) restart() {
	m.stop()
	m.machine.PowerLoss()
	m.start()
	m.safe, m.uncut = len(m.batches), nil
	expect(m.t, "previous broker epoch", m.store.PreviousBrokerEpoch(), 7)
	expect(m.t, "events", len(m.events), 0)
}

func (m *model) flush() {
	if m.await(m.log.WhenFlushed); m.config.FlushMessages == 1 {
		m.safe = len(m.batches)
	}
}

func (m *model) syncAll() {
	m.sync()
	m.safe = len(m.batches)
}

func (m *model) wait() { m.world.RunFor(6 * time.Second) }

func (m *model) steps(most int64) {
	left := m.pick(0, most)
	m.world.RunUntil(func() bool { left--; return left < 0 }, time.Second)
	expect(m.t, "exit", m.exit, nil)
}

func (m *model) compare() {
	m.compareReads()
	m.compareProducers()
	m.compareTransactions()
	for _, b := range m.batches {
		if b.BaseOffset() >= m.log.firstBase() {
			expect(m.t, "epoch", m.log.EpochAt(b.BaseOffset()), b.LeaderEpoch())
		}
	}
	expect(m.t, "last epoch", m.log.LastEpoch(), m.log.EpochAt(m.end()-1))
	if m.pick(0, 2) == 0 {
		m.compareTimes()
	}
}

func (m *model) compareReads() {
	start := max(m.first, m.readableFrom)
	expect(m.t, "start", m.log.StartOffset(), start)
	expect(m.t, "end", m.log.EndOffset(), m.end())
	expect(m.t, "size", m.log.SizeBytes(), int64(len(slices.Concat(m.batches[m.countBelow(m.log.firstBase()):]...))))
	limit, maxBytes := m.end()-m.pick(0, 10), int(m.pick(0, 1200))
	for i := m.countBelow(m.pick(start, m.end())); i < m.countBelow(limit); {
		b := m.batches[i]
		data, err := m.read(max(b.LastOffset()-m.pick(0, int64(b.Count()-1)), start), limit, maxBytes, true)
		expect(m.t, "error", err, nil)
		end := min(limit, m.log.segments[m.log.segmentAt(b.BaseOffset())].end)
		want := slices.Concat(m.batches[i:m.countBelow(end)]...)
		if want = want[:min(len(want), max(maxBytes, len(b)))]; !bytes.Equal(data, want) {
			m.t.Fatalf("the read from %d, below %d, has %d bytes that are not the %d due", b.BaseOffset(), limit, len(data), len(want))
		}
		for ; batch.HasNext(data); i++ {
			data = data[len(m.batches[i]):]
		}
	}
}

func (m *model) compareProducers() {
	seen, epochs := map[int64]int{}, map[int64]int16{}
	for _, b := range slices.Backward(m.batches) {
		epochs[b.ProducerID()] = max(epochs[b.ProducerID()], b.ProducerEpoch())
		if b.ProducerID() >= 0 && !b.IsControl() {
			got, err := m.log.producers.check(b)
			if seen[b.ProducerID()]++; seen[b.ProducerID()] <= rememberedBatches && b.ProducerEpoch() == epochs[b.ProducerID()] {
				if b.BaseOffset() < m.log.producers.snapshotOffset {
					seen[b.ProducerID()] = rememberedBatches
					got.Timestamp = b.MaxTimestamp() // a snapshot has only the producer's, which may be a marker's
				}
				expect(m.t, "retry", got, Appended{b.BaseOffset(), b.LastOffset(), b.MaxTimestamp(), true})
			} else if err == nil {
				m.t.Fatalf("the old batch at %d was not refused", b.BaseOffset())
			}
		}
	}
	delete(epochs, -1)
	expect(m.t, "producers", len(m.log.producers.byID), len(epochs))
}

// compareTimes expects Kafka's rules: the records below the start still count for choosing a segment, and for the latest time.
func (m *model) compareTimes() {
	ms, limit := m.pick(0, m.clock+10), m.end()-m.pick(0, 10)
	var gotFirst, gotLatest Found
	m.await(func(done func()) { m.log.FindTime(ms, limit, func(f Found, _ error) { gotFirst = f; done() }) })
	m.await(func(done func()) { m.log.FindMaxTimestamp(limit, func(f Found, _ error) { gotLatest = f; done() }) })
	first, latest, searched := notFound(), notFound(), -1
	for _, b := range m.batches[m.countBelow(m.log.firstBase()):] {
		records, _ := b.Records()
		for _, r := range records {
			found, segment := Found{r.Offset, r.Timestamp, b.LeaderEpoch()}, m.log.segmentAt(r.Offset)
			if r.Timestamp >= ms && searched < 0 {
				searched = segment
			}
			if r.Timestamp >= ms && segment == searched && r.Offset >= m.readableFrom && r.Offset < limit && first.Offset < 0 {
				first = found
			}
			if r.Timestamp > latest.Timestamp {
				latest = found
			}
		}
	}
	if latest.Offset >= limit {
		latest = notFound()
	}
	expect(m.t, "first at the time", gotFirst, first)
	expect(m.t, "latest", gotLatest, latest)
}
