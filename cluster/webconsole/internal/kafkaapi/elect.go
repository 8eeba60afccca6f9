package kafkaapi

import (
	"net/http"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/jsonhttp"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"
	"github.com/brokerlab/brokerlab/internal/reassign"
)

// elect succeeds if any leader moved, or none needed to. Its text counts those that could not.
func (a api) elect(r *http.Request) (Done, error) {
	body, err := jsonhttp.Read[Election](r)
	if err != nil {
		return Done{}, err
	}
	state, err := a.current(r.Context())
	if err != nil {
		return Done{}, err
	}
	req, text := kmsg.NewPtrElectLeadersRequest(), "elect preferred leaders"
	if body.Topic != "" {
		topic, err := topicIn(state, body.Topic)
		if err != nil {
			return Done{}, err
		}
		req.Topics, text = []kmsg.ElectLeadersRequestTopic{{Topic: topic.Name}}, text+" in "+topic.Name
		for _, p := range topic.Partitions {
			req.Topics[0].Partitions = append(req.Topics[0].Partitions, p.Partition)
		}
	}
	resp, err := change(r.Context(), a.observer, state, req.RequestWith)
	if err == nil {
		err = refusal(resp.ErrorCode, nil)
	}
	if err != nil {
		return Done{}, err
	}
	result := electionOutcome(resp)
	if text, err = result.report(text, "moved"); err != nil {
		return Done{}, err
	}
	return a.done(r.Context(), text, result.shown(func(_ reassign.Partition, p *observe.Partition) bool { return p.Leader == p.Replicas[0] })), nil
}

func electionOutcome(resp *kmsg.ElectLeadersResponse) (result outcome) {
	for _, topic := range resp.Topics {
		for _, p := range topic.Partitions {
			if p.ErrorCode != kerr.ElectionNotNeeded.Code {
				result.add(reassign.Partition{Topic: topic.Topic, Index: p.Partition}, refusal(p.ErrorCode, p.ErrorMessage))
			}
		}
	}
	return result
}
