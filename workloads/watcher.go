package workloads

import (
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
	"github.com/brokerlab/brokerlab/workloads/internal/watch"
)

// Watcher polls a cluster that cannot report its own events, and emits those that the answers imply. They come late
// and may skip a state, so a history that holds them must say Polled in its header.
type Watcher struct {
	brokers *watch.Brokers
	quorum  *watch.Quorum
	groups  *watch.Groups
}

// StartWatcher watches the brokers, the quorum, some topics and some groups. With groups it watches the offsets topic
// too. It waits for whatever is not there yet, creates no topic, and records nothing in env.
func StartWatcher(env Env, topics, groups []string, emit func(event.Event)) *Watcher {
	config := must(client.ParseConfig(settings.Consumer.Values(map[string]string{
		"request.timeout.ms": "2000", "reconnect.backoff.ms": "200", "retry.backoff.max.ms": "250",
		"socket.connection.setup.timeout.ms": "2000", "socket.connection.setup.timeout.max.ms": "2000",
	})))
	env.locate(&config)
	if len(groups) > 0 {
		topics = append([]string{watch.OffsetsTopic}, topics...)
	}
	w := &Watcher{quorum: watch.StartQuorum(env.Host, config, emit), groups: watch.StartGroups(env.Host, config, groups, emit)}
	w.brokers = watch.StartBrokers(env.Host, config, topics, func(e event.Event) {
		w.groups.Observe(e)
		emit(e)
	})
	return w
}

// Serves reports whether a broker answered its last poll, and counted itself among the live brokers. Each time that
// this becomes true, the watcher emits NodeReady.
func (w *Watcher) Serves(broker int32) bool { return w.brokers.Serves(broker) }

// Stop ends the watcher at once.
func (w *Watcher) Stop() {
	w.brokers.Stop()
	w.quorum.Stop()
	w.groups.Stop()
}

// WatchedKinds lists the kinds of event that a watcher can emit.
func WatchedKinds() []string {
	return []string{
		event.NodeReady{}.Kind(), event.BrokerFenced{}.Kind(), event.BrokerUnfenced{}.Kind(),
		event.PartitionChanged{}.Kind(), event.ControllerElected{}.Kind(),
		event.GroupRebalancing{}.Kind(), event.GroupRebalanced{}.Kind(), event.MemberRemoved{}.Kind(),
	}
}
