package txn

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/coordinator"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/net/batch"
)

func recordKey(id string) []byte {
	return (&kmsg.TxnMetadataKey{TransactionalID: id}).AppendTo(nil)
}

// record uses the value's first version under transaction.version 0, unless the transaction needs the tagged fields.
func (t transaction) record(featureVersion int16) coordinator.Record {
	value := kmsg.NewTxnMetadataValue()
	value.Version = min(1, max(featureVersion, t.version))
	value.ProducerID, value.ProducerEpoch = t.producer.id, t.producer.epoch
	value.PreviousProducerID, value.NextProducerID = t.previousID, t.nextID
	value.ClientTransactionVersion, value.State, value.Topics = t.version, t.state, byTopic(t.partitions)
	value.TimeoutMillis, value.StartTimestamp, value.LastUpdateTimestamp = t.timeoutMs, t.startedMs, t.updatedMs
	return coordinator.Record{Key: recordKey(t.id), Value: value.AppendTo(nil)}
}

// Replay implements coordinator.Machine.
func (s *shard) Replay(_ batch.Batch, record batch.Record) error {
	var key kmsg.TxnMetadataKey
	if err := key.ReadFrom(record.Key); err != nil {
		return fmt.Errorf("a transaction's key: %w", err)
	}
	if record.Value == nil {
		delete(s.transactions, key.TransactionalID)
		return nil
	}
	value := kmsg.NewTxnMetadataValue()
	if err := value.ReadFrom(record.Value); err != nil {
		return fmt.Errorf("the state of transactional id %q: %w", key.TransactionalID, err)
	}
	var partitions []event.TopicPartition
	for _, topic := range value.Topics {
		partitions = appendPartitions(partitions, topic.Topic, topic.Partitions)
	}
	s.transactions[key.TransactionalID] = transaction{
		id: key.TransactionalID, producer: producer{value.ProducerID, value.ProducerEpoch},
		previousID: value.PreviousProducerID, nextID: value.NextProducerID, lastEpoch: noEpoch,
		version: value.ClientTransactionVersion, state: value.State, partitions: union(partitions, nil),
		timeoutMs: value.TimeoutMillis, startedMs: value.StartTimestamp, updatedMs: value.LastUpdateTimestamp,
	}
	return nil
}

func appendPartitions(to []event.TopicPartition, topic string, indexes []int32) []event.TopicPartition {
	for _, index := range indexes {
		to = append(to, event.TopicPartition{Topic: topic, Partition: index})
	}
	return to
}
