package rig

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/wire"
)

// Answer is a response that may not have come yet.
type Answer[R kmsg.Response] struct {
	cluster  *Cluster
	Response R
	Err      error
	Came     bool
}

// Dial returns a new connection to a broker.
func (c *Cluster) Dial(id int32) *wire.Client {
	return wire.NewClient(c.Client, Name(id)+":9092", "test")
}

// SendOn sends a request, and does not wait.
func SendOn[R kmsg.Response](c *Cluster, client *wire.Client, req kmsg.Request) *Answer[R] {
	a := &Answer[R]{cluster: c}
	c.World.Machine("client").Post(func() {
		wire.Ask(client, req, Patience/2, func(resp R, err error) { a.Response, a.Err, a.Came = resp, err, true })
	})
	return a
}

// Wait returns the response, and fails the test if none comes.
func (a *Answer[R]) Wait() R {
	a.cluster.T.Helper()
	a.cluster.Await("the answer comes", func() bool { return a.Came })
	if a.Err != nil {
		a.cluster.T.Fatal(a.Err)
	}
	return a.Response
}

// Ask sends a request to a broker, and waits for its answer.
func Ask[R kmsg.Response](c *Cluster, id int32, req kmsg.Request) R {
	c.T.Helper()
	return SendOn[R](c, c.Dial(id), req).Wait()
}

// CreateTopic makes a topic with one partition for each list of replicas, and lets the followers find their leaders.
func (c *Cluster) CreateTopic(replicas [][]int32, config ...string) {
	c.T.Helper()
	spec := kmsg.CreateTopicsRequestTopic{Topic: Topic, NumPartitions: -1, ReplicationFactor: -1}
	for i, ids := range replicas {
		spec.ReplicaAssignment = append(spec.ReplicaAssignment, kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(i), Replicas: ids})
	}
	for key, value := range Pairs(config) {
		spec.Configs = append(spec.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
	}
	resp := Ask[*kmsg.CreateTopicsResponse](c, 1, &kmsg.CreateTopicsRequest{Version: 7, TimeoutMillis: 30_000, Topics: []kmsg.CreateTopicsRequestTopic{spec}})
	RequireCode(c.T, resp.Topics[0].ErrorCode, nil)
	c.World.RunFor(2 * time.Second)
}

// DeleteTopic deletes the topic, and requires the outcome.
func (c *Cluster) DeleteTopic(version int16, want *kerr.Error) {
	c.T.Helper()
	resp := Ask[*kmsg.DeleteTopicsResponse](c, 1, &kmsg.DeleteTopicsRequest{
		Version: version, TopicNames: []string{Topic}, Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: new(Topic)}},
	})
	RequireCode(c.T, resp.Topics[0].ErrorCode, want)
	c.World.RunFor(time.Second)
}

// GrowTopic asks for a count of partitions, and requires the outcome.
func (c *Cluster) GrowTopic(count int32, want *kerr.Error, replicas ...[]int32) {
	c.T.Helper()
	asked := kmsg.CreatePartitionsRequestTopic{Topic: Topic, Count: count}
	for _, ids := range replicas {
		asked.Assignment = append(asked.Assignment, kmsg.CreatePartitionsRequestTopicAssignment{Replicas: ids})
	}
	resp := Ask[*kmsg.CreatePartitionsResponse](c, 1, &kmsg.CreatePartitionsRequest{Version: 3, Topics: []kmsg.CreatePartitionsRequestTopic{asked}})
	RequireCode(c.T, resp.Topics[0].ErrorCode, want)
	c.World.RunFor(time.Second)
}

// Reassign moves the first partition, or cancels its move if there is no target.
func (c *Cluster) Reassign(target ...int32) {
	c.T.Helper()
	resp := Ask[*kmsg.AlterPartitionAssignmentsResponse](c, 1, &kmsg.AlterPartitionAssignmentsRequest{
		Topics: []kmsg.AlterPartitionAssignmentsRequestTopic{
			{Topic: Topic, Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{Replicas: target}}},
		},
	})
	RequireCode(c.T, resp.Topics[0].Partitions[0].ErrorCode, nil)
	c.World.RunFor(20 * time.Millisecond)
}

// RequireCode requires an answer's error code. Nil stands for none.
func RequireCode(t *testing.T, code int16, want *kerr.Error) {
	t.Helper()
	if got := kerr.TypedErrorForCode(code); got != want {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

// RequireEqual ends the test unless got is want.
func RequireEqual[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}
