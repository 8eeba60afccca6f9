package brokertest

import (
	"time"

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
	brokers, controllers int
	config               map[string]string
	topics               []Topic
	timeout              time.Duration
}

func newSetup(options []Option) setup {
	s := setup{
		brokers: defaultBrokers, controllers: defaultControllers, config: loopback.QuickTimeouts(), timeout: defaultTimeout,
	}
	for _, option := range options {
		if option.apply != nil {
			option.apply(&s)
		}
	}
	return s
}

// WithBrokers sets the number of brokers, whose ids count from 1. The default is 3. With fewer, the internal topics
// have as many replicas as there are brokers.
func WithBrokers(n int) Option { return Option{func(s *setup) { s.brokers = n }} }

// WithControllers sets the number of separate controllers. The default is 1, so that any number of brokers can fail
// without taking the quorum along. With 0, the first three brokers are the controllers too.
func WithControllers(n int) Option { return Option{func(s *setup) { s.controllers = n }} }

// WithConfig gives every broker and controller one of Kafka's settings, such as min.insync.replicas. It may be
// repeated, and takes precedence over the cluster's short timeouts.
func WithConfig(name, value string) Option {
	return Option{func(s *setup) { s.config[name] = value }}
}

// WithTopics creates topics before the cluster is handed over. It may be repeated.
func WithTopics(topics ...Topic) Option {
	return Option{func(s *setup) { s.topics = append(s.topics, topics...) }}
}

// WithTimeout sets how long a method may wait before it fails. The default is 30 seconds, and starting the cluster is
// never given less.
func WithTimeout(d time.Duration) Option { return Option{func(s *setup) { s.timeout = d }} }
