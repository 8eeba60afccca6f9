package workloads

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// setupRetryWait parts one question from the next while a cluster is getting ready.
const setupRetryWait = 50 * time.Millisecond

// TopicSpec describes a topic to create.
type TopicSpec struct {
	Name string
	// Partitions and Replication take the cluster's defaults if 0.
	Partitions  int32
	Replication int
	// Replicas, if given, lists the brokers of each partition, in place of Partitions and Replication.
	Replicas [][]int32
	Config   map[string]string
}

type topicCreator struct {
	host     host.Host
	client   *client.Client
	deadline *host.Alarm
	done     func(error)

	names     []string
	uncreated []TopicSpec
	// unanswered is set once a request may have created its topics without saying so.
	unanswered bool
	// satisfied is the brokers that have shown every topic in good health.
	satisfied []*client.Node
	asking    bool
	askAt     time.Duration
	obstacle  error
}

// CreateTopics creates topics, and waits until every broker shows each partition with a leader and a full ISR. It
// waits also for a cluster that is still starting. A topic that exists already is an error.
func CreateTopics(env Env, topics []TopicSpec, timeout time.Duration, done func(error)) {
	t := &topicCreator{host: env.Host, done: done, uncreated: slices.Clone(topics), askAt: env.Host.Now()}
	t.obstacle = fmt.Errorf("no answer from %v", env.Bootstrap)
	for _, topic := range topics {
		t.names = append(t.names, topic.Name)
	}
	t.client = env.labClient(t.step)
	t.deadline = host.NewAlarm(env.Host, func() {
		t.finish(fmt.Errorf("the topics were not ready within %v: %w", timeout, t.obstacle))
	})
	t.deadline.Set(timeout)
}

func (t *topicCreator) finish(err error) {
	t.deadline.Stop()
	t.client.Close()
	t.done(err)
}

func (t *topicCreator) step() {
	if t.asking || !t.client.IsBootstrapped() || !t.client.Reached(t.askAt) {
		return
	}
	if len(t.uncreated) > 0 {
		if n := t.client.LeastLoaded(); n != nil && n.Ready() {
			t.create(n)
		}
		return
	}
	for _, n := range t.client.Brokers() {
		if !slices.Contains(t.satisfied, n) {
			if n.Ready() {
				t.inspect(n)
			}
			return
		}
	}
	t.finish(nil)
}

func (t *topicCreator) retryLater(obstacle error) {
	t.obstacle, t.askAt = obstacle, t.host.Now()+setupRetryWait
	t.client.RequestMetadata()
}

func (t *topicCreator) create(n *client.Node) {
	req := kmsg.NewPtrCreateTopicsRequest()
	for _, topic := range t.uncreated {
		req.Topics = append(req.Topics, topic.request())
	}
	t.asking = true
	client.Ask(n, req, func(resp *kmsg.CreateTopicsResponse, err error) {
		t.asking = false
		if err != nil {
			t.unanswered = true
			t.retryLater(err)
			return
		}
		for _, created := range resp.Topics {
			if err := t.noteCreation(created); err != nil {
				t.finish(err)
				return
			}
		}
	})
}

// noteCreation returns an error that no retry can cure. Too few brokers is not one, as more may be starting.
func (t *topicCreator) noteCreation(created kmsg.CreateTopicsResponseTopic) error {
	code := kerr.ErrorForCode(created.ErrorCode)
	if code == nil || t.unanswered && errors.Is(code, kerr.TopicAlreadyExists) {
		t.uncreated = slices.DeleteFunc(t.uncreated, func(topic TopicSpec) bool { return topic.Name == created.Topic })
		return nil
	}
	err := fmt.Errorf("creating topic %s: %w", created.Topic, code)
	if created.ErrorMessage != nil {
		err = fmt.Errorf("creating topic %s: %s: %s", created.Topic, client.Reason(code), *created.ErrorMessage)
	}
	if !client.IsRetriable(code) && !client.IsAny(code, kerr.InvalidReplicationFactor, kerr.InvalidReplicaAssignment) {
		return err
	}
	t.unanswered = t.unanswered || client.IsRetriable(code)
	t.retryLater(err)
	return nil
}

func (s TopicSpec) request() kmsg.CreateTopicsRequestTopic {
	topic := kmsg.CreateTopicsRequestTopic{Topic: s.Name, NumPartitions: -1, ReplicationFactor: -1}
	if len(s.Replicas) == 0 && s.Partitions > 0 {
		topic.NumPartitions = s.Partitions
	}
	if len(s.Replicas) == 0 && s.Replication > 0 {
		topic.ReplicationFactor = int16(s.Replication)
	}
	for partition, replicas := range s.Replicas {
		topic.ReplicaAssignment = append(topic.ReplicaAssignment,
			kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(partition), Replicas: replicas})
	}
	for _, name := range slices.Sorted(maps.Keys(s.Config)) {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: new(s.Config[name])})
	}
	return topic
}

func (t *topicCreator) inspect(n *client.Node) {
	t.asking = true
	client.Ask(n, client.MetadataRequest(t.names, false), func(resp *kmsg.MetadataResponse, err error) {
		t.asking = false
		if err == nil {
			err = checkHealth(resp)
		}
		if err != nil {
			t.retryLater(fmt.Errorf("broker %d: %w", n.ID, err))
			return
		}
		t.satisfied = append(t.satisfied, n)
		for _, broker := range resp.Brokers {
			t.client.LearnBroker(broker.NodeID, broker.Host, broker.Port)
		}
	})
}

func checkHealth(resp *kmsg.MetadataResponse) error {
	for _, topic := range resp.Topics {
		if topic.Topic == nil {
			continue
		}
		if err := kerr.ErrorForCode(topic.ErrorCode); err != nil {
			return fmt.Errorf("topic %s: %w", *topic.Topic, err)
		}
		for _, p := range topic.Partitions {
			if p.Leader < 0 || len(p.ISR) < len(p.Replicas) {
				return fmt.Errorf("%s/%d has leader %d and ISR %v of %v", *topic.Topic, p.Partition, p.Leader, p.ISR, p.Replicas)
			}
		}
	}
	return nil
}
