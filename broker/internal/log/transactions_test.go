package log

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/net/batch"
)

func inTransaction(id int64, epoch int16, sequence int32) batch.Options {
	return batch.Options{ProducerID: id, ProducerEpoch: epoch, BaseSequence: sequence, Transactional: true}
}

// end commits a marker, and leaves time as put does.
func (r *rig) end(m batch.Marker) {
	r.turn(func() {
		_, err := r.log.AppendAsLeader(m.Build(r.log.host.Wall().UnixMilli()), 0)
		expect(r.t, "marker", err, nil)
		r.log.SetHighWatermark(r.log.EndOffset())
	})
	r.world.RunFor(2 * time.Second)
}

func TestMarkersFenceProducersAndCoordinators(t *testing.T) {
	r := open(t, func(c *Config) { c.ProducerExpiry = math.MaxInt64 })
	marker := func(epoch int16, coordinatorEpoch int32) batch.Batch {
		return batch.Marker{ProducerID: 7, ProducerEpoch: epoch, CoordinatorEpoch: coordinatorEpoch}.Build(1)
	}
	for i, step := range []struct {
		batch batch.Batch
		want  error
	}{
		{build(inTransaction(7, 1, 0), 1, 1), nil},
		{build(batch.Options{ProducerID: 7, ProducerEpoch: 1, BaseSequence: 1}, 1, 1), kerr.InvalidTxnState},
		{marker(0, 5), kerr.InvalidProducerEpoch},
		{marker(1, 5), nil},
		{build(inTransaction(7, 1, 0), 1, 1, 1), kerr.OutOfOrderSequenceNumber},
		{build(inTransaction(7, 1, 1), 1, 1), nil},
		{marker(2, 4), kerr.TransactionCoordinatorFenced},
		{marker(2, 5), nil},
		{build(inTransaction(7, 1, 2), 1, 1), kerr.InvalidProducerEpoch},
		{build(inTransaction(7, 2, 2), 1, 1), kerr.OutOfOrderSequenceNumber},
		{build(inTransaction(7, 1, -1), 1, 1), kerr.InvalidProducerEpoch},
		{build(inTransaction(7, 2, -1), 1, 1), nil},
		{build(inTransaction(7, 2, -1), 1, 1), nil},
	} {
		if got, err := r.append(step.batch, 0); !errors.Is(err, step.want) || got.Duplicate {
			t.Fatalf("step %d: got %v and %v, want %v", i, got, err, step.want)
		}
		r.stop()
		r.start()
	}
	expect(t, "producers", fmt.Sprint(r.log.producers.open, r.log.HasOpenTransaction(7, 2), r.log.HasOpenTransaction(7, 1)), "map[7:4] true false")
	expect(t, "late marker", errors.Is(r.log.CheckEpochBump(batch.Marker{ProducerID: 7, ProducerEpoch: 2}), kerr.InvalidProducerEpoch), true)
	expect(t, "timely marker", r.log.CheckEpochBump(batch.Marker{ProducerID: 7, ProducerEpoch: 3}), nil)
}

func TestAProducerOutlivesItsExpiryWhileItsTransactionIsOpen(t *testing.T) {
	r := openCompacted(t, func(c *Config) { c.ProducerExpiry, c.ProducerExpiryCheck = time.Minute, time.Second })
	r.put(inTransaction(1, 0, 0), "a=1")
	r.put(inTransaction(2, 0, 0), "b=1")
	r.end(batch.Marker{ProducerID: 2})
	r.world.RunFor(2 * time.Minute)
	var states []ProducerState
	r.turn(func() { states = r.log.Producers() })
	expect(t, "producers", len(states), 1)
	expect(t, "transaction", states[0].TransactionStart, 0)
}

func TestCompactionWaitsForTransactionsAndRemovesMarkersLast(t *testing.T) {
	r := openCompacted(t, func(c *Config) { c.DeleteRetention = time.Minute })
	holds := func(want string) { t.Helper(); expect(t, "log", sketch(r.stored()), want) }
	r.put(batch.NoProducer, "a=0")
	r.put(inTransaction(1, 0, 0), "a=1", "b=1")
	r.put(batch.NoProducer, "c=1", "c=2")
	r.put(batch.NoProducer, "d=1")
	holds("0:-1:a 1:1:a 2:1:b 3:-1:c 4:-1:c 5:-1:d")

	r.end(batch.Marker{ProducerID: 1})
	expect(t, "aborted", len(r.log.Aborted(0, 7)), 1)
	r.put(inTransaction(1, 0, 2), "b=2")
	r.end(batch.Marker{ProducerID: 1, Commit: true})
	r.put(batch.NoProducer, "d=2")
	r.put(batch.NoProducer, "d=3")
	holds("0:-1:a 4:-1:c 6:1:abort 7:1:b 8:1:commit 9:-1:d 10:-1:d")
	expect(t, "aborted", len(r.log.Aborted(0, 11)), 0)

	r.world.RunFor(time.Minute)
	r.put(batch.NoProducer, "d=4")
	holds("0:-1:a 4:-1:c 7:1:b 8:1:commit 10:-1:d 11:-1:d")
}

func TestTheAbortedIndexIsInKafkasFormat(t *testing.T) {
	r := open(t, func(*Config) {})
	r.put(batch.NoProducer, "a=0")
	r.put(inTransaction(9, 0, 0), "a=1")
	r.put(inTransaction(8, 0, 0), "a=2")
	r.end(batch.Marker{ProducerID: 9})
	r.stop()
	expect(t, "entry", fmt.Sprintf("%x", r.file(ordersDir+numbered(0, abortIndexSuffix))),
		"0000"+"0000000000000009"+"0000000000000001"+"0000000000000003"+"0000000000000002")
}

func TestAnExpiredMarkerLeavesItsHeaderForThoseWhoNeedIt(t *testing.T) {
	r := openCompacted(t, func(c *Config) { c.SegmentAge, c.SegmentBytes, c.DeleteRetention = time.Hour, 500, 0 })
	fill := func(key string) { r.put(batch.NoProducer, key+"="+strings.Repeat("v", 170)) }
	r.put(inTransaction(1, 0, 0), "a=1")
	fill("b")
	r.put(inTransaction(3, 0, 0), "a=3")
	r.end(batch.Marker{ProducerID: 3})
	r.end(batch.Marker{ProducerID: 1})                   // begins a segment whose snapshot holds the transaction as open
	r.end(batch.Marker{ProducerID: 2, ProducerEpoch: 4}) // is all there is of its producer
	r.end(batch.Marker{ProducerID: 1})                   // is neither
	// A marker outlasts its transaction's last header, which stays while it is its producer's last.
	r.put(batch.Options{ProducerID: 1, BaseSequence: 1}, "z=1")
	for _, key := range strings.Fields("c d e f g h") {
		fill(key)
	}
	expect(t, "log", sketch(r.stored()), "1:-1:b 2:3: 3:3:abort 4:1: 5:2: 7:1:z 8:-1:c 9:-1:d 10:-1:e 11:-1:f 12:-1:g 13:-1:h")

	r.stop()
	expect(t, "error", r.machine.Disk().Remove(ordersDir+numbered(4, indexSuffix)), nil)
	r.start()
	expect(t, "last stable offset", r.log.LastStableOffset(), 14)
	fenced, _ := r.log.Producer(2)
	expect(t, "epoch", fenced.Epoch, 4)
}
