package producer

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// choosePartition reports whether the choice was the sticky one. Any other is final, and is noted in the record.
func (p *Producer) choosePartition(t *topic, r *Record) (part *partition, sticky bool) {
	switch {
	case r.Partition != AnyPartition:
	case p.config.roundRobin:
		candidates := t.available()
		r.Partition = candidates[t.roundRobinTurn%len(candidates)].Index
		t.roundRobinTurn++
	case r.Key != nil && !p.config.ignoreKeys:
		r.Partition = int32(int(murmur2(r.Key)&math.MaxInt32) % len(t.partitions))
	default:
		p.unstickIfDue(t)
		return t.sticky, true
	}
	return t.partitions[r.Partition], false
}

// available is the partitions that have a leader, or all if none has.
func (t *topic) available() []*partition {
	leaderless := func(part *partition) bool { return part.Leader == nil }
	if slices.ContainsFunc(t.partitions, leaderless) {
		if led := slices.DeleteFunc(slices.Clone(t.partitions), leaderless); len(led) > 0 {
			return led
		}
	}
	return t.partitions
}

// unstickIfDue moves on after batch.size bytes, at the end of a batch, and after twice as many regardless (KIP-794).
func (p *Producer) unstickIfDue(t *topic) {
	if t.sticky != nil && t.stickyBytes < 2*p.config.batchBytes {
		if last := t.sticky.lastBatch(); t.stickyBytes < p.config.batchBytes || last != nil && !p.isFull(last) {
			return
		}
	}
	t.sticky, t.stickyBytes = p.nextSticky(t), 0
}

// nextSticky draws a partition. Once all have been used, an adaptive draw favours those with short queues.
func (p *Producer) nextSticky(t *topic) *partition {
	candidates := t.available()
	if !p.config.adaptive || slices.ContainsFunc(t.partitions, func(part *partition) bool { return !part.used }) {
		return candidates[p.host.Rand().IntN(len(candidates))]
	}
	if prompt := slices.DeleteFunc(slices.Clone(candidates), p.isStalled); len(prompt) > 0 {
		candidates = prompt
	}
	longest, queued := 0, 0
	for _, part := range candidates {
		longest, queued = max(longest, len(part.queue)), queued+len(part.queue)
	}
	draw := p.host.Rand().IntN((longest+1)*len(candidates) - queued)
	for _, part := range candidates[1:] {
		if draw -= longest + 1 - len(part.queue); draw < 0 {
			return part
		}
	}
	return candidates[0]
}

// nodeWait is a node that has had a batch ready for it, and has been unable to take it, since some time.
type nodeWait struct {
	node  *client.Node
	since time.Duration
}

func (p *Producer) waitOf(n *client.Node) int {
	return slices.IndexFunc(p.waiting, func(w nodeWait) bool { return w.node == n })
}

func (p *Producer) noteReadiness(n *client.Node, ready bool) {
	switch i := p.waitOf(n); {
	case ready && i >= 0:
		p.waiting = slices.Delete(p.waiting, i, i+1)
	case !ready && i < 0:
		p.waiting = append(p.waiting, nodeWait{n, p.host.Now()})
	}
}

// isStalled reports whether a partition's leader has kept batches waiting past partitioner.availability.timeout.ms.
func (p *Producer) isStalled(part *partition) bool {
	i, limit := p.waitOf(part.Leader), p.config.availabilityTimeout
	return limit > 0 && i >= 0 && len(part.queue) > 0 && p.host.Now()-p.waiting[i].since > limit
}

// murmur2 is the 32-bit MurmurHash2 with Kafka's seed.
func murmur2(data []byte) uint32 {
	const seed, multiplier = 0x9747b28c, 0x5bd1e995
	h := seed ^ uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		k := binary.LittleEndian.Uint32(data) * multiplier
		h = h*multiplier ^ (k^k>>24)*multiplier
	}
	if len(data) > 0 {
		var tail [4]byte
		copy(tail[:], data)
		h = (h ^ binary.LittleEndian.Uint32(tail[:])) * multiplier
	}
	h = (h ^ h>>13) * multiplier
	return h ^ h>>15
}
