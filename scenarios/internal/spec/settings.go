package spec

import (
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/internal/settings"
)

// sentinelBatchBytes has room for the batch that ends each partition of a run.
const sentinelBatchBytes = 100

// ClientNotice names the clients' settings that the lab's client ignores, on any target.
func ClientNotice(s Scenario) settings.Notice {
	var notices []settings.Notice
	for _, p := range s.Producers {
		notices = append(notices, settings.Producer.Notice(p.Config))
	}
	for _, c := range Readers(s) {
		notices = append(notices, settings.Consumer.Notice(c.Config))
	}
	for _, p := range s.Pipelines {
		notices = append(notices, settings.Producer.Notice(settings.Producer.Known(p.Config)))
	}
	return settings.Join(notices...)
}

// Notice is about all the settings of a valid scenario, when it runs on brokerlab's own brokers.
func Notice(s Scenario) settings.Notice {
	notices := []settings.Notice{ClientNotice(s), brokerNotice(s.Cluster.Config)}
	for _, node := range s.Cluster.Nodes {
		notices = append(notices, brokerNotice(node.Config))
	}
	for _, t := range s.Topics {
		notices = append(notices, settings.Topic.Notice(t.Config))
	}
	return settings.Join(notices...)
}

func brokerNotice(config Config) settings.Notice {
	notice, kept := settings.Broker.Notice(config), withoutSecurity(config)
	for name := range config {
		if _, ok := kept[name]; !ok {
			notice.IgnoredSettings = append(notice.IgnoredSettings, name)
		}
	}
	return notice
}

// settingsFit refuses settings that are each valid, and under which a client could never begin, or a run never end.
func (v *validator) settingsFit() {
	for i, t := range v.Topics {
		if limit := settings.TopicValues(t.Config, v.Cluster.Config).Int("max.message.bytes"); limit < sentinelBatchBytes {
			v.refuse(path{"topics"}.index(i), "the largest batch of %s is %d bytes, and the record that ends a run needs %d; "+
				"raise max.message.bytes, or message.max.bytes in cluster.config", t.Name, limit, sentinelBatchBytes)
		}
	}
	for i, p := range v.Producers {
		if p.Transaction != nil {
			v.transactionsFit(path{"producers"}.index(i), p.Config)
		}
	}
	for i, c := range v.Consumers {
		if c.Group != "" {
			v.groupFits(path{"consumers"}.index(i), c.Config)
		}
	}
	for i, p := range v.Pipelines {
		if v.groupFits(path{"pipelines"}.index(i), p.Config); p.Guarantee == ExactlyOnce {
			v.transactionsFit(path{"pipelines"}.index(i), p.Config)
		}
	}
}

func (v *validator) groupFits(p path, config Config) {
	member, brokers := settings.Consumer.Values(config), settings.Broker.Values(v.Cluster.Config)
	v.replicasFit("offsets.topic.replication.factor")
	if protocols := brokers.String("group.coordinator.rebalance.protocols"); strings.EqualFold(member.String("group.protocol"), "consumer") {
		if !strings.Contains(protocols, "consumer") {
			v.refuse(p.to("config").to("group.protocol"), "the cluster's group.coordinator.rebalance.protocols is %q; add consumer to it", protocols)
		}
		return
	}
	session := member.Int("session.timeout.ms")
	if session < brokers.Int("group.min.session.timeout.ms") {
		v.refuseBeyond(p, "session.timeout.ms", session, "group.min.session.timeout.ms")
	} else if session > brokers.Int("group.max.session.timeout.ms") {
		v.refuseBeyond(p, "session.timeout.ms", session, "group.max.session.timeout.ms")
	}
}

func (v *validator) transactionsFit(p path, config Config) {
	v.replicasFit("transaction.state.log.replication.factor")
	timeout := settings.Producer.Values(config).Int("transaction.timeout.ms")
	if timeout > settings.Broker.Values(v.Cluster.Config).Int("transaction.max.timeout.ms") {
		v.refuseBeyond(p, "transaction.timeout.ms", timeout, "transaction.max.timeout.ms")
	}
}

func (v *validator) refuseBeyond(p path, name string, value int, bound string) {
	v.refuse(p.to("config").to(name), "brokers refuse %s=%d, since their %s is %s; change it, or add \"%[3]s: %[2]d\" to cluster.config",
		name, value, bound, settings.Broker.Values(v.Cluster.Config).String(bound))
}

// replicasFit is for an internal topic that the run needs. It speaks once, however many clients need the topic.
func (v *validator) replicasFit(name string) {
	replicas, _ := strconv.Atoi(strings.TrimSpace(v.Cluster.Config[name]))
	if replicas > v.Cluster.Brokers && len(v.problems) == 0 {
		v.refuse(path{"cluster", "config", name}, "%s is %d, but cluster.brokers is %d, so the topic could never be created; lower it",
			name, replicas, v.Cluster.Brokers)
	}
}
