package coordinator

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/replica"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/batch"
)

// Transaction is a producer's transaction in a shard. It must be taken before the transaction's coordinator is
// asked about it, so that a marker which comes in between can void the answer.
type Transaction struct {
	ProducerID int64

	shard *Shard
	epoch int16
	guard *replica.Guard
}

// Transaction is the one that the producer has open here, or is about to open.
func (s *Shard) Transaction(producerID int64, epoch int16) Transaction {
	return Transaction{ProducerID: producerID, shard: s, epoch: epoch, guard: s.partition.Guard(producerID, epoch)}
}

// IsOpen reports whether the shard had records of the transaction already, so that nobody need be asked.
func (t Transaction) IsOpen() bool { return t.guard == nil }

// CheckEpoch refuses an epoch older than one that the shard has seen.
func (t Transaction) CheckEpoch() *kerr.Error {
	return writeError(t.shard.partition.CheckProducerEpoch(t.ProducerID, t.epoch))
}

// Write is Shard.Write inside the transaction. It may also fail with kerr.InvalidProducerEpoch or
// kerr.InvalidTxnState.
func (t Transaction) Write(records ...Record) *kerr.Error {
	if err := t.shard.partition.CheckGuard(t.guard, t.ProducerID, t.epoch); err != nil {
		return writeError(err)
	}
	return t.shard.write(batch.Options{ProducerID: t.ProducerID, ProducerEpoch: t.epoch, BaseSequence: -1, Transactional: true}, records)
}

// markerAppended leaves the marker to a shard that is loading, which will come to it in the log.
func (r *Runtime[M]) markerAppended(p *replica.Partition, marker batch.Batch) {
	shard, ok := r.shards[p.Name().Partition]
	if !ok || !shard.loaded {
		return
	}
	if err := replay(shard.machine, marker); err != nil {
		r.host.Emit(event.Warning{Text: fmt.Sprintf("cannot end a transaction in %s: %v", p.Name().Name(), err)})
	}
}
