package cluster

import (
	"fmt"
	"maps"
	"slices"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// adminClientID is that of the lab's own requests, which no fault on links meets.
const adminClientID = "brokerlab"

// Run begins an administrator's job on the cluster.
func (c *Cluster) Run(work func(*admin.Client) error, done func(error)) *admin.Client {
	return c.run(adminClientID, work, done)
}

func (c *Cluster) run(clientID string, work func(*admin.Client) error, done func(error)) (job *admin.Client) {
	job = admin.Run(admin.Env{Host: c.As(c.director, security.LabUser), Post: c.post, Directory: directory{c}, ClientID: clientID}, work, func(err error) {
		c.jobs = without(c.jobs, []*admin.Client{job})
		done(err)
	})
	c.jobs = append(c.jobs, job)
	return job
}

// CancelJobs ends every job. A job holds a goroutine, so whoever ends the director's machine must call this: in its
// last turn, or once it has had that.
func (c *Cluster) CancelJobs(cause error) {
	for len(c.jobs) > 0 {
		c.jobs[0].Cancel(cause)
	}
}

// AwaitLeaders waits until each of some partitions has a leader that serves, and that every live broker names.
func (c *Cluster) AwaitLeaders(a *admin.Client, partitions []event.TopicPartition) error {
	if len(partitions) == 0 {
		return nil
	}
	awaited, topics := map[event.TopicPartition]bool{}, map[string]bool{}
	for _, tp := range partitions {
		if err := a.Persist(func() error { return admin.Passing(c.CheckLed(tp)) }); err != nil {
			return err
		}
		awaited[tp], topics[tp.Topic] = true, true
	}
	return a.Persist(func() error {
		return a.CheckKnown(slices.Sorted(maps.Keys(topics)), func(tp event.TopicPartition, shown kmsg.MetadataResponseTopicPartition) bool {
			return !awaited[tp] || a.ShowsLeader(tp, shown)
		})
	})
}

// directory is the cluster as an administrator's job sees it.
type directory struct{ *Cluster }

func (d directory) Addr(broker int32) (string, error) {
	n := d.server(broker)
	switch {
	case n == nil || !n.Broker:
		return "", fmt.Errorf("there is no broker %d", broker)
	case n.state() != Running:
		return "", fmt.Errorf("%s is %s", n.Name, n.state())
	}
	return n.place.Addr, nil
}

func (d directory) Partition(tp event.TopicPartition) (event.PartitionChanged, bool) {
	return d.view.Partition(tp)
}

func (d directory) OffsetsPartition(group string) event.TopicPartition {
	partitions := settings.Broker.Values(d.spec.Config).Int("offsets.topic.num.partitions")
	return event.TopicPartition{Topic: broker.OffsetsTopic, Partition: broker.GroupPartition(group, partitions)}
}
