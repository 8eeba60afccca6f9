package workloads

import (
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/placement"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
	"github.com/brokerlab/brokerlab/workloads/internal/watch"
)

// StartWatcher watches the brokers, the quorum, some topics and some groups. With groups it watches the offsets topic
// too. It waits for whatever is not there yet, creates no topic, and records nothing in env.
func StartWatcher(env Env, topics, groups []string, emit func(event.Event)) {
	config := must(client.ParseConfig(settings.Consumer.Values(map[string]string{
		"request.timeout.ms": "2000", "reconnect.backoff.ms": "200", "retry.backoff.max.ms": "250",
		"socket.connection.setup.timeout.ms": "2000", "socket.connection.setup.timeout.max.ms": "2000",
	})))
	env.locate(&config)
	if len(groups) > 0 {
		topics = append([]string{placement.OffsetsTopic}, topics...)
	}
	watch.StartQuorum(env.Host, config, emit)
	coordinators := watch.StartGroups(env.Host, config, groups, emit)
	watch.StartBrokers(env.Host, config, topics, func(e event.Event) {
		coordinators.Observe(e)
		emit(e)
	})
}

// WatchedKinds lists the kinds of event that a watcher can emit.
func WatchedKinds() []string {
	return []string{
		event.NodeReady{}.Kind(), event.BrokerFenced{}.Kind(), event.BrokerUnfenced{}.Kind(),
		event.PartitionChanged{}.Kind(), event.ControllerElected{}.Kind(),
		event.GroupRebalancing{}.Kind(), event.GroupRebalanced{}.Kind(), event.MemberRemoved{}.Kind(),
	}
}
