package replica

import (
	"cmp"
	"slices"

	"github.com/brokerlab/brokerlab/internal/rare"
)

// preferredReplica is the follower to which a leader sends a consumer in a rack, or nil if it serves the consumer itself.
// It follows Kafka's RackAwareReplicaSelector (KIP-392): the leader if it is in that rack, and otherwise the in-sync
// follower there that has got furthest, provided that it holds the offset.
//
// A follower learns the high watermark with its next fetch. So on a quiet partition, its consumers get a record up to
// replica.fetch.wait.max.ms later than the leader's would.
func (p *Partition) preferredReplica(rack string, offset int64) *int32 {
	if rack == "" || p.leading == nil {
		return nil
	}
	image := p.manager.cluster.Image()
	isNear := func(id int32) bool {
		broker := image.Broker(id)
		return broker != nil && !broker.Fenced && broker.Rack == rack
	}
	if isNear(p.manager.broker.ID) {
		return nil
	}
	near := slices.DeleteFunc(slices.Clone(p.leading.followers), func(f *follower) bool {
		return !isNear(f.id) || !slices.Contains(p.leading.isr, f.id) || offset < f.start || offset > f.end
	})
	if len(near) == 0 {
		return nil
	}
	p.manager.host.Emit(rare.ConsumerSentToFollower)
	return new(slices.MaxFunc(near, func(a, b *follower) int {
		return cmp.Or(cmp.Compare(a.end, b.end), cmp.Compare(a.caughtUpAt, b.caughtUpAt), cmp.Compare(a.id, b.id))
	}).id)
}
