package observe

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/labtag"
)

// The timestamps by which ListOffsets names a log's ends.
const (
	latest   = -1
	earliest = -2
)

// logs is what a broker says of its replicas. It gives starts and ends only for those that it leads.
type logs struct {
	starts, ends, sizes map[event.TopicPartition]int64
	traffic             map[event.TopicPartition]labtag.Traffic
}

func (p *poller) askLogs(g description) (*logs, error) {
	topics := p.layout.topics
	return ask(p.lines, lineKey{g.addr, aboutBroker}, p.patience(), func(ctx context.Context, b *kgo.Broker) (*logs, error) {
		l, err := describeLogDirs(ctx, b)
		if err != nil {
			return nil, err
		}
		if l.starts, err = listOffsets(ctx, b, offsetsRequest(topics, g.Broker, earliest)); err != nil {
			return nil, err
		}
		if l.ends, err = listOffsets(ctx, b, offsetsRequest(topics, g.Broker, latest)); err != nil {
			return nil, err
		}
		return l, nil
	})
}

func describeLogDirs(ctx context.Context, b *kgo.Broker) (*logs, error) {
	req := kmsg.NewPtrDescribeLogDirsRequest()
	labtag.Ask(&req.UnknownTags)
	resp, err := req.RequestWith(ctx, b)
	if err != nil {
		return nil, err
	}
	l := &logs{sizes: map[event.TopicPartition]int64{}, traffic: map[event.TopicPartition]labtag.Traffic{}}
	for _, dir := range resp.Dirs {
		for _, topic := range dir.Topics {
			for _, p := range topic.Partitions {
				name := event.TopicPartition{Topic: topic.Topic, Partition: p.Partition}
				l.sizes[name] = p.Size
				if traffic, found := labtag.Get[labtag.Traffic](&p.UnknownTags); found {
					l.traffic[name] = traffic
				}
			}
		}
	}
	return l, nil
}

// offsetsRequest names each partition's epoch, so that a leader which has missed an election refuses.
func offsetsRequest(topics []Topic, leader int32, timestamp int64) *kmsg.ListOffsetsRequest {
	req := kmsg.NewPtrListOffsetsRequest()
	for _, t := range topics {
		asked := kmsg.ListOffsetsRequestTopic{Topic: t.Name}
		for _, p := range t.Partitions {
			if p.Leader == leader {
				asked.Partitions = append(asked.Partitions,
					kmsg.ListOffsetsRequestTopicPartition{Partition: p.Partition, CurrentLeaderEpoch: p.Epoch, Timestamp: timestamp})
			}
		}
		if len(asked.Partitions) > 0 {
			req.Topics = append(req.Topics, asked)
		}
	}
	return req
}

func listOffsets(ctx context.Context, b *kgo.Broker, req *kmsg.ListOffsetsRequest) (map[event.TopicPartition]int64, error) {
	resp, err := req.RequestWith(ctx, b)
	if err != nil {
		return nil, err
	}
	offsets := map[event.TopicPartition]int64{}
	for _, topic := range resp.Topics {
		for _, p := range topic.Partitions {
			if p.ErrorCode == 0 {
				offsets[event.TopicPartition{Topic: topic.Topic, Partition: p.Partition}] = p.Offset
			}
		}
	}
	return offsets, nil
}

// addLogs fills in the partitions' offsets and the brokers' sums, from the last state where no broker told.
func (s *State) addLogs(reports map[int32]*report, last *State) {
	leaders, replicas := map[int32]int{}, map[int32]int{}
	for _, t := range s.Topics {
		earlier := t.earlier(last)
		for i := range t.Partitions {
			p := &t.Partitions[i]
			leaders[p.Leader]++
			for _, id := range p.Replicas {
				replicas[id]++
			}
			p.Stale = !p.read(t.Name, reports[p.Leader])
			if old := earlier.Partition(p.Partition); p.Stale && old != nil {
				p.Start, p.End, p.Bytes = old.Start, old.End, old.Bytes
			}
		}
	}
	for i := range s.Brokers {
		b := &s.Brokers[i]
		b.Leaders, b.Replicas = leaders[b.ID], replicas[b.ID]
		if r := reports[b.ID]; r != nil && r.logs != nil {
			b.Reachable, b.Bytes = true, 0
			for _, size := range r.logs.sizes {
				b.Bytes += size
			}
		} else if old := last.Broker(b.ID); old != nil {
			b.Bytes = old.Bytes
		}
	}
}

// read takes the partition's figures from its leader's report, if that has them all.
func (p *Partition) read(topic string, leader *report) bool {
	if leader == nil || leader.logs == nil {
		return false
	}
	name := event.TopicPartition{Topic: topic, Partition: p.Partition}
	start, hasStart := leader.logs.starts[name]
	end, hasEnd := leader.logs.ends[name]
	size, hasSize := leader.logs.sizes[name]
	if !hasStart || !hasEnd || !hasSize {
		return false
	}
	p.Start, p.End, p.Bytes = start, end, size
	return true
}
