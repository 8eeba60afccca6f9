package replica

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/log"
	"github.com/brokerlab/brokerlab/net/batch"
)

// OnLeadership calls changed whenever this broker begins a leader epoch of one of the topic's partitions, or
// ceases to lead one. It must be called before Apply.
func (m *Manager) OnLeadership(topic string, changed func(*Partition)) {
	m.coordinators[topic] = changed
}

func (p *Partition) noteLeadershipChange() {
	if m := p.manager; m.coordinators[p.name.Topic] != nil {
		m.leadershipChanges = append(m.leadershipChanges, p)
	}
}

// PartitionCount is 0 for a topic that this broker does not know of.
func (m *Manager) PartitionCount(topic string) int {
	if known := m.cluster.Image().Topic(topic); known != nil {
		return len(known.Partitions)
	}
	return 0
}

// AppendOwn appends a batch that a coordinator made under the given leader epoch. It runs no callback, and leaves
// waking the followers to a later turn. As in Kafka, it appends below min.insync.replicas too, and nothing commits.
func (p *Partition) AppendOwn(b batch.Batch, epoch int32) error {
	if err := p.CheckLeader(epoch); err != nil {
		return err
	}
	if len(b) > p.config.maxBatchBytes {
		return kerr.MessageTooLarge
	}
	_, err := p.store(b, nil)
	p.manager.runDeferredSoon.SetIfSooner(0)
	return err
}

// AwaitCommit calls done, perhaps before it returns, once the high watermark has reached what is now the log's end.
// Calls that succeed are answered in order.
func (p *Partition) AwaitCommit(timeout time.Duration, done func(error)) {
	m := p.manager
	switch {
	case p.leading == nil:
		done(kerr.NotLeaderForPartition)
	case p.log.HighWatermark() == p.log.EndOffset() && len(m.finished) == 0:
		done(nil)
	default:
		pending := &delayedProduce{manager: m, acks: acksCommitted, writes: []Write{{Appended: log.Appended{Last: p.log.EndOffset() - 1}}}}
		pending.done = func() { done(pending.writes[0].Err) }
		pending.timer = m.host.After(timeout, pending.expire)
		p.await(&pending.writes[0], pending)
		if p.resolveWrites(); pending.remaining == 0 {
			m.runDeferredSoon.SetIfSooner(0)
		}
	}
}
