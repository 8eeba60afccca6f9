package replica

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/rare"
)

// proposal is a change of ISR that a leader has asked for. A partition has at most one at a time.
type proposal struct {
	partition *Partition
	isr       []int32
	request   kmsg.AlterPartitionRequestTopicPartition
}

// proposalQueue batches a broker's proposals, with one request in flight.
type proposalQueue struct {
	unsent   []*proposal
	inFlight bool
}

// mayJoinISR refuses a broker that is fenced or stopping (KIP-841), or that has restarted since it fetched (KIP-903).
// One that fetched before it had registered cannot show that it has not.
func (p *Partition) mayJoinISR(f *follower) bool {
	image := p.manager.cluster.Image()
	return image.IsActive(f.id) && f.end >= 0 && f.brokerEpoch == image.Broker(f.id).Epoch
}

// considerAdding proposes a follower that holds all that may be committed. For example, the old leader committed up to
// 100 and died, and this one begins its epoch at 100 with a high watermark of 90. A follower at 95 has reached the
// mark, yet lacks five acknowledged records.
func (p *Partition) considerAdding(f *follower) {
	l := p.leading
	if l.proposal != nil || slices.Contains(l.isr, f.id) || !p.mayJoinISR(f) {
		return
	}
	// A new leader's high watermark may lag what was committed, but the start of its epoch cannot (KAFKA-7128).
	if f.end >= p.log.HighWatermark() && (f.end >= l.epochStart || p.has(bugs.Kafka7128)) {
		p.propose(append(slices.Clone(l.isr), f.id))
	} else if f.end >= p.log.HighWatermark() {
		p.manager.host.Emit(rare.ISRJoinWaitsForEpochStart)
	}
}

func (m *Manager) dropLaggingFollowers() {
	for _, p := range m.Partitions() {
		l := p.leading
		if l == nil || l.proposal != nil {
			continue
		}
		inSync := slices.DeleteFunc(slices.Clone(l.isr), func(id int32) bool {
			f := l.follower(id)
			return f != nil && !p.isCaughtUp(f)
		})
		if len(inSync) < len(l.isr) {
			p.propose(inSync)
		}
	}
	m.runDeferred()
}

func (p *Partition) propose(isr []int32) {
	m := p.manager
	request := kmsg.AlterPartitionRequestTopicPartition{
		Partition: p.name.Partition, LeaderEpoch: p.leaderEpoch, PartitionEpoch: p.partitionEpoch,
	}
	for _, id := range isr {
		member := kmsg.AlterPartitionRequestTopicPartitionNewEpochISR{BrokerID: id, BrokerEpoch: m.cluster.Epoch()}
		if f := p.leading.follower(id); f != nil {
			member.BrokerEpoch = f.brokerEpoch
		}
		request.NewEpochISR = append(request.NewEpochISR, member)
	}
	p.leading.proposal = &proposal{partition: p, isr: isr, request: request}
	m.proposals.unsent = append(m.proposals.unsent, p.leading.proposal)
	m.host.Emit(p.leading.proposal.event())
}

func (pr *proposal) event() event.ISRProposed {
	p := pr.partition
	return event.ISRProposed{TopicPartition: p.name, Broker: p.manager.broker.ID, ISR: pr.isr, PartitionEpoch: pr.request.PartitionEpoch}
}

func (pr *proposal) isCurrent() bool {
	return pr.partition.leading != nil && pr.partition.leading.proposal == pr
}

// partitionID names a partition in a way that does not outlive its topic.
type partitionID struct {
	topic [16]byte
	index int32
}

func (p *Partition) id() partitionID { return partitionID{p.log.TopicID(), p.name.Partition} }

func (m *Manager) sendProposals() {
	if m.proposals.inFlight || len(m.proposals.unsent) == 0 {
		return
	}
	req := &kmsg.AlterPartitionRequest{}
	sent := map[partitionID]*proposal{}
	for _, pr := range m.proposals.unsent {
		if !pr.isCurrent() {
			continue
		}
		id := pr.partition.id()
		sent[id] = pr
		if len(req.Topics) == 0 || req.Topics[len(req.Topics)-1].TopicID != id.topic {
			req.Topics = append(req.Topics, kmsg.AlterPartitionRequestTopic{TopicID: id.topic})
		}
		topic := &req.Topics[len(req.Topics)-1]
		topic.Partitions = append(topic.Partitions, pr.request)
	}
	m.proposals = proposalQueue{inFlight: len(sent) > 0}
	if len(sent) == 0 {
		return
	}
	m.cluster.AlterPartition(req, func(resp *kmsg.AlterPartitionResponse) {
		m.proposals.inFlight = false
		for _, topic := range resp.Topics {
			for _, answer := range topic.Partitions {
				if pr := sent[partitionID{topic.TopidID, answer.Partition}]; pr != nil && pr.isCurrent() {
					pr.partition.proposalAnswered(answer)
				}
			}
		}
		m.runDeferred()
	})
}

func (p *Partition) proposalAnswered(answer kmsg.AlterPartitionResponseTopicPartition) {
	l := p.leading
	switch answer.ErrorCode {
	case 0:
		if answer.LeaderEpoch != p.leaderEpoch || answer.PartitionEpoch < p.partitionEpoch {
			return
		}
		l.isr, p.partitionEpoch = answer.ISR, answer.PartitionEpoch
	case kerr.IneligibleReplica.Code, kerr.OperationNotAttempted.Code:
		// As in Kafka, this overlooks an earlier try that got no answer and may still arrive.
		p.manager.host.Emit(rare.ProposalRolledBack)
		p.manager.host.Emit(event.ISRRefused(l.proposal.event()))
	case kerr.NotController.Code:
		p.manager.proposals.unsent = append(p.manager.proposals.unsent, l.proposal)
		return
	default:
		// Any other refusal means that the partition has moved on, perhaps by an earlier try of this very
		// proposal. It stays pending until the metadata log says how.
		return
	}
	l.proposal = nil
	p.wakeWatchers(followersOnly)
	p.advanceHighWatermark()
}
