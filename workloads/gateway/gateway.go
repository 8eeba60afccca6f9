// Package gateway serves a log for each key, and committed offsets, from one topic through the lab's client.
// Partition 0 holds the commits, and keys share the others, so a new key costs the cluster nothing.
//
// Every function and method but ParseConfig must be called in a turn of the gateway's host. Every done runs exactly
// once, within Patience, and possibly at once.
package gateway

import (
	"encoding/json"
	"errors"
	"hash/crc32"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads/internal/producer"
)

// Patience is the longest that a caller waits.
const Patience = 2 * time.Second

// ErrUnavailable marks a request that has had no effect and never will. Any other error leaves that open.
var ErrUnavailable = errors.New("unavailable")

const (
	topic            = "maelstrom"
	commitsPartition = 0
)

// Message is a value in a key's log. Its offset is that of its record in the partition, so a key's have gaps.
type Message struct {
	Offset int64
	Value  []byte
}

// Gateway is one node's way into the cluster.
type Gateway struct {
	host host.Host
	tail *tail
	// writer is nil until the topic exists.
	writer *writer
}

// Start connects to a cluster that creates topics on demand, with at least two partitions. The first bootstrap
// address must be of a broker that is never out of reach. It calls ready once a first write has been read back.
func Start(h host.Host, config Config, bootstrap []string, ready func()) *Gateway {
	config.producer.Bootstrap, config.consumer.Bootstrap = bootstrap, bootstrap
	// Any other broker may be beyond a cut, and finding that out takes a request timeout for each.
	config.producer.LocalMetadata, config.consumer.LocalMetadata = true, true
	g := &Gateway{host: h}
	g.tail = startTail(h, config.consumer, func(partitions int32) {
		g.writer = newWriter(h, config.producer, partitions)
		g.warmUp(ready)
	})
	return g
}

func (g *Gateway) warmUp(ready func()) {
	g.Committed(nil, func(_ map[string]int64, err error) {
		if err != nil {
			g.host.After(stallAfter/10, func() { g.warmUp(ready) })
			return
		}
		ready()
	})
}

// Send appends a value to a key's log.
func (g *Gateway) Send(key string, value []byte, done func(offset int64, err error)) {
	partition := int32(commitsPartition + 1)
	if g.writer != nil {
		partition += int32(crc32.ChecksumIEEE([]byte(key)) % uint32(len(g.writer.lanes)-1))
	}
	g.write(producer.Record{Partition: partition, Key: []byte(key), Value: value}, done)
}

// Read gives a key's messages from an offset on, as far as this gateway has fetched. They are good for this turn.
func (g *Gateway) Read(key string, from int64) []Message { return g.tail.read(key, from) }

// Commit raises the committed offsets of some keys. An offset below the committed one changes nothing.
func (g *Gateway) Commit(offsets map[string]int64, done func(error)) {
	value, _ := json.Marshal(offsets) // Strings and integers always encode.
	g.write(producer.Record{Partition: commitsPartition, Value: value}, func(_ int64, err error) { done(err) })
}

// Committed gives the committed offsets of those keys that have one. It reads up to an empty commit of its own, and
// so sees every commit that any gateway has acknowledged.
func (g *Gateway) Committed(keys []string, done func(map[string]int64, error)) {
	deadline := g.host.Now() + Patience
	g.write(producer.Record{Partition: commitsPartition, Value: []byte("{}")}, func(offset int64, err error) {
		if err != nil {
			done(nil, err)
			return
		}
		g.tail.committedAt(offset, keys, deadline-g.host.Now(), done)
	})
}

func (g *Gateway) write(record producer.Record, done func(int64, error)) {
	if g.writer == nil {
		done(-1, unavailable("the cluster has yet to form"))
		return
	}
	record.Topic = topic
	g.writer.write(record, done)
}
