// Package coordinator runs state machines whose state lives in a replicated internal topic. Each partition of the topic
// is a shard, which the partition's leader loads from the log and then serves.
//
// Groups and transactions both work so. A key, such as a group's id, hashes to one partition, and that partition's
// leader is the key's coordinator. So a coordinator needs no election of its own: when its broker dies, the next leader
// replays the log into a new [Machine], and clients find it with FindCoordinator. While it loads they are told
// COORDINATOR_LOAD_IN_PROGRESS. What was never written, such as a rebalance in progress, is lost.
package coordinator

import (
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/replica"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/placement"
	"github.com/brokerlab/brokerlab/net/batch"
)

// Machine is the state of one shard, for as long as one leadership lasts.
type Machine interface {
	// Replay takes in a stored record while the shard loads. The header is that of its batch. Neither may be kept.
	// An error leaves the shard unavailable on this broker. After Start it takes in each transaction marker that is
	// appended.
	Replay(header batch.Batch, record batch.Record) error
	// Start comes once the whole log has been replayed. The machine may write and set timers from then on.
	Start()
	// Stop comes after Start, when the leadership ends. The machine must stop its timers and answer the requests
	// that it holds. What it writes from then on is dropped.
	Stop()
}

// Config says which topic holds a coordinator's state.
type Config struct {
	Broker int32
	Topic  string
	// CommitTimeout is how long WhenCommitted waits.
	CommitTimeout time.Duration
}

// Runtime holds the shards of one topic that a broker leads.
type Runtime[M Machine] struct {
	host       host.Host
	config     Config
	replicas   *replica.Manager
	newMachine func(*Shard) M
	shards     map[int32]placed[M]
}

type placed[M Machine] struct {
	*Shard
	machine M
}

// Start gives each partition of the topic a new machine whenever this broker comes to lead it.
func Start[M Machine](h host.Host, config Config, replicas *replica.Manager, newMachine func(*Shard) M) *Runtime[M] {
	r := &Runtime[M]{host: h, config: config, replicas: replicas, newMachine: newMachine, shards: map[int32]placed[M]{}}
	replicas.OnLeadership(config.Topic, r.leadershipChanged)
	replicas.OnMarker(config.Topic, r.markerAppended)
	return r
}

func (r *Runtime[M]) leadershipChanged(p *replica.Partition) {
	index := p.Name().Partition
	if old, ok := r.shards[index]; ok {
		delete(r.shards, index)
		old.ended = true
		if old.loaded {
			old.machine.Stop()
		}
	}
	if !p.IsLeader() {
		return
	}
	_, epoch := p.Leader()
	shard := &Shard{host: r.host, config: r.config, replicas: r.replicas, partition: p, epoch: epoch}
	machine := r.newMachine(shard)
	r.shards[index] = placed[M]{shard, machine}
	r.host.After(0, func() { shard.load(machine, p.Log().StartOffset()) })
}

// For returns the machine that holds a key, such as a group's id, or why this broker cannot serve it.
func (r *Runtime[M]) For(key string) (M, *kerr.Error) {
	partitions := r.replicas.PartitionCount(r.config.Topic)
	if partitions == 0 {
		var none M
		return none, kerr.NotCoordinator
	}
	return r.At(placement.PartitionFor(key, partitions))
}

// At returns the machine of one partition, or why this broker cannot serve it.
func (r *Runtime[M]) At(index int32) (M, *kerr.Error) {
	var none M
	switch shard, ok := r.shards[index]; {
	case !ok || shard.broken:
		return none, kerr.NotCoordinator
	case !shard.loaded:
		return none, kerr.CoordinatorLoadInProgress
	default:
		return shard.machine, nil
	}
}

// Machines lists the machines that serve, by partition, and reports whether any other is still loading.
func (r *Runtime[M]) Machines() (machines []M, loading bool) {
	for _, index := range slices.Sorted(maps.Keys(r.shards)) {
		if shard := r.shards[index]; shard.loaded {
			machines = append(machines, shard.machine)
		} else if !shard.broken {
			loading = true
		}
	}
	return machines, loading
}

func (s *Shard) announce() {
	s.host.Emit(event.CoordinatorLoaded{TopicPartition: s.partition.Name(), Broker: s.config.Broker, Epoch: s.epoch, EndOffset: s.End()})
}
