package group

import (
	"math"

	"github.com/brokerlab/brokerlab/broker/internal/authorizer"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/configs"
	"github.com/brokerlab/brokerlab/broker/internal/coordinator"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/replica"
	"github.com/brokerlab/brokerlab/broker/internal/txn/verification"
	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
)

// Topic holds the state of all groups.
const Topic = metadata.OffsetsTopic

// maxStoredStringBytes is the longest string that the records can hold.
const maxStoredStringBytes = math.MaxInt16

// Coordinator serves the groups whose partitions of the offsets topic this broker leads.
type Coordinator struct {
	host     host.Host
	settings *configs.View
	bugs     bugs.Set
	policy   *authorizer.Policy
	verifier *verification.Verifier
	image    func() *metadata.Image
	shards   *coordinator.Runtime[*shard]
}

// Start must be called before replicas is given any metadata.
func Start(h host.Host, broker configs.Broker, replicas *replica.Manager, image func() *metadata.Image) *Coordinator {
	c := &Coordinator{host: h, settings: broker.Settings, image: image, bugs: broker.Bugs, policy: broker.Policy, verifier: replicas.Verifier()}
	c.shards = coordinator.Start(h, coordinator.Config{
		Broker: broker.ID, Topic: Topic, CommitTimeout: c.settings.Millis("offsets.commit.timeout.ms"),
	}, replicas, c.newShard)
	return c
}

// MetadataChanged must follow each change of the image.
func (c *Coordinator) MetadataChanged(delta metadata.Delta) {
	if !delta.All && !delta.ACLs && len(delta.Partitions) == 0 {
		return
	}
	shards, _ := c.shards.Machines()
	for _, s := range shards {
		s.topicsChanged(delta)
	}
}

// shardFor finds the shard of a group that has members, and so must have a name.
func (c *Coordinator) shardFor(groupID string) (*shard, *kerr.Error) {
	if groupID == "" || len(groupID) > maxStoredStringBytes {
		return nil, kerr.InvalidGroupID
	}
	return c.shards.For(groupID)
}

func (c *Coordinator) nowMs() int64 { return c.host.Wall().UnixMilli() }

// clientHost is the caller's address as Java prints one.
func clientHost(call *wire.Call) string { return "/" + call.Caller.Host }

// authorizedOperations is the bits of READ, DELETE, DESCRIBE, DESCRIBE_CONFIGS and ALTER_CONFIGS, if they were asked for.
func authorizedOperations(asked bool) int32 {
	if !asked {
		return math.MinInt32
	}
	return 1<<3 | 1<<6 | 1<<8 | 1<<10 | 1<<11
}
