package producer

import (
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// answer is how one attempt at a batch ended.
type answer struct {
	offset, logStart int64
	err              error
}

// precedesAppend reports whether a broker gives an error only before it appends. NOT_LEADER_OR_FOLLOWER and
// UNKNOWN_TOPIC_OR_PARTITION are not among them: a write that waits for its replicas can end in either.
func precedesAppend(err error) bool {
	return client.IsAny(err, kerr.NotEnoughReplicas, kerr.MessageTooLarge, kerr.RecordListTooLarge,
		kerr.CorruptMessage, kerr.InvalidRecord, kerr.InvalidTimestamp, kerr.InvalidRequiredAcks,
		kerr.InvalidTopicException, kerr.TopicAuthorizationFailed, kerr.ClusterAuthorizationFailed,
		kerr.OutOfOrderSequenceNumber, kerr.InvalidProducerEpoch, kerr.UnknownProducerID,
		kerr.UnsupportedCompressionType, kerr.UnsupportedForMessageFormat, kerr.UnsupportedVersion,
		kerr.InvalidTxnState, kerr.TransactionAbortable, kerr.ConcurrentTransactions, kerr.InvalidProducerIDMapping)
}

// settle acts on the answer to a batch: it succeeds, is split, is sent again, or fails.
func (p *Producer) settle(b *pending, a answer) {
	part := b.partition
	part.requests--
	if a.err != nil && client.MeansStaleMetadata(a.err) {
		p.client.RequestMetadata()
	}
	if b.done {
		// It expired in flight. A late success still closes the gap that it left in the sequence.
		if a.err == nil {
			part.acknowledge(b)
		}
		return
	}
	part.inFlight = without(part.inFlight, b)
	if a.err == nil || errors.Is(a.err, kerr.DuplicateSequenceNumber) {
		part.acknowledge(b)
		p.finish(b, a.offset, nil)
		return
	}
	b.lastErr, b.maybeAppended = a.err, b.maybeAppended || !precedesAppend(a.err)
	switch {
	case errors.Is(a.err, kerr.MessageTooLarge) && len(b.tags) > 1:
		p.split(b)
	case b.retries < p.config.retries && p.mayRetry(b, a):
		b.retryAt = p.host.Now() + p.config.Retry.After(b.retries, p.host.Rand())
		b.retries++
		part.requeue(b)
	default:
		p.noteFailure(b, a.err)
		p.finish(b, -1, a.err)
	}
}

func (p *Producer) mayRetry(b *pending, a answer) bool {
	if p.txn != nil {
		return mayRetryInTransaction(b, a.err)
	}
	if p.config.idempotent && client.IsAny(a.err, kerr.UnknownProducerID, kerr.OutOfOrderSequenceNumber) {
		if b.partition.needsNewEpoch(b, a) {
			p.bumpEpochFor(b.partition)
		}
		return true
	}
	return client.IsRetriable(a.err)
}

// requeue puts a batch back at the front, but behind any with an earlier sequence. Without sequences, batches that
// fail together come back in reverse, as they do in Java.
func (part *partition) requeue(b *pending) {
	at := 0
	for b.sequenced && at < len(part.queue) && part.queue[at].sequenced && part.isBefore(part.queue[at], b) {
		at++
	}
	part.queue = slices.Insert(part.queue, at, b)
}

// split replaces a batch that was too large with its two halves. That does not count as a retry.
func (p *Producer) split(b *pending) {
	records, err := p.encode(b).Records()
	if err != nil {
		panic("a batch that this producer built does not decode: " + err.Error())
	}
	part := b.partition
	part.topic.compressionRatio = max(1, part.topic.compressionRatio)
	var halves [2]*pending
	for i := range halves {
		halves[i] = &pending{
			partition: part, closed: true, created: b.created, sends: b.sends, node: b.node, leaderEpoch: b.leaderEpoch,
			maybeAppended: b.maybeAppended, producer: b.producer, sequence: b.sequence, sequenced: b.sequenced,
		}
	}
	for i, r := range records {
		halves[2*i/len(records)].add(&Record{Key: r.Key, Value: r.Value, Headers: r.Headers, Tag: b.tags[i]}, r.Timestamp)
	}
	halves[1].memoryBytes = b.memoryBytes
	if b.sequenced {
		halves[1].sequence = halves[0].nextSequence()
		at := slices.Index(part.unacked, b)
		part.unacked = slices.Replace(part.unacked, at, at+1, halves[:]...)
	}
	part.requeue(halves[1])
	part.requeue(halves[0])
}

func without(batches []*pending, b *pending) []*pending {
	if i := slices.Index(batches, b); i >= 0 {
		return slices.Delete(batches, i, i+1)
	}
	return batches
}
