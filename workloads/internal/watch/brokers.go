// Package watch turns a cluster's answers to repeated questions into events. The brokers, the quorum and the groups
// each have a client of their own, since a connection answers in order and a question for a lost controller hangs.
package watch

import (
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// period is the time between two questions to one broker, or about one group.
const period = 200 * time.Millisecond

// Brokers asks every broker that it has ever heard of for its metadata.
type Brokers struct {
	client     *client.Client
	topics     []string
	emit       func(event.Event)
	polled     []*polledBroker
	live       states[[]int32]
	partitions partitions
}

type polledBroker struct {
	node                *client.Node
	due, asking, serves bool
}

// StartBrokers emits NodeReady, BrokerFenced, BrokerUnfenced and PartitionChanged.
func StartBrokers(h host.Host, config client.Config, topics []string, emit func(event.Event)) {
	b := &Brokers{topics: topics, emit: emit, partitions: partitions{}}
	b.client = client.New(h, config, b.step)
	host.Every(h, period, func() {
		for _, p := range b.polled {
			p.due = true
		}
		b.client.Step()
	})
}

func (b *Brokers) step() {
	for _, n := range b.client.Brokers() {
		if n.ID >= 0 && !slices.ContainsFunc(b.polled, func(p *polledBroker) bool { return p.node == n }) {
			b.polled = append(b.polled, &polledBroker{node: n, due: true})
		}
	}
	for _, p := range b.polled {
		if !p.node.Ready() {
			p.serves = false
		} else if p.due && !p.asking {
			b.poll(p)
		}
	}
}

func (b *Brokers) poll(p *polledBroker) {
	p.due, p.asking = false, true
	client.Ask(p.node, client.MetadataRequest(b.topics, false), func(resp *kmsg.MetadataResponse, err error) {
		if err != nil {
			p.asking, p.serves = false, false
			return
		}
		b.noteBrokers(p, resp.Brokers)
		reports := reportsOf(resp)
		finish := func() {
			p.asking = false
			for _, report := range reports {
				if change, isNews := b.partitions.merge(p.node.ID, report); isNews {
					b.emit(change)
				}
			}
		}
		if !slices.ContainsFunc(reports, lacksReplica) || !p.node.Ready() {
			finish()
			return
		}
		// Metadata leaves out the eligible leader replicas, which only a partition with a short ISR has.
		client.Ask(p.node, describeRequest(b.topics), func(resp *kmsg.DescribeTopicPartitionsResponse, err error) {
			if err == nil {
				refine(reports, resp)
			}
			finish()
		})
	})
}

func (b *Brokers) noteBrokers(p *polledBroker, listed []kmsg.MetadataResponseBroker) {
	var ids []int32
	addr := ""
	for _, broker := range listed {
		ids = append(ids, broker.NodeID)
		b.client.LearnBroker(broker.NodeID, broker.Host, broker.Port)
		if broker.NodeID == p.node.ID {
			addr = net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port)))
		}
	}
	slices.Sort(ids)
	if before := b.live.latest(); b.live.merge(p.node.ID, ids, slices.Equal) {
		for _, id := range without(before, ids) {
			b.emit(event.BrokerFenced{Broker: id, Reason: "the metadata no longer lists it"})
		}
		for _, id := range without(ids, before) {
			b.emit(event.BrokerUnfenced{Broker: id})
		}
	}
	served := p.serves
	if p.serves = addr != ""; p.serves && !served {
		b.emit(event.NodeReady{Node: p.node.ID, Addr: addr})
	}
}

func without(ids, unwanted []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(ids), func(id int32) bool { return slices.Contains(unwanted, id) })
}
