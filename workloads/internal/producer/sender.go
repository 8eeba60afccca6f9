package producer

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// sendReady sends to each leader that has a batch due, until none has or none can take more.
func (p *Producer) sendReady() {
	for _, part := range p.active {
		for len(part.queue) > 0 && p.isDue(part) {
			ready := part.Leader.Ready()
			p.noteReadiness(part.Leader, ready)
			if !ready {
				break
			}
			p.produce(part.Leader, p.drain(part.Leader))
		}
	}
}

// isDue reports whether a partition's first batch is reason enough to send a request.
func (p *Producer) isDue(part *partition) bool {
	if part.Leader == nil {
		p.client.RequestMetadata()
		return false
	}
	b := part.queue[0]
	outOfMemory := p.blocked != nil && p.blocked.forMemory
	return p.maySend(part) &&
		(p.isFull(b) || outOfMemory || p.isFlushing() || p.client.Reached(b.created+p.config.linger))
}

func (p *Producer) isFlushing() bool { return p.flushed != nil || p.txn != nil && p.txn.ending != nil }

// maySend reports whether a partition's first batch can go into a request. A retry waits out its backoff, unless
// there is a new leader (KIP-951).
func (p *Producer) maySend(part *partition) bool {
	b := part.queue[0]
	if p.config.MaxInFlight == 1 && part.requests > 0 || p.txn != nil && !p.txn.mayWrite(part) {
		return false
	}
	if b.retries > 0 && part.Epoch <= b.leaderEpoch && !p.client.Reached(b.retryAt) {
		return false
	}
	return !p.config.idempotent || part.allows(b, p.identity.current)
}

// drain takes the first batch of each partition that a node leads, lingering or not, up to max.request.size.
func (p *Producer) drain(n *client.Node) (batches []*pending) {
	bytes := 0
	for i := range p.active {
		at := (p.drainTurn + i) % len(p.active)
		part := p.active[at]
		if part.Leader != n || len(part.queue) == 0 || !p.maySend(part) {
			continue
		}
		b := part.queue[0]
		if len(batches) > 0 && bytes+p.expectedBytes(b) > p.config.maxRequestBytes {
			p.drainTurn = at
			break
		}
		if p.config.idempotent && !b.sequenced {
			part.assign(b, p.identity.current)
		}
		part.queue = slices.Delete(part.queue, 0, 1)
		part.inFlight = append(part.inFlight, b)
		part.requests++
		b.sends++
		b.node, b.leaderEpoch = n.ID, part.Epoch
		bytes += len(p.encode(b))
		batches = append(batches, b)
	}
	return batches
}

func (p *Producer) produce(n *client.Node, batches []*pending) {
	req := &kmsg.ProduceRequest{Acks: p.config.acks, TimeoutMillis: int32(p.config.RequestTimeout.Milliseconds())}
	if p.txn != nil {
		req.TransactionID, p.txn.started = &p.config.TransactionalID, true
	}
	byTopic := func(a, b *pending) int { return a.partition.topic.rank - b.partition.topic.rank }
	ordered := batches
	if !slices.IsSortedFunc(batches, byTopic) {
		ordered = slices.SortedStableFunc(slices.Values(batches), byTopic)
	}
	for i, b := range ordered {
		if i == 0 || ordered[i-1].partition.topic != b.partition.topic {
			req.Topics = append(req.Topics, kmsg.ProduceRequestTopic{Topic: b.partition.topic.Name})
		}
		topic := &req.Topics[len(req.Topics)-1]
		topic.Partitions = append(topic.Partitions, kmsg.ProduceRequestTopicPartition{Partition: b.partition.Index, Records: b.encoded})
	}
	if p.config.acks == 0 {
		p.settleAll(batches, n.Send(req))
		if p.blocked != nil {
			p.client.Step()
		}
		return
	}
	client.Ask(n, req, func(resp *kmsg.ProduceResponse, err error) {
		if err != nil {
			p.settleAll(batches, err)
			return
		}
		for _, broker := range resp.Brokers {
			p.client.LearnBroker(broker.NodeID, broker.Host, broker.Port)
		}
		var at client.Cursor
		for _, b := range batches {
			p.settleFrom(resp, &at, b)
		}
	})
}

func (p *Producer) settleAll(batches []*pending, err error) {
	for _, b := range batches {
		p.settle(b, answer{offset: -1, logStart: -1, err: err})
	}
}

func (p *Producer) settleFrom(resp *kmsg.ProduceResponse, at *client.Cursor, b *pending) {
	type result = kmsg.ProduceResponseTopicPartition
	meta := b.partition.Partition
	r := client.Seek(at, meta.Name(), resp.Topics,
		func(t *kmsg.ProduceResponseTopic) (string, []result) { return t.Topic, t.Partitions }, func(r *result) int32 { return r.Partition })
	if r == nil {
		p.settle(b, answer{offset: -1, logStart: -1, err: kerr.UnknownServerError})
		return
	}
	err := kerr.ErrorForCode(r.ErrorCode)
	if err != nil && client.IsAny(err, kerr.NotLeaderForPartition, kerr.FencedLeaderEpoch) {
		p.client.LearnLeader(meta, r.CurrentLeader.LeaderID, r.CurrentLeader.LeaderEpoch)
	}
	p.settle(b, answer{r.BaseOffset, r.LogStartOffset, err})
}
