package producer

import (
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
	"github.com/brokerlab/brokerlab/workloads/internal/offsets"
)

// firstAddBackoff is the short wait of a transaction that found the markers of the one before still on their way.
const firstAddBackoff = 20 * time.Millisecond

// claim returns a coordinator that is Ready, for a request that the caller must send and pass to heed, or nil.
func (t *transactor) claim(co *client.Coordinator) *client.Node {
	n := co.Ready()
	t.asking = n != nil
	return n
}

// heed reports whether a request succeeded. If not it will be sent again, or has doomed the transaction or the producer.
func (p *Producer) heed(co *client.Coordinator, err error) bool {
	t := p.txn
	t.asking = false
	switch {
	case err == nil:
	case mayPass(err):
		t.askAt = p.host.Now() + p.config.Retry.Initial
		co.Note(err)
	case t.ended || t.doomed && t.ending != nil:
		p.fatal = err
	case client.IsAny(err, kerr.UnknownMemberID, kerr.IllegalGeneration, kerr.FencedInstanceID,
		kerr.StaleMemberEpoch, kerr.GroupIDNotFound):
		t.doomed = true
	case client.IsAny(err, kerr.TransactionAbortable, kerr.UnknownProducerID, kerr.OperationNotAttempted):
		t.noteLostBatch()
	default:
		p.fatal = err
	}
	return err == nil
}

// askForEpoch gets the producer's first id and epoch, or a later epoch (KIP-360).
func (p *Producer) askForEpoch() {
	t, id := p.txn, p.identity.current
	n := t.claim(t.coordinator)
	if n == nil {
		return
	}
	req := kmsg.NewPtrInitProducerIDRequest()
	req.TransactionalID, req.TransactionTimeoutMillis = &p.config.TransactionalID, p.config.transactionTimeoutMs
	req.ProducerID, req.ProducerEpoch = id.id, id.epoch
	client.Ask(n, req, func(resp *kmsg.InitProducerIDResponse, err error) {
		if err == nil {
			err = kerr.ErrorForCode(resp.ErrorCode)
		}
		if p.heed(t.coordinator, err) {
			p.adoptEpoch(producerID{resp.ProducerID, resp.ProducerEpoch})
			t.bumpsEpoch = p.client.ChooseTransactionProtocol()
		}
	})
}

func (p *Producer) addPartitions(parts []*partition) {
	t, id := p.txn, p.identity.current
	n := t.claim(t.coordinator)
	if n == nil {
		return
	}
	req := &kmsg.AddPartitionsToTxnRequest{TransactionalID: p.config.TransactionalID, ProducerID: id.id, ProducerEpoch: id.epoch}
	for _, topic := range p.topics {
		var indexes []int32
		for _, part := range parts {
			if part.topic == topic {
				indexes = append(indexes, part.Index)
			}
		}
		if indexes != nil {
			req.Topics = append(req.Topics, kmsg.AddPartitionsToTxnRequestTopic{Topic: topic.Name, Partitions: indexes})
		}
	}
	client.Ask(n, req, func(resp *kmsg.AddPartitionsToTxnResponse, err error) {
		if err == nil {
			err = causeOfRefusal(resp)
		}
		if p.heed(t.coordinator, err) {
			t.added, t.started = append(t.added, parts...), true
		} else if errors.Is(err, kerr.ConcurrentTransactions) && len(t.added) == 0 {
			t.askAt = min(t.askAt, p.host.Now()+firstAddBackoff)
		}
	})
}

// causeOfRefusal looks past the partitions that were left out only because of another.
func causeOfRefusal(resp *kmsg.AddPartitionsToTxnResponse) (err error) {
	for _, topic := range resp.Topics {
		for _, part := range topic.Partitions {
			if part.ErrorCode != 0 && (err == nil || errors.Is(err, kerr.OperationNotAttempted)) {
				err = kerr.ErrorForCode(part.ErrorCode)
			}
		}
	}
	return err
}

func (p *Producer) addGroup() {
	t, id := p.txn, p.identity.current
	n := t.claim(t.coordinator)
	if n == nil {
		return
	}
	req := &kmsg.AddOffsetsToTxnRequest{
		TransactionalID: p.config.TransactionalID, ProducerID: id.id, ProducerEpoch: id.epoch, Group: t.ending.Group,
	}
	client.Ask(n, req, func(resp *kmsg.AddOffsetsToTxnResponse, err error) {
		if err == nil {
			err = kerr.ErrorForCode(resp.ErrorCode)
		}
		if p.heed(t.coordinator, err) {
			t.groupAdded, t.started = true, true
		}
	})
}

func (p *Producer) commitOffsets() {
	t, id, e := p.txn, p.identity.current, p.txn.ending
	n := t.claim(t.group)
	if n == nil {
		return
	}
	t.started = true
	txn := offsets.Transaction{ID: p.config.TransactionalID, ProducerID: id.id, ProducerEpoch: id.epoch, Number: e.Number}
	offsets.Store{Coordinator: t.group, Log: t.log}.CommitIn(n, txn, e.Member, e.Offsets, func(err error) {
		if p.heed(t.group, err) {
			e.Offsets = nil
		}
	})
}

func (p *Producer) endTransaction() {
	t, id := p.txn, p.identity.current
	n := t.claim(t.coordinator)
	if n == nil {
		return
	}
	req := &kmsg.EndTxnRequest{
		TransactionalID: p.config.TransactionalID, ProducerID: id.id, ProducerEpoch: id.epoch, Commit: t.commits(),
	}
	op := t.log.Begin(history.Entry{
		Op: history.OpEnd, Transaction: t.ending.Number, Abort: !req.Commit, BumpsEpoch: t.bumpsEpoch,
		Producer: &history.Producer{ID: id.id, Epoch: id.epoch},
	})
	op.Producer = nil
	op.Node = history.NodeOf(t.coordinator.Broker)
	client.Ask(n, req, func(resp *kmsg.EndTxnResponse, err error) {
		if err == nil {
			err = kerr.ErrorForCode(resp.ErrorCode)
		}
		op.End(err)
		if t.ended = p.heed(t.coordinator, err); t.ended && t.bumpsEpoch && resp.ProducerID >= 0 {
			p.adoptEpoch(producerID{resp.ProducerID, resp.ProducerEpoch})
		}
	})
}
