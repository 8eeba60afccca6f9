package loopback

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/cluster"
)

// elect returns once the leaders that it elected serve. It fails if partitions needed one and none could get it.
func (l *caller) elect(ctx context.Context, r Request) (errand, error) {
	if err := l.scope().Check(r.fault()); err != nil {
		return errand{}, err
	}
	req := kmsg.NewPtrElectLeadersRequest()
	if r.Who[0] == "unclean" {
		req.ElectionType = 1
	}
	var result election
	err := l.persist(ctx, func() (err error) {
		result, err = l.holdElection(ctx, req)
		return err
	})
	if err != nil {
		return errand{}, err
	}
	elected := 0
	for topic, indexes := range result.elected {
		elected += len(indexes)
		if err := l.awaitLeaders(ctx, topic, indexes); err != nil {
			return errand{}, err
		}
	}
	text := fmt.Sprintf("%s: %d elected", r.fault(), elected)
	if failed := len(result.failures); failed > 0 && elected == 0 {
		return errand{}, fmt.Errorf("%w: none of %d could be elected, such as %w", cluster.ErrNobody, failed, result.failures[0])
	} else if failed > 0 {
		text += fmt.Sprintf(", %d not available", failed)
	}
	return errand{text: text}, nil
}

// election is what became of the partitions that needed one.
type election struct {
	elected  map[string][]int32
	failures []error
}

func (l *caller) holdElection(ctx context.Context, req *kmsg.ElectLeadersRequest) (election, error) {
	resp, err := ask[*kmsg.ElectLeadersResponse](ctx, l, l.toAnyBroker, req)
	if err == nil {
		err = refusal(resp.ErrorCode, nil)
	}
	if err != nil {
		return election{}, err
	}
	result := election{elected: map[string][]int32{}}
	for _, topic := range resp.Topics {
		for _, p := range topic.Partitions {
			if err := refusal(p.ErrorCode, p.ErrorMessage); err == nil {
				result.elected[topic.Topic] = append(result.elected[topic.Topic], p.Partition)
			} else if !errors.Is(err, kerr.ElectionNotNeeded) {
				result.failures = append(result.failures, fmt.Errorf("%s/%d: %w", topic.Topic, p.Partition, err))
			}
		}
	}
	return result, nil
}
