package offsets

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// Transaction is an open transaction. Number names it in the history.
type Transaction struct {
	ID            string
	ProducerID    int64
	ProducerEpoch int16
	Number        int64
}

// CommitIn sends offsets to a coordinator that is Ready, to take effect if a transaction commits. Done gets the
// first error.
func (s Store) CommitIn(n *client.Node, txn Transaction, who Identity, offsets []Offset, done func(error)) {
	req := &kmsg.TxnOffsetCommitRequest{
		TransactionalID: txn.ID, ProducerID: txn.ProducerID, ProducerEpoch: txn.ProducerEpoch,
		Group: s.Coordinator.Group, MemberID: who.Member, Generation: who.Generation, InstanceID: who.Instance,
	}
	for i, o := range offsets {
		if i == 0 || offsets[i-1].Topic != o.Topic {
			req.Topics = append(req.Topics, kmsg.TxnOffsetCommitRequestTopic{Topic: o.Topic})
		}
		topic := &req.Topics[len(req.Topics)-1]
		topic.Partitions = append(topic.Partitions, kmsg.TxnOffsetCommitRequestTopicPartition{
			Partition: o.Partition, Offset: o.Next, LeaderEpoch: o.LeaderEpoch, Metadata: new(string),
		})
	}
	op := s.Begin(who, history.Entry{Op: history.OpCommit, Offsets: describe(offsets), Transaction: txn.Number})
	client.Ask(n, req, func(resp *kmsg.TxnOffsetCommitResponse, err error) {
		if err == nil {
			for _, topic := range resp.Topics {
				for _, p := range topic.Partitions {
					err = cmp.Or(err, kerr.ErrorForCode(p.ErrorCode))
				}
			}
		}
		op.End(err)
		s.Coordinator.Note(err)
		done(err)
	})
}
