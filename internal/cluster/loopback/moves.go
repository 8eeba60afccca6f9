package loopback

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/event"
)

// partitionToMove checks the partition and the brokers of a reassign or a move-leader.
func (l *caller) partitionToMove(r Request) (event.PartitionChanged, error) {
	scope := l.scope()
	tp, err := scope.ParsePartition(r.Verb, r.Who)
	if err != nil {
		return event.PartitionChanged{}, &cluster.FaultError{Key: r.Verb, Err: err}
	}
	if err := scope.CheckDestination(r.To); err != nil {
		return event.PartitionChanged{}, &cluster.FaultError{Key: keyTo, Err: err}
	}
	return l.partition(tp)
}

func (l *caller) scope() cluster.Scope {
	scope := cluster.Scope{Spec: l.cluster.spec}
	for _, n := range l.cluster.Nodes() {
		scope.Started = append(scope.Started, n.Name)
	}
	return scope
}

// reassign returns once the move has begun.
func (l *caller) reassign(ctx context.Context, r Request) (errand, error) {
	p, err := l.partitionToMove(r)
	if err != nil {
		return errand{}, err
	}
	return errand{text: r.fault().String()}, l.persist(ctx, func() error { return l.setReplicas(ctx, p.TopicPartition, r.To) })
}

func (l *caller) setReplicas(ctx context.Context, tp event.TopicPartition, replicas []int32) error {
	if _, err := l.partition(tp); err != nil {
		return err
	}
	req := kmsg.NewPtrAlterPartitionAssignmentsRequest()
	req.Topics = []kmsg.AlterPartitionAssignmentsRequestTopic{{
		Topic: tp.Topic, Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{Partition: tp.Partition, Replicas: replicas}},
	}}
	resp, err := ask[*kmsg.AlterPartitionAssignmentsResponse](ctx, l, l.toAnyBroker, req)
	if err == nil {
		err = refusal(resp.ErrorCode, resp.ErrorMessage)
	}
	if err != nil {
		return err
	}
	answer := resp.Topics[0].Partitions[0]
	return refusal(answer.ErrorCode, answer.ErrorMessage)
}

// moveLeader makes a replica the preferred leader and elects it, which is the only way that Kafka has.
func (l *caller) moveLeader(ctx context.Context, r Request) (errand, error) {
	before, err := l.partitionToMove(r)
	if err != nil {
		return errand{}, err
	}
	to, err := l.chooseLeader(before, r.To)
	if err != nil {
		return errand{}, err
	}
	tp := before.TopicPartition
	var leader Node
	err = l.persist(ctx, func() error {
		p, err := l.partition(tp)
		if err != nil {
			return err
		}
		if leader, err = l.checkFitToLead(p, to); err != nil {
			return err
		}
		others := slices.DeleteFunc(slices.Clone(p.Replicas), func(id int32) bool { return id == to })
		if err := l.setReplicas(ctx, tp, append([]int32{to}, others...)); err != nil {
			return err
		}
		req := kmsg.NewPtrElectLeadersRequest()
		req.Topics = []kmsg.ElectLeadersRequestTopic{{Topic: tp.Topic, Partitions: []int32{tp.Partition}}}
		if result, err := l.holdElection(ctx, req); err != nil || len(result.failures) > 0 {
			return errors.Join(append(result.failures, err)...)
		}
		if err := l.awaitLeaders(ctx, tp.Topic, []int32{tp.Partition}); err != nil {
			return err
		}
		if p, err = l.partition(tp); err == nil && p.Leader != to {
			err = notYet("%s", p)
		}
		return err
	})
	return errand{text: fmt.Sprintf("%s %s to %s", verbMoveLeader, tp.Name(), leader.Name), nodes: []string{leader.Name}}, err
}

// chooseLeader returns the broker that was asked for, or else the first follower that is fit to lead.
func (l *caller) chooseLeader(p event.PartitionChanged, asked []int32) (int32, error) {
	if len(p.Adding)+len(p.Removing) > 0 {
		return 0, fmt.Errorf("%s is being reassigned; wait for that to end", p.Name())
	}
	if len(asked) > 0 {
		return asked[0], nil
	}
	for _, id := range p.Replicas {
		if _, err := l.checkFitToLead(p, id); err == nil && id != p.Leader {
			return id, nil
		}
	}
	return 0, fmt.Errorf("%w: no follower is running and in sync; the replicas are %v, and the ISR is %v", cluster.ErrNobody, p.Replicas, p.ISR)
}

func (l *caller) checkFitToLead(p event.PartitionChanged, id int32) (Node, error) {
	broker, err := l.toBroker(id)()
	switch {
	case !slices.Contains(p.Replicas, id):
		return broker, fmt.Errorf("broker %d holds no replica; the replicas are %v, and %s changes them", id, p.Replicas, verbReassign)
	case err != nil:
		return broker, fmt.Errorf("%w: %v", cluster.ErrNobody, err)
	case !slices.Contains(p.ISR, id):
		return broker, fmt.Errorf("%w: broker %d is not in sync; the ISR is %v", cluster.ErrNobody, id, p.ISR)
	}
	return broker, nil
}
