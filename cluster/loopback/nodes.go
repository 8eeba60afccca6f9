package loopback

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// Nodes lists the brokers and controllers by id.
func (c *Cluster) Nodes() (nodes []cluster.ServerStatus) {
	c.look(func() { nodes = c.inner.Servers() })
	return nodes
}

// Informant returns a broker whose metadata is likely to be current.
func (c *Cluster) Informant() (id int32, ok bool) {
	c.look(func() {
		if ids := c.inner.Informants(); len(ids) > 0 {
			id, ok = ids[0], true
		}
	})
	return id, ok
}

// look calls fn in a turn of the director, unless closing has begun.
func (c *Cluster) look(fn func()) {
	c.turn(func() {
		if c.ctx.Err() == nil {
			fn()
		}
	})
}

// CreateTopic returns once the topic's leaders serve, and every broker that clients are told of knows them. A refusal
// wraps its *kerr.Error.
func (c *Cluster) CreateTopic(ctx context.Context, topic admin.Topic) error {
	return c.administer(ctx, func(a *admin.Client) error {
		if err := a.CreateTopics(topic); err != nil {
			return err
		}
		return c.inner.AwaitLeaders(a, c.inner.View().PartitionsOf(topic.Name))
	})
}

// Read is admin.Client.Read. No fault on links stops it.
func (c *Cluster) Read(ctx context.Context, topic string, committedOnly bool) (records []*kgo.Record, err error) {
	err = c.administer(ctx, func(a *admin.Client) (err error) {
		records, err = a.Read(topic, committedOnly)
		return err
	})
	return records, err
}
