package admin

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// Reassign begins to move a partition to some brokers, or only puts its replicas in another order.
func (a *Client) Reassign(tp event.TopicPartition, replicas []int32) error {
	req := kmsg.NewPtrAlterPartitionAssignmentsRequest()
	req.Topics = []kmsg.AlterPartitionAssignmentsRequestTopic{{
		Topic: tp.Topic, Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{Partition: tp.Partition, Replicas: replicas}},
	}}
	resp, err := ask[*kmsg.AlterPartitionAssignmentsResponse](a, a.toAnyBroker, req)
	if err == nil {
		err = refusal(resp.ErrorCode, resp.ErrorMessage)
	}
	if err != nil {
		return err
	}
	answer := resp.Topics[0].Partitions[0]
	return refusal(answer.ErrorCode, answer.ErrorMessage)
}

// Election is what became of the partitions that needed one.
type Election struct {
	Elected  []event.TopicPartition
	Failures []error
}

// Elect holds a preferred or an unclean election in each of some partitions that needs one, or with none given, in
// every partition that does. The partitions of one topic must stand together.
func (a *Client) Elect(unclean bool, partitions []event.TopicPartition) (result Election, err error) {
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
	resp, err := ask[*kmsg.ElectLeadersResponse](a, a.toAnyBroker, req)
	if err == nil {
		err = refusal(resp.ErrorCode, nil)
	}
	if err != nil {
		return result, err
	}
	for _, topic := range resp.Topics {
		for _, p := range topic.Partitions {
			tp := event.TopicPartition{Topic: topic.Topic, Partition: p.Partition}
			if err := refusal(p.ErrorCode, p.ErrorMessage); err == nil {
				result.Elected = append(result.Elected, tp)
			} else if !errors.Is(err, kerr.ElectionNotNeeded) {
				result.Failures = append(result.Failures, fmt.Errorf("%s: %w", tp.Name(), err))
			}
		}
	}
	return result, nil
}

// CheckKnown objects unless every broker that serves shows each partition of some topics as fit does.
func (a *Client) CheckKnown(topics []string, fit func(event.TopicPartition, kmsg.MetadataResponseTopicPartition) bool) error {
	return a.onEveryBroker(func(id int32) error {
		resp, err := ask[*kmsg.MetadataResponse](a, a.toBroker(id), client.MetadataRequest(topics, false))
		if err != nil {
			return err
		}
		for _, topic := range resp.Topics {
			if topic.ErrorCode != 0 {
				return notYet("broker %d has yet to learn of topic %s", id, *topic.Topic)
			}
			for _, p := range topic.Partitions {
				if tp := (event.TopicPartition{Topic: *topic.Topic, Partition: p.Partition}); !fit(tp, p) {
					return notYet("broker %d shows %s with leader %d and ISR %v of %v", id, tp.Name(), p.Leader, p.ISR, p.Replicas)
				}
			}
		}
		return nil
	})
}

// onEveryBroker stops at the first objection to a broker that serves.
func (a *Client) onEveryBroker(check func(id int32) error) error {
	listing, err := ask[*kmsg.MetadataResponse](a, a.toAnyBroker, client.MetadataRequest(nil, false))
	if err != nil {
		return err
	}
	for _, broker := range listing.Brokers {
		if _, err := a.Directory.Addr(broker.NodeID); err != nil {
			continue // The controller has yet to fence it.
		}
		if err := check(broker.NodeID); err != nil {
			return err
		}
	}
	return nil
}

// ShowsLeader is a fit for CheckKnown: a broker names a leader, and none older than the controller's.
func (a *Client) ShowsLeader(tp event.TopicPartition, shown kmsg.MetadataResponseTopicPartition) bool {
	decided, _ := a.Directory.Partition(tp)
	return shown.Leader != event.NoLeader && shown.LeaderEpoch >= decided.LeaderEpoch
}
