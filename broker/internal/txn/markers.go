package txn

import (
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/configs"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/rare"
	"github.com/brokerlab/brokerlab/net/wire"
)

const (
	retryBackoff = 100 * time.Millisecond
	// writeMarkersVersion carries the transaction's version, by which a leader knows a late marker (KIP-1228).
	writeMarkersVersion = 2
)

// markerSender has the leaders of a transaction's partitions, this broker among them, write its markers. It tries
// until they have, or until the transaction's shard stops. Each leader has one request in flight.
type markerSender struct {
	host    host.Host
	broker  configs.Broker
	cluster Cluster
	leaders map[string]*leaderQueue
}

type leaderQueue struct {
	client  *wire.Client
	waiting []delivery
	busy    bool
}

// pendingComplete is a decided transaction, and how many of its markers are yet to be written.
type pendingComplete struct {
	transaction
	shard     *shard
	unwritten int
}

// delivery is the markers of one transaction for one leader.
type delivery struct {
	pendingComplete *pendingComplete
	partitions      []event.TopicPartition
}

func newMarkerSender(h host.Host, broker configs.Broker, cluster Cluster) *markerSender {
	return &markerSender{host: h, broker: broker, cluster: cluster, leaders: map[string]*leaderQueue{}}
}

func (m *markerSender) send(s *shard, t transaction) {
	m.route(&pendingComplete{transaction: t, shard: s, unwritten: len(t.partitions)}, t.partitions)
}

// route queues markers for their partitions' present leaders. A partition that has been deleted needs none.
func (m *markerSender) route(e *pendingComplete, partitions []event.TopicPartition) {
	if e.shard.log.HasEnded() {
		return
	}
	var addrs []string
	var leaderless []event.TopicPartition
	led, deleted := map[string][]event.TopicPartition{}, 0
	for _, p := range partitions {
		state := m.cluster.Image().Partition(p)
		if state == nil {
			deleted++
		} else if addr, ok := m.cluster.Image().Addr(state.Leader, m.broker.InterBrokerListener); !ok {
			leaderless = append(leaderless, p)
		} else if led[addr] = append(led[addr], p); len(led[addr]) == 1 {
			addrs = append(addrs, addr)
		}
	}
	for _, addr := range addrs {
		q := m.queueFor(addr)
		q.waiting = append(q.waiting, delivery{e, led[addr]})
		m.flush(q)
	}
	m.account(e, deleted, leaderless)
}

// account counts markers that are done with, and tries others again.
func (m *markerSender) account(e *pendingComplete, written int, again []event.TopicPartition) {
	if len(again) > 0 {
		m.host.Emit(rare.MarkerSentAgain)
		m.host.After(retryBackoff, func() { m.route(e, again) })
	}
	if e.unwritten -= written; e.unwritten == 0 {
		e.shard.complete(e.transaction)
	}
}

func (m *markerSender) queueFor(addr string) *leaderQueue {
	if m.leaders[addr] == nil {
		m.leaders[addr] = &leaderQueue{client: wire.NewClient(m.host, addr, fmt.Sprintf("broker-%d-txn-marker-sender", m.broker.ID))}
	}
	return m.leaders[addr]
}

func (m *markerSender) flush(q *leaderQueue) {
	q.waiting = slices.DeleteFunc(q.waiting, func(d delivery) bool { return d.pendingComplete.shard.log.HasEnded() })
	if q.busy || len(q.waiting) == 0 {
		return
	}
	req := &kmsg.WriteTxnMarkersRequest{Version: writeMarkersVersion}
	sent := q.waiting
	q.waiting, q.busy = nil, true
	for _, d := range sent {
		req.Markers = append(req.Markers, d.marker())
	}
	wire.Ask(q.client, req, m.broker.Settings.Millis("request.timeout.ms"), func(resp *kmsg.WriteTxnMarkersResponse, err error) {
		q.busy = false
		written := map[writtenMarker]bool{}
		if err == nil {
			written = writtenIn(resp)
		} else {
			// What waited behind a leader that does not answer may have another leader by now.
			sent, q.waiting = append(sent, q.waiting...), nil
		}
		for _, d := range sent {
			again := slices.DeleteFunc(slices.Clone(d.partitions), func(p event.TopicPartition) bool {
				return written[writtenMarker{d.pendingComplete.producer.id, p}]
			})
			m.account(d.pendingComplete, len(d.partitions)-len(again), again)
		}
		m.flush(q)
	})
}

func (d delivery) marker() kmsg.WriteTxnMarkersRequestMarker {
	e := d.pendingComplete
	marker := kmsg.WriteTxnMarkersRequestMarker{
		ProducerID: e.producer.id, ProducerEpoch: e.producer.epoch, Committed: e.commits(),
		CoordinatorEpoch: e.shard.log.Epoch(), TransactionVersion: int8(e.version),
	}
	for _, topic := range byTopic(d.partitions) {
		marker.Topics = append(marker.Topics, kmsg.WriteTxnMarkersRequestMarkerTopic{Topic: topic.Topic, Partitions: topic.Partitions})
	}
	return marker
}

type writtenMarker struct {
	producerID int64
	partition  event.TopicPartition
}

// writtenIn includes the partitions where the producer has a later epoch, since its transaction there is over.
func writtenIn(resp *kmsg.WriteTxnMarkersResponse) map[writtenMarker]bool {
	written := map[writtenMarker]bool{}
	for _, marker := range resp.Markers {
		for _, topic := range marker.Topics {
			for _, p := range topic.Partitions {
				if p.ErrorCode == 0 || p.ErrorCode == kerr.InvalidProducerEpoch.Code {
					written[writtenMarker{marker.ProducerID, event.TopicPartition{Topic: topic.Topic, Partition: p.Partition}}] = true
				}
			}
		}
	}
	return written
}
