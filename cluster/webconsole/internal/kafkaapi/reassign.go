package kafkaapi

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/jsonhttp"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"
	"github.com/brokerlab/brokerlab/internal/reassign"
)

func (a api) plan(r *http.Request) (Plan, error) {
	body, err := jsonhttp.Read[PlanRequest](r)
	if err != nil {
		return Plan{}, err
	}
	if len(body.Topics) == 0 || len(body.Brokers) == 0 {
		return Plan{}, badRequest(`a plan needs "topics" to move and "brokers" to hold them`)
	}
	state, err := a.current(r.Context())
	if err != nil {
		return Plan{}, err
	}
	current, err := assignmentOf(state, body.Topics)
	if err != nil {
		return Plan{}, err
	}
	brokers := make([]reassign.Broker, len(body.Brokers))
	for i, id := range body.Brokers {
		if err := checkLive(state, id); err != nil {
			return Plan{}, err
		}
		brokers[i] = reassign.Broker{ID: id, Rack: state.Broker(id).Rack}
	}
	proposed, err := reassign.Generate(current, brokers)
	if errors.Is(err, reassign.ErrSomeRacks) {
		return Plan{}, jsonhttp.Errorf(http.StatusConflict, "%w: use reassign-partitions --generate --disable-rack-aware", err)
	} else if err != nil {
		return Plan{}, badRequest("%w", err)
	}
	return Plan{Current: []byte(current.JSON()), Proposed: []byte(proposed.JSON())}, nil
}

// assignmentOf takes a partition that is moving to be where it is going, lest a plan raise its replication factor.
func assignmentOf(state *observe.State, topics []string) (reassign.Assignment, error) {
	current := reassign.Assignment{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(topics))) {
		topic, err := topicIn(state, name)
		if err != nil {
			return nil, err
		}
		for _, p := range topic.Partitions {
			current[reassign.Partition{Topic: name, Index: p.Partition}] = target(&p)
		}
	}
	return current, nil
}

func target(p *observe.Partition) []int32 {
	return slices.DeleteFunc(slices.Clone(p.Replicas), func(id int32) bool { return slices.Contains(p.Removing, id) })
}

func checkLive(state *observe.State, id int32) error {
	switch b := state.Broker(id); {
	case b == nil:
		return badRequest("there is no broker %d", id)
	case b.Fenced:
		return jsonhttp.Errorf(http.StatusConflict, "broker %d is fenced, so it can take no replica", id)
	}
	return nil
}

// reassign starts a plan. It checks all of it first, since the controller would start the sound parts of a bad one.
func (a api) reassign(r *http.Request) (Done, error) {
	targets, err := readPlan(r)
	if err != nil {
		return Done{}, err
	}
	state, err := a.current(r.Context())
	if err != nil {
		return Done{}, err
	}
	req, err := reassignmentRequest(state, targets)
	if err != nil {
		return Done{}, err
	}
	resp, err := change(r.Context(), a.observer, state, req.RequestWith)
	if err == nil {
		err = refusal(resp.ErrorCode, resp.ErrorMessage)
	}
	if err != nil {
		return Done{}, err
	}
	var result outcome
	for _, topic := range resp.Topics {
		for _, p := range topic.Partitions {
			result.add(reassign.Partition{Topic: topic.Topic, Index: p.Partition}, refusal(p.ErrorCode, p.ErrorMessage))
		}
	}
	text, err := result.report("reassign "+nameTopics(targets.Topics()), "given new replicas")
	if err != nil {
		return Done{}, err
	}
	return a.done(r.Context(), text, result.shown(func(name reassign.Partition, p *observe.Partition) bool {
		return slices.Equal(target(p), targets[name])
	})), nil
}

func readPlan(r *http.Request) (reassign.Assignment, error) {
	body, err := jsonhttp.Read[Reassignment](r)
	if err != nil {
		return nil, err
	}
	if body.Plan == nil {
		return nil, badRequest(`give "plan", a reassignment file such as the "proposed" of /api/reassignments/plan`)
	}
	plan, err := reassign.ParsePlan(body.Plan)
	if err != nil {
		return nil, badRequest("the plan is not usable: %.2000s", err)
	}
	if len(plan.Placements) > 0 {
		return nil, badRequest(`a broker has one log folder: make each of "log_dirs" %q, or leave them out`, reassign.AnyLogDir)
	}
	return plan.Assignment, nil
}

// reassignmentRequest leaves out the partitions that are as the plan wants them.
func reassignmentRequest(state *observe.State, targets reassign.Assignment) (*kmsg.AlterPartitionAssignmentsRequest, error) {
	req := kmsg.NewPtrAlterPartitionAssignmentsRequest()
	for _, name := range reassign.Sorted(targets) {
		p, err := partitionIn(state, name.Topic, name.Index)
		if err != nil {
			return nil, err
		}
		for _, id := range targets[name] {
			if err := checkLive(state, id); err != nil && !slices.Contains(p.Replicas, id) {
				return nil, err
			}
		}
		if slices.Equal(target(p), targets[name]) {
			continue
		}
		if n := len(req.Topics); n == 0 || req.Topics[n-1].Topic != name.Topic {
			req.Topics = append(req.Topics, kmsg.AlterPartitionAssignmentsRequestTopic{Topic: name.Topic})
		}
		topic := &req.Topics[len(req.Topics)-1]
		topic.Partitions = append(topic.Partitions, kmsg.AlterPartitionAssignmentsRequestTopicPartition{Partition: name.Index, Replicas: targets[name]})
	}
	return req, nil
}

func nameTopics(topics []string) string {
	const maxNamed = 3
	if len(topics) > maxNamed {
		return counted(len(topics), "topic")
	}
	return strings.Join(topics, ", ")
}
