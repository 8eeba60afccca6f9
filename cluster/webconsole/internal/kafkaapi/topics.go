package kafkaapi

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/jsonhttp"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"
)

func (a api) createTopic(r *http.Request) (Done, error) {
	body, err := jsonhttp.Read[NewTopic](r)
	if err != nil {
		return Done{}, err
	}
	if body.Name == "" {
		return Done{}, badRequest(`a topic needs a "name"`)
	}
	state, err := a.current(r.Context())
	if err != nil {
		return Done{}, err
	}
	resp, err := change(r.Context(), a.observer, state, body.request().RequestWith)
	if err != nil {
		return Done{}, err
	}
	made := resp.Topics[0]
	if err := refusal(made.ErrorCode, made.ErrorMessage); err != nil {
		return Done{}, err
	}
	text := fmt.Sprintf("create topic %s with %s and replication factor %d", body.Name, counted(int(made.NumPartitions), "partition"), made.ReplicationFactor)
	return a.done(r.Context(), text, serves(body.Name, 0)), nil
}

func (t NewTopic) request() *kmsg.CreateTopicsRequest {
	const clustersDefault = -1
	topic := kmsg.CreateTopicsRequestTopic{
		Topic: t.Name, NumPartitions: *cmp.Or(t.Partitions, new(int32(clustersDefault))), ReplicationFactor: *cmp.Or(t.ReplicationFactor, new(int16(clustersDefault))),
	}
	for _, name := range slices.Sorted(maps.Keys(t.Config)) {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: new(t.Config[name])})
	}
	req := kmsg.NewPtrCreateTopicsRequest()
	req.Topics = []kmsg.CreateTopicsRequestTopic{topic}
	return req
}

// serves holds once a topic has partitions from an index on, and those of their leaders that can answer do.
func serves(name string, from int) func(*observe.State) bool {
	return func(state *observe.State) bool {
		topic := state.Topic(name)
		return topic != nil && len(topic.Partitions) > from && !slices.ContainsFunc(topic.Partitions[from:], func(p observe.Partition) bool {
			leader := state.Broker(p.Leader)
			return p.Stale && leader != nil && leader.Reachable
		})
	}
}

// usersTopic finds the topic in a request's path. Coordinators find their groups and transactions by their topics'
// partition counts, so those topics are not to be changed at a button's press.
func (a api) usersTopic(r *http.Request) (*observe.State, *observe.Topic, error) {
	state, err := a.current(r.Context())
	if err != nil {
		return nil, nil, err
	}
	topic, err := topicIn(state, r.PathValue("topic"))
	if err == nil && topic.Internal {
		err = badRequest("%s is an internal topic, which the console does not change", topic.Name)
	}
	return state, topic, err
}

func (a api) deleteTopic(r *http.Request) (Done, error) {
	state, topic, err := a.usersTopic(r)
	if err != nil {
		return Done{}, err
	}
	req := kmsg.NewPtrDeleteTopicsRequest()
	req.Topics = []kmsg.DeleteTopicsRequestTopic{{TopicID: topic.UUID}}
	resp, err := change(r.Context(), a.observer, state, req.RequestWith)
	if err == nil {
		err = refusal(resp.Topics[0].ErrorCode, resp.Topics[0].ErrorMessage)
	}
	if err != nil {
		return Done{}, err
	}
	return a.done(r.Context(), "delete topic "+topic.Name, func(state *observe.State) bool {
		now := state.Topic(topic.Name)
		return now == nil || now.ID != topic.ID
	}), nil
}

func (a api) addPartitions(r *http.Request) (Done, error) {
	body, err := jsonhttp.Read[Growth](r)
	if err != nil {
		return Done{}, err
	}
	if body.Count < 1 {
		return Done{}, badRequest(`give "count", the number of partitions that the topic is to have in all`)
	}
	state, topic, err := a.usersTopic(r)
	if err != nil {
		return Done{}, err
	}
	req := kmsg.NewPtrCreatePartitionsRequest()
	req.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: topic.Name, Count: body.Count}}
	resp, err := change(r.Context(), a.observer, state, req.RequestWith)
	if err == nil {
		err = refusal(resp.Topics[0].ErrorCode, resp.Topics[0].ErrorMessage)
	}
	if err != nil {
		return Done{}, err
	}
	text := fmt.Sprintf("grow topic %s from %d to %d partitions", topic.Name, len(topic.Partitions), body.Count)
	return a.done(r.Context(), text, serves(topic.Name, len(topic.Partitions))), nil
}
