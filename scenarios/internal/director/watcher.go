package director

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/cluster/trigger"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads"
)

// viewPatience bounds the wait for the watcher's first sight of the cluster, which may never show a controller.
const viewPatience = 5 * time.Second

// Polls reports whether a fault's "on" can wait for an event when the servers run outside this program.
func Polls(name string) bool {
	followsFromPartitions := slices.Contains(trigger.Names(), name) && !slices.Contains(event.Kinds(), name)
	return followsFromPartitions || name == event.NodeExited{}.Kind() || slices.Contains(workloads.WatchedKinds(), name)
}

// startWatcher polls from a machine of its own, which no fault cuts off.
func (d *director) startWatcher() {
	var topics []string
	for _, t := range d.scenario.Topics {
		topics = append(topics, t.Name)
	}
	groups, served := d.nodes.ConsumerGroups(), map[int32]bool{}
	observe := func(e event.Event) {
		if ready, ok := e.(event.NodeReady); ok {
			served[ready.Node] = true
			d.brokersServe = len(served) >= d.nodes.Brokers
		}
		d.cluster.Observe(WatcherName, e)
	}
	d.world.Machine(WatcherName).Start(host.Process{
		Boot: func(h host.Host) {
			workloads.StartWatcher(d.env(h, WatcherName, 1), topics, groups, func(e event.Event) { d.machine.Post(func() { observe(e) }) })
		},
		Exited: func(err error) { d.machine.Post(func() { d.host.Exit(err) }) },
	})
}

// noteExit keeps the start from waiting for an outside server that refuses to run.
func (d *director) noteExit(e event.Event) {
	if _, ok := e.(event.NodeExited); ok && d.world.Server != nil {
		d.serverFailed = true
	}
}

// awaitView lets the watcher see the cluster as it is before time 0.
func (d *director) awaitView(then func()) {
	if d.world.Server == nil {
		then()
		return
	}
	view, deadline := d.cluster.View(), d.host.Now()+viewPatience
	unseen := func(t history.Topic) bool {
		_, ok := view.Partition(event.TopicPartition{Topic: t.Name, Partition: t.Partitions - 1})
		return !ok
	}
	topics := d.topics()
	if len(d.groups()) > 0 {
		topics = append(topics, history.Topic{Name: broker.OffsetsTopic, Partitions: 1})
	}
	d.await(func() bool {
		_, elected := view.ActiveController()
		return elected && !slices.ContainsFunc(topics, unseen) || d.host.Now() > deadline
	}, then)
}
