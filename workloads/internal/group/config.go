package group

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/workloads/internal/assignor"
	"github.com/brokerlab/brokerlab/workloads/internal/consumer"
)

// Config is a member's settings.
type Config struct {
	consumer.Config

	Group  string
	Topics []string
	// Instance is the id of a static member, or empty.
	Instance   string
	AutoCommit bool

	autoCommitInterval, maxPollInterval, apiTimeout time.Duration

	// incremental is group.protocol=consumer, under which the broker assigns and sets the pace.
	incremental    bool
	remoteAssignor string

	assignors                         []assignor.Assignor
	sessionTimeout, heartbeatInterval time.Duration
}

// ParseConfig reads settings that have each passed the catalog's check. It leaves Group and Topics to the caller.
func ParseConfig(given map[string]string) (Config, error) {
	v := settings.Consumer.Values(given)
	c := Config{
		Instance:           v.String("group.instance.id"),
		AutoCommit:         v.Bool("enable.auto.commit"),
		autoCommitInterval: v.Millis("auto.commit.interval.ms"),
		maxPollInterval:    v.Millis("max.poll.interval.ms"),
		apiTimeout:         max(v.Millis("default.api.timeout.ms"), time.Millisecond),
		incremental:        strings.EqualFold(v.String("group.protocol"), "consumer"),
		remoteAssignor:     v.String("group.remote.assignor"),
		sessionTimeout:     v.Millis("session.timeout.ms"),
		heartbeatInterval:  max(v.Millis("heartbeat.interval.ms"), time.Millisecond),
	}
	var err error
	if c.Config, err = consumer.ParseConfig(given); err != nil {
		return c, err
	}
	if v.IsSet("group.instance.id") && c.Instance == "" {
		return c, errors.New("group.instance.id: it cannot be empty")
	}
	foreign := []string{"group.remote.assignor"}
	if c.incremental {
		foreign = []string{"partition.assignment.strategy", "session.timeout.ms", "heartbeat.interval.ms"}
	}
	if i := slices.IndexFunc(foreign, v.IsSet); i >= 0 {
		return c, fmt.Errorf("%s cannot be set when group.protocol=%s", foreign[i], v.String("group.protocol"))
	}
	if c.heartbeatInterval >= c.sessionTimeout {
		return c, fmt.Errorf("heartbeat.interval.ms=%d must be lower than session.timeout.ms=%d",
			c.heartbeatInterval.Milliseconds(), c.sessionTimeout.Milliseconds())
	}
	c.assignors, err = parseAssignors(v.List("partition.assignment.strategy"))
	return c, err
}

func parseAssignors(classes []string) (assignors []assignor.Assignor, err error) {
	for _, class := range classes {
		a, err := assignor.ForClass(class)
		if err != nil {
			return nil, fmt.Errorf("partition.assignment.strategy: %w", err)
		}
		if !slices.Contains(assignors, a) {
			assignors = append(assignors, a)
		}
	}
	if len(assignors) == 0 {
		return nil, errors.New("partition.assignment.strategy: it must name an assignor")
	}
	return assignors, nil
}

// isCooperative holds only if every assignor allows it, so the default list rebalances eagerly.
func (c *Config) isCooperative() bool {
	return len(c.assignors) == 1 && c.assignors[0] == assignor.CooperativeSticky
}
