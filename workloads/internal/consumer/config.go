package consumer

import (
	"errors"
	"time"

	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

type resetPolicy int

const (
	resetNone resetPolicy = iota
	resetEarliest
	resetLatest
	resetByDuration
)

// readCommitted is the isolation level of that name, as requests give it.
const readCommitted = 1

// Config is a consumer's settings.
type Config struct {
	client.Config

	reset          resetPolicy
	resetAge       time.Duration
	maxPollRecords int
	checkCRCs      bool
	// Rack is client.rack, by which a leader may send the consumer to a follower.
	Rack      string
	isolation int8

	maxWaitMs, minBytes, maxBytes, maxPartitionBytes int32
}

// ParseConfig reads settings that have each passed the catalog's check.
func ParseConfig(given map[string]string) (Config, error) {
	v := settings.Consumer.Values(given)
	c := Config{
		maxPollRecords:    v.Int("max.poll.records"),
		Rack:              v.String("client.rack"),
		checkCRCs:         v.Bool("check.crcs"),
		maxWaitMs:         int32(v.Int("fetch.max.wait.ms")),
		minBytes:          int32(v.Int("fetch.min.bytes")),
		maxBytes:          int32(v.Int("fetch.max.bytes")),
		maxPartitionBytes: int32(v.Int("max.partition.fetch.bytes")),
	}
	if v.String("isolation.level") == "read_committed" {
		c.isolation = readCommitted
	}
	if v.IsSet("group.id") {
		return c, errors.New("group.id: name the group with the consumer's group key")
	}
	var err error
	if c.Config, err = client.ParseConfig(v); err != nil {
		return c, err
	}
	c.AutoCreate = v.Bool("allow.auto.create.topics")
	switch policy := v.String("auto.offset.reset"); policy {
	case "none":
	case "earliest":
		c.reset = resetEarliest
	case "latest":
		c.reset = resetLatest
	default:
		c.reset = resetByDuration
		c.resetAge, err = settings.ResetAge("auto.offset.reset", policy)
	}
	return c, err
}
