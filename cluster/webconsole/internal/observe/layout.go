package observe

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var errNoInformant = errors.New("no broker that knows the latest metadata answers")

// layout is the newest metadata that any broker has given. It does not change once it is made.
type layout struct {
	clusterID string
	// offset is where the metadata log stood just before the topics were asked for, or Unknown.
	offset  int64
	brokers []Broker
	topics  []Topic
}

// learnLayout believes the broker that has followed the metadata log furthest, and never one that knows less than
// is known already: a broker that is cut off goes on naming the leaders of its last contact.
func (p *poller) learnLayout(s *State, descriptions []description) {
	preferred := p.last.Informant
	if p.options.Informant != nil {
		if id, ok := p.options.Informant(); ok {
			preferred = id
		}
	}
	best := description{}
	for i, g := range descriptions {
		if i == 0 || g.MetadataOffset > best.MetadataOffset || g.MetadataOffset == best.MetadataOffset && g.Broker == preferred {
			best = g
		}
	}
	var err error
	switch {
	case len(descriptions) == 0, best.MetadataOffset != Unknown && best.MetadataOffset < p.layout.offset:
		err = errNoInformant
	case best.MetadataOffset == Unknown, best.MetadataOffset > p.layout.offset:
		var topics []Topic
		if topics, err = ask(p.lines, lineKey{best.addr, aboutBroker}, p.patience(), listTopics); err == nil {
			p.layout = &layout{clusterID: best.clusterID, offset: best.MetadataOffset, brokers: best.brokers, topics: topics}
		}
	}
	if s.Stale = err != nil; !s.Stale {
		s.Informant = best.Broker
	}
	s.note(Unknown, "metadata", err)
}

// listTopics names no topic, so it can create none.
func listTopics(ctx context.Context, b *kgo.Broker) ([]Topic, error) {
	resp, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, b)
	if err != nil {
		return nil, err
	}
	topics := make([]Topic, len(resp.Topics))
	for i, t := range resp.Topics {
		partitions := make([]Partition, len(t.Partitions))
		for j, p := range t.Partitions {
			partitions[j] = Partition{
				Partition: p.Partition, Leader: p.Leader, Epoch: p.LeaderEpoch, Replicas: orNone(p.Replicas), ISR: orNone(p.ISR),
				MinISR: Unknown, Adding: []int32{}, Removing: []int32{}, Start: Unknown, End: Unknown, Bytes: Unknown,
			}
		}
		slices.SortFunc(partitions, func(a, b Partition) int { return cmp.Compare(a.Partition, b.Partition) })
		topics[i] = Topic{
			Name: orEmpty(t.Topic), ID: base64.RawURLEncoding.EncodeToString(t.TopicID[:]), UUID: t.TopicID,
			Internal: t.IsInternal, Partitions: partitions,
		}
	}
	slices.SortFunc(topics, func(a, b Topic) int { return cmp.Compare(a.Name, b.Name) })
	return topics, addMinISR(ctx, b, topics)
}

// addMinISR caps each topic's min.insync.replicas at a partition's replica count, as a leader does.
func addMinISR(ctx context.Context, b *kgo.Broker, topics []Topic) error {
	if len(topics) == 0 {
		return nil
	}
	req := kmsg.NewPtrDescribeConfigsRequest()
	for _, t := range topics {
		req.Resources = append(req.Resources, kmsg.DescribeConfigsRequestResource{
			ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: t.Name, ConfigNames: []string{"min.insync.replicas"},
		})
	}
	resp, err := req.RequestWith(ctx, b)
	if err != nil {
		return err
	}
	for _, resource := range resp.Resources {
		topic := findTopic(topics, resource.ResourceName)
		if topic == nil || len(resource.Configs) != 1 {
			continue
		}
		if least, err := strconv.Atoi(orEmpty(resource.Configs[0].Value)); err == nil {
			for i := range topic.Partitions {
				topic.Partitions[i].MinISR = min(least, len(topic.Partitions[i].Replicas))
			}
		}
	}
	return nil
}

// copyTopics returns topics whose partitions' fields may be set.
func (l *layout) copyTopics() []Topic {
	topics := append([]Topic{}, l.topics...)
	for i := range topics {
		topics[i].Partitions = slices.Clone(topics[i].Partitions)
	}
	return topics
}

func orNone(ids []int32) []int32 {
	if ids == nil {
		return []int32{}
	}
	return ids
}
