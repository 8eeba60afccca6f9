package watch

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
)

// partitions holds the newest that any broker has said of each partition.
type partitions map[event.TopicPartition]*partition

type partition struct {
	current    event.PartitionChanged
	lastLeader int32
	inEpoch    states[event.PartitionChanged]
}

// merge takes in a broker's report. If it is news, it returns the event, whose PartitionEpoch counts the changes seen.
func (all partitions) merge(broker int32, report event.PartitionChanged) (event.PartitionChanged, bool) {
	p, known := all[report.TopicPartition]
	switch {
	case !known:
		p = &partition{lastLeader: event.NoLeader}
		all[report.TopicPartition] = p
	case report.LeaderEpoch < p.current.LeaderEpoch:
		return report, false
	case report.LeaderEpoch > p.current.LeaderEpoch:
		p.inEpoch = states[event.PartitionChanged]{}
	}
	if !p.inEpoch.merge(broker, report, sameState) {
		return report, false
	}
	if known {
		report.PartitionEpoch, report.Election = p.current.PartitionEpoch+1, p.electionOf(report)
	} else if report.Leader != event.NoLeader {
		report.Election = event.ElectedAtCreation
	}
	if p.current = report; report.Leader != event.NoLeader {
		p.lastLeader = report.Leader
	}
	return report, true
}

// electionOf infers where a new leader came from. One that was not seen in the ISR may have joined it between two
// polls, and then the new ISR still holds one of the old.
func (p *partition) electionOf(after event.PartitionChanged) event.Election {
	before := p.current
	switch {
	case after.Leader == event.NoLeader || after.Leader == before.Leader:
		return ""
	case slices.Contains(before.ELR, after.Leader):
		return event.ElectedFromELR
	case len(without(after.ISR, before.ISR)) < len(after.ISR) || !slices.Contains(before.Replicas, after.Leader):
		return event.ElectedFromISR
	case after.Leader == p.lastLeader:
		return event.ElectedLastKnown
	}
	return event.ElectedUnclean
}

func sameState(a, b event.PartitionChanged) bool {
	return a.Leader == b.Leader && slices.Equal(a.Replicas, b.Replicas) && slices.Equal(a.ISR, b.ISR) && slices.Equal(a.ELR, b.ELR)
}

func lacksReplica(state event.PartitionChanged) bool { return len(state.ISR) < len(state.Replicas) }

func sorted(ids []int32) []int32 { return slices.Sorted(slices.Values(ids)) }

func byName(a event.PartitionChanged, b event.TopicPartition) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
}

// reportsOf lists the partitions of an answer in order of name.
func reportsOf(resp *kmsg.MetadataResponse) []event.PartitionChanged {
	var reports []event.PartitionChanged
	for _, topic := range resp.Topics {
		if topic.Topic == nil || topic.ErrorCode != 0 {
			continue
		}
		for _, p := range topic.Partitions {
			reports = append(reports, event.PartitionChanged{
				TopicPartition: event.TopicPartition{Topic: *topic.Topic, Partition: p.Partition},
				Leader:         p.Leader, LeaderEpoch: p.LeaderEpoch, Replicas: p.Replicas, ISR: sorted(p.ISR),
			})
		}
	}
	slices.SortFunc(reports, func(a, b event.PartitionChanged) int { return byName(a, b.TopicPartition) })
	return reports
}

func describeRequest(topics []string) *kmsg.DescribeTopicPartitionsRequest {
	req := kmsg.NewPtrDescribeTopicPartitionsRequest()
	for _, name := range topics {
		req.Topics = append(req.Topics, kmsg.DescribeTopicPartitionsRequestTopic{Topic: name})
	}
	return req
}

// refine replaces reports with the fuller ones of a later answer.
func refine(reports []event.PartitionChanged, resp *kmsg.DescribeTopicPartitionsResponse) {
	for _, topic := range resp.Topics {
		if topic.Topic == nil || topic.ErrorCode != 0 {
			continue
		}
		for _, p := range topic.Partitions {
			name := event.TopicPartition{Topic: *topic.Topic, Partition: p.Partition}
			if i, found := slices.BinarySearchFunc(reports, name, byName); found {
				reports[i] = event.PartitionChanged{
					TopicPartition: name, Leader: p.LeaderID, LeaderEpoch: p.LeaderEpoch,
					Replicas: p.Replicas, ISR: sorted(p.ISR), ELR: sorted(p.EligibleLeaderReplicas),
				}
			}
		}
	}
}
