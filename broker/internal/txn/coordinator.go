package txn

import (
	"math"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/configs"
	"github.com/brokerlab/brokerlab/broker/internal/coordinator"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/replica"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
)

// Topic holds the state of all transactional ids.
const Topic = metadata.TransactionsTopic

// maxIDBytes is the longest transactional id that a record's key can hold.
const maxIDBytes = math.MaxInt16

// Cluster is what a coordinator needs of its broker's membership.
type Cluster interface {
	Image() *metadata.Image
	NextProducerID(done func(int64, error))
}

// Coordinator serves the transactional ids whose partitions of Topic this broker leads.
type Coordinator struct {
	host     host.Host
	settings *configs.View
	cluster  Cluster
	shards   *coordinator.Runtime[*shard]
	markers  *markerSender
	// spareIDs are producer ids that have been fetched and not yet given out.
	spareIDs []int64
}

// Start must be called before replicas is given any metadata.
func Start(h host.Host, broker configs.Broker, replicas *replica.Manager, cluster Cluster) *Coordinator {
	c := &Coordinator{
		host: h, settings: broker.Settings, cluster: cluster, markers: newMarkerSender(h, broker, cluster),
	}
	c.shards = coordinator.Start(h, coordinator.Config{
		Broker: broker.ID, Topic: Topic, CommitTimeout: broker.Settings.Millis("request.timeout.ms"),
	}, replicas, c.newShard)
	return c
}

// version is the level of the feature, which UpdateFeatures may change at any time.
func (c *Coordinator) version() int16 { return int16(c.settings.Int("transaction.version")) }

func (c *Coordinator) shardFor(id string) (*shard, *kerr.Error) {
	if id == "" || len(id) > maxIDBytes {
		return nil, kerr.InvalidRequest
	}
	return c.shards.For(id)
}

// takeProducerID returns an unused producer id if one is at hand. Otherwise the caller must give up its attempt: an
// id is fetched, and retry starts again from the state as it is by then, or fail is told why not.
func (c *Coordinator) takeProducerID(retry func(), fail func(*kerr.Error)) (id int64, ok bool) {
	if len(c.spareIDs) > 0 {
		id, c.spareIDs = c.spareIDs[0], c.spareIDs[1:]
		return id, true
	}
	c.cluster.NextProducerID(func(id int64, err error) {
		if err != nil {
			fail(kerr.CoordinatorLoadInProgress)
			return
		}
		c.spareIDs = append(c.spareIDs, id)
		retry()
	})
	return noProducerID, false
}

func (c *Coordinator) nowMs() int64 { return c.host.Wall().UnixMilli() }

// codeFor is wire.Code for a client that may be older than PRODUCER_FENCED.
func codeFor(err *kerr.Error, knowsFenced bool) int16 {
	if err == kerr.ProducerFenced && !knowsFenced {
		return kerr.InvalidProducerEpoch.Code
	}
	return wire.Code(err)
}
