package coordinator

import (
	"cmp"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/replica"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
)

// loadBytesPerTurn keeps a long log from holding up the rest of the broker.
const loadBytesPerTurn = 1 << 20

// Shard is a machine's partition, under one leader epoch.
//
// As in Kafka, a machine changes its state as it writes, and holds back each answer until what the answer rests on
// is committed. A write that times out is not undone: it may still commit.
type Shard struct {
	host      host.Host
	config    Config
	replicas  *replica.Manager
	partition *replica.Partition
	epoch     int32

	loaded, broken, ended bool
}

// Record is a key and its value. A nil value is a tombstone.
type Record struct{ Key, Value []byte }

// Epoch is the leader epoch, which is also the coordinator's.
func (s *Shard) Epoch() int32 { return s.epoch }

// Name is the shard's partition.
func (s *Shard) Name() event.TopicPartition { return s.partition.Name() }

// HasEnded reports whether the leadership is over.
func (s *Shard) HasEnded() bool { return s.ended }

// End is the offset that the next record will get.
func (s *Shard) End() int64 { return s.partition.Log().EndOffset() }

// Committed is the offset below which records are committed.
func (s *Shard) Committed() int64 { return s.partition.Log().HighWatermark() }

// Stable is the offset below which every transaction counts as decided.
func (s *Shard) Stable() int64 { return s.partition.Log().LastStableOffset() }

// Write appends records as one batch, so that all or none of them survive. On an error nothing was appended: it is
// kerr.MessageTooLarge or kerr.NotCoordinator. No callback runs inside it.
func (s *Shard) Write(records ...Record) *kerr.Error { return s.write(batch.NoProducer, records) }

func (s *Shard) write(options batch.Options, records []Record) *kerr.Error {
	if s.ended {
		return kerr.NotCoordinator
	}
	if len(records) == 0 {
		return nil
	}
	var builder batch.Builder
	now := s.host.Wall().UnixMilli()
	for _, record := range records {
		builder.Append(now, record.Key, record.Value, nil)
	}
	return writeError(s.partition.AppendOwn(builder.Build(options), s.epoch))
}

func writeError(err error) *kerr.Error {
	switch code := replica.ErrorCode(err); code {
	case 0, kerr.InvalidProducerEpoch.Code, kerr.InvalidTxnState.Code:
		return kerr.TypedErrorForCode(code)
	case kerr.MessageTooLarge.Code, kerr.RecordListTooLarge.Code:
		return kerr.MessageTooLarge
	default:
		return kerr.NotCoordinator
	}
}

// WhenCommitted calls done once all that has been written so far is committed: before it returns, if that is so
// already. Otherwise the error is kerr.NotCoordinator, or kerr.CoordinatorNotAvailable after the timeout.
// Calls that succeed are answered in order.
func (s *Shard) WhenCommitted(done func(*kerr.Error)) {
	if s.ended {
		done(kerr.NotCoordinator)
		return
	}
	s.partition.AwaitCommit(s.config.CommitTimeout, func(err error) {
		switch replica.ErrorCode(err) {
		case 0:
			done(nil)
		case kerr.NotLeaderForPartition.Code:
			done(kerr.NotCoordinator)
		default:
			done(kerr.CoordinatorNotAvailable)
		}
	})
}

// AnswerWhenCommitted holds back an outcome until the state that it rests on is committed, or gives the reason why
// that failed. A refusal waits too: PRODUCER_FENCED is fatal to a client, and must not rest on an epoch that is then lost.
func (s *Shard) AnswerWhenCommitted(outcome *kerr.Error, answer func(*kerr.Error)) {
	s.WhenCommitted(func(err *kerr.Error) { answer(cmp.Or(err, outcome)) })
}

// load replays the log to its end, which is past the high watermark: this leader will commit all of it.
//
// For example, the old coordinator acknowledged a commit at offset 41, and this replica holds it but last heard of a
// mark of 40. Stopping at the mark would forget that commit.
func (s *Shard) load(machine Machine, offset int64) {
	if s.ended {
		return
	}
	l := s.partition.Log()
	if offset >= l.EndOffset() {
		s.loaded = true
		s.announce()
		machine.Start()
		return
	}
	next, err := s.replayFrom(machine, max(offset, l.StartOffset()), l.EndOffset())
	if err != nil {
		s.broken = true
		s.host.Emit(event.Warning{Text: fmt.Sprintf("cannot load %s past offset %d: %v", s.partition.Name().Name(), offset, err)})
		return
	}
	s.host.After(0, func() { s.load(machine, next) })
}

func (s *Shard) replayFrom(machine Machine, offset, end int64) (next int64, err error) {
	stretch, err := s.partition.Log().Read(offset, end, loadBytesPerTurn, true)
	if err != nil || stretch.Length == 0 {
		return end, err
	}
	data, err := stretch.Read()
	for more := true; err == nil && more; more = batch.HasNext(data) {
		var b batch.Batch
		if b, data, err = batch.Next(data); err == nil {
			next, err = b.LastOffset()+1, replay(machine, b)
		}
	}
	return next, err
}

func replay(machine Machine, b batch.Batch) error {
	if err := b.CheckCRC(); err != nil {
		return err
	}
	records, err := b.Records()
	for i := 0; err == nil && i < len(records); i++ {
		err = machine.Replay(b, records[i])
	}
	return err
}
