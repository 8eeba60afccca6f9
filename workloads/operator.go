package workloads

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

const operatorRetryWait = 200 * time.Millisecond

// Operator makes an administrator's requests, one at a time and in order. It repeats each until the cluster takes it.
type Operator struct {
	env    Env
	client *client.Client
	orders []*order
	asking bool
	askAt  time.Duration
}

type order struct {
	// ask calls answered with whether the cluster took the request.
	ask   func(n *client.Node, answered func(taken bool))
	taken func()
}

// NewOperator returns an operator that connects only once it has something to ask.
func NewOperator(env Env) *Operator { return &Operator{env: env} }

// Reassign begins to move a partition to the given brokers. It waits for one that has yet to register.
// After cancel, taken is not called, though a request in flight may still take effect.
func (o *Operator) Reassign(partition event.TopicPartition, to []int32, taken func()) (cancel func()) {
	req := kmsg.NewPtrAlterPartitionAssignmentsRequest()
	req.Topics = []kmsg.AlterPartitionAssignmentsRequestTopic{{
		Topic:      partition.Topic,
		Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{Partition: partition.Partition, Replicas: to}},
	}}
	return o.enqueue(&order{taken: taken, ask: func(n *client.Node, answered func(bool)) {
		client.Ask(n, req, func(resp *kmsg.AlterPartitionAssignmentsResponse, err error) {
			answered(err == nil && resp.ErrorCode == 0 && len(resp.Topics) == 1 &&
				len(resp.Topics[0].Partitions) == 1 && resp.Topics[0].Partitions[0].ErrorCode == 0)
		})
	}})
}

// Elect holds a preferred or an unclean election in each of the given partitions that needs one, or if there are
// none, in every partition that does. The cluster has taken the request even if no partition had a replica to elect.
func (o *Operator) Elect(unclean bool, partitions []event.TopicPartition, taken func()) (cancel func()) {
	req := kmsg.NewPtrElectLeadersRequest()
	if unclean {
		req.ElectionType = 1
	}
	for _, p := range partitions {
		if len(req.Topics) == 0 || req.Topics[len(req.Topics)-1].Topic != p.Topic {
			req.Topics = append(req.Topics, kmsg.ElectLeadersRequestTopic{Topic: p.Topic})
		}
		last := &req.Topics[len(req.Topics)-1]
		last.Partitions = append(last.Partitions, p.Partition)
	}
	return o.enqueue(&order{taken: taken, ask: func(n *client.Node, answered func(bool)) {
		client.Ask(n, req, func(resp *kmsg.ElectLeadersResponse, err error) {
			answered(err == nil && kerr.ErrorForCode(resp.ErrorCode) == nil)
		})
	}})
}

func (o *Operator) enqueue(next *order) (cancel func()) {
	if o.client == nil {
		o.client, o.askAt = o.env.labClient(o.step), o.env.Host.Now()
	}
	o.orders = append(o.orders, next)
	o.env.Host.After(0, o.step)
	return func() { o.orders = slices.DeleteFunc(o.orders, func(other *order) bool { return other == next }) }
}

func (o *Operator) step() {
	if o.asking || len(o.orders) == 0 || !o.client.IsBootstrapped() || !o.client.Reached(o.askAt) {
		return
	}
	n := o.client.LeastLoaded()
	if n == nil || !n.Ready() {
		return
	}
	first := o.orders[0]
	o.asking = true
	first.ask(n, func(taken bool) {
		o.asking = false
		switch {
		case len(o.orders) == 0 || o.orders[0] != first:
		case taken:
			o.orders = o.orders[1:]
			first.taken()
		default:
			o.askAt = o.env.Host.Now() + operatorRetryWait
			o.client.RequestMetadata()
		}
	})
}
