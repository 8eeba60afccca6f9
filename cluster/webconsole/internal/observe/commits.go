package observe

import (
	"context"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
)

// commits has the committed offsets of each group that a coordinator answered for.
type commits map[string]map[event.TopicPartition]int64

// readCommits doubts offsets that went back, since a new coordinator answers from below a high watermark that may lag.
// A stable read waits that out. It also withholds what an open transaction may replace, so a plain one follows it.
func readCommits(ctx context.Context, b *kgo.Broker, names []string, known []Group) (commits, error) {
	found, err := fetchCommits(ctx, b, names, false)
	if err != nil {
		return nil, err
	}
	var doubted []string
	for _, g := range known {
		if found.areBehind(g) {
			doubted = append(doubted, g.Name)
			delete(found, g.Name)
		}
	}
	settled, err := fetchCommits(ctx, b, doubted, true)
	if err != nil {
		return nil, err
	}
	again, err := fetchCommits(ctx, b, slices.Collect(maps.Keys(settled)), false)
	maps.Copy(found, again)
	return found, err
}

func (c commits) areBehind(earlier Group) bool {
	offsets, answered := c[earlier.Name]
	return answered && slices.ContainsFunc(earlier.Offsets, func(o Offset) bool {
		now, found := offsets[event.TopicPartition{Topic: o.Topic, Partition: o.Partition}]
		return o.Committed != Unknown && (!found || now < o.Committed)
	})
}

func fetchCommits(ctx context.Context, b *kgo.Broker, names []string, stable bool) (commits, error) {
	found := commits{}
	if len(names) == 0 {
		return found, nil
	}
	req := &kmsg.OffsetFetchRequest{RequireStable: stable}
	for _, name := range names {
		req.Groups = append(req.Groups, kmsg.OffsetFetchRequestGroup{Group: name, MemberEpoch: -1})
	}
	resp, err := req.RequestWith(ctx, b)
	if err != nil {
		return nil, err
	}
	for _, g := range resp.Groups {
		offsets := map[event.TopicPartition]int64{}
		for _, topic := range g.Topics {
			for _, p := range topic.Partitions {
				if p.ErrorCode == 0 && p.Offset >= 0 {
					offsets[event.TopicPartition{Topic: topic.Topic, Partition: p.Partition}] = p.Offset
				}
			}
		}
		if g.ErrorCode == 0 {
			found[g.Group] = offsets
		}
	}
	return found, nil
}
