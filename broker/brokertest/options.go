package brokertest

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/fault"

	"github.com/brokerlab/brokerlab/cluster/loopback"
)

const (
	defaultBrokers     = 3
	defaultControllers = 1
	defaultTimeout     = 30 * time.Second
)

// An Option changes the cluster that [New] or [Start] makes.
type Option struct{ apply func(*setup) }

type setup struct {
	cluster.Spec
	topics  []Topic
	timeout time.Duration
}

func newSetup(options []Option) setup {
	s := setup{timeout: defaultTimeout, Spec: cluster.Spec{
		Brokers: defaultBrokers, Controllers: defaultControllers, Config: loopback.QuickTimeouts(), NodeConfig: map[string]map[string]string{},
	}}
	for _, option := range options {
		if option.apply != nil {
			option.apply(&s)
		}
	}
	return s
}

// WithBrokers sets the number of brokers, whose ids count from 1. The default is 3. With fewer, the internal topics
// have as many replicas as there are brokers.
func WithBrokers(n int) Option { return Option{func(s *setup) { s.Brokers = n }} }

// WithControllers sets the number of separate controllers. The default is 1, so that any number of brokers can fail
// without taking the quorum along. With 0, the first three brokers are the controllers too.
func WithControllers(n int) Option { return Option{func(s *setup) { s.Controllers = n }} }

// WithConfig gives every broker and controller one of Kafka's settings, such as min.insync.replicas. It may be
// repeated, and takes precedence over the cluster's short timeouts.
func WithConfig(name, value string) Option {
	return Option{func(s *setup) { s.Config[name] = value }}
}

// WithBrokerConfig gives one broker a setting of its own, which takes precedence over [WithConfig].
func WithBrokerConfig(id int32, name, value string) Option {
	return Option{func(s *setup) {
		broker := fault.BrokerName(id)
		if s.NodeConfig[broker] == nil {
			s.NodeConfig[broker] = map[string]string{}
		}
		s.NodeConfig[broker][name] = value
	}}
}

// WithBrokerIDs makes one broker for each id, in place of [WithBrokers].
func WithBrokerIDs(ids ...int32) Option {
	return Option{func(s *setup) { s.Brokers, s.IDs = len(ids), slices.Sorted(slices.Values(ids)) }}
}

// WithZones deals the brokers over some zones in turn, and the controllers likewise. A broker's zone is its
// broker.rack, so the replicas of a partition are spread over them. See [Zone].
func WithZones(names ...string) Option { return Option{func(s *setup) { s.Zones.Names = names }} }

// WithZoneLatency adds d to each direction of the links between nodes in different zones. Your clients are in none.
func WithZoneLatency(d time.Duration) Option { return Option{func(s *setup) { s.ZoneLatency = d }} }

// WithStartTime makes a broker or controller that is restarted take d before it listens.
func WithStartTime(d time.Duration) Option { return Option{func(s *setup) { s.StartTime = d }} }

// WithTopics creates topics before the cluster is handed over. It may be repeated.
func WithTopics(topics ...Topic) Option {
	return Option{func(s *setup) { s.topics = append(s.topics, topics...) }}
}

// WithTimeout sets how long a method may wait before it fails. The default is 30 seconds, and starting the cluster is
// never given less.
func WithTimeout(d time.Duration) Option { return Option{func(s *setup) { s.timeout = d }} }
