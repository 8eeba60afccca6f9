package director

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/scenarios/internal/spec"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/workloads"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// setUp creates the topics, and waits until every broker shows each partition with a leader and a full ISR. If there
// are groups, it also has the cluster create and load its offsets topic. A fault at the start of a run could
// otherwise leave too few brokers to create it, which a cluster that has been in use never meets.
func (d *director) setUp(done func(error)) (cancel func(error)) {
	var topics []admin.Topic
	var names []string
	for _, t := range d.scenario.Topics {
		names = append(names, t.Name)
		topics = append(topics, admin.Topic{
			Name: t.Name, Partitions: int32(t.Partitions), Replication: t.Replication, Replicas: evened(t.Replicas), Config: t.Config,
		})
	}
	job := d.cluster.Run(func(a *admin.Client) error {
		if err := a.CreateTopics(topics...); err != nil {
			return err
		}
		err := a.Persist(func() error { return a.CheckKnown(names, admin.IsInSync) })
		if err == nil {
			err = d.addReplicas(a)
		}
		if err == nil {
			err = d.setUpAccess(a)
		}
		if groups := d.groups(); err == nil && len(groups) > 0 {
			err = a.Await(func(done func()) {
				workloads.ReadCommitted(d.labEnv(d.host, cluster.DirectorName, 1), groups, setupTimeout, done)
			})
		}
		if err != nil {
			return err
		}
		return d.awaitView(a)
	}, done)
	d.host.After(setupTimeout, func() { job.Cancel(fmt.Errorf("the topics were not ready within %v", setupTimeout)) })
	return job.Cancel
}

// setUpAccess returns once every broker has the scenario's users, ACLs and quotas.
func (d *director) setUpAccess(a *admin.Client) error {
	err := d.cluster.AddScramUsers(a)
	if acls := spec.ACLsOf(d.scenario); err == nil && len(acls) > 0 {
		if err = a.Persist(func() error { return a.CreateACLs(acls) }); err == nil {
			err = a.AwaitACL(acls[len(acls)-1])
		}
	}
	if quotas := spec.QuotasOf(d.scenario); err == nil && len(quotas) > 0 {
		err = a.SetQuotas(quotas)
	}
	return err
}

// evened cuts the replicas of each partition down to the fewest that any has, since Kafka creates no other topic.
func evened(replicas [][]int32) (even [][]int32) {
	fewest := math.MaxInt
	for _, ids := range replicas {
		fewest = min(fewest, len(ids))
	}
	for _, ids := range replicas {
		even = append(even, ids[:fewest])
	}
	return even
}

// addReplicas gives back those that evened took.
func (d *director) addReplicas(a *admin.Client) error {
	for _, t := range d.scenario.Topics {
		even := evened(t.Replicas)
		if slices.EqualFunc(even, t.Replicas, slices.Equal) {
			continue
		}
		for i, ids := range t.Replicas {
			if err := a.Persist(func() error { return a.Reassign(event.TopicPartition{Topic: t.Name, Partition: int32(i)}, ids) }); err != nil {
				return err
			}
		}
		isPlaced := func(tp event.TopicPartition, shown kmsg.MetadataResponseTopicPartition) bool {
			return admin.IsInSync(tp, shown) && slices.Equal(shown.Replicas, t.Replicas[tp.Partition])
		}
		if err := a.Persist(func() error { return a.CheckKnown([]string{t.Name}, isPlaced) }); err != nil {
			return err
		}
	}
	return nil
}

// controllerPatience bounds the wait for polls to show an active controller, which they never may.
const controllerPatience = 5 * time.Second

// awaitView waits until the engine too knows the cluster as it is before time 0. Polls tell it late.
func (d *director) awaitView(a *admin.Client) error {
	topics, deadline := d.topics(), d.host.Now()+controllerPatience
	if len(d.groups()) > 0 {
		topics = append(topics, history.Topic{Name: broker.OffsetsTopic})
	}
	return a.Persist(func() error {
		if _, elected := d.cluster.ActiveController(); !elected && d.host.Now() < deadline {
			return admin.Passing(errors.New("there is no active controller"))
		}
		for _, t := range topics {
			if len(d.cluster.View().PartitionsOf(t.Name)) == 0 {
				return admin.Passing(fmt.Errorf("there is no topic %s", t.Name))
			}
		}
		return nil
	})
}
