package producer

import (
	"errors"
	"fmt"
	"time"

	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

// RoundRobin is the one partitioner.class that Kafka ships.
const RoundRobin = "org.apache.kafka.clients.producer.RoundRobinPartitioner"

const (
	acksAll = -1
	// maxIdempotentInFlight is how many batches of a producer a broker remembers.
	maxIdempotentInFlight = 5
)

// Config is a producer's settings, checked against one another.
type Config struct {
	client.Config
	// MaxBlock bounds a Send's wait for metadata and memory, and DeliveryTimeout all that follows.
	MaxBlock, DeliveryTimeout time.Duration
	// TransactionalID is empty unless Transactional has set it.
	TransactionalID      string
	transactionTimeoutMs int32

	acks            int16
	idempotent      bool
	retries         int
	linger          time.Duration
	batchBytes      int
	bufferBytes     int
	maxRequestBytes int
	codec           batch.Codec

	roundRobin, ignoreKeys, adaptive bool
	availabilityTimeout              time.Duration
}

// ParseConfig reads settings that have each passed the catalog's check.
func ParseConfig(given map[string]string) (Config, error) {
	v := settings.Producer.Values(given)
	c := Config{
		MaxBlock:            v.Millis("max.block.ms"),
		acks:                acksAll,
		retries:             v.Int("retries"),
		linger:              v.Millis("linger.ms"),
		batchBytes:          max(1, v.Int("batch.size")),
		bufferBytes:         v.Int("buffer.memory"),
		maxRequestBytes:     v.Int("max.request.size"),
		roundRobin:          v.String("partitioner.class") == RoundRobin,
		ignoreKeys:          v.Bool("partitioner.ignore.keys"),
		adaptive:            v.Bool("partitioner.adaptive.partitioning.enable"),
		availabilityTimeout: v.Millis("partitioner.availability.timeout.ms"),
	}
	c.transactionTimeoutMs = int32(v.Int("transaction.timeout.ms"))
	if v.String("acks") != "all" {
		c.acks = int16(v.Int("acks"))
	}
	var clientErr, codecErr error
	c.Config, clientErr = client.ParseConfig(v)
	c.MaxInFlight, c.AutoCreate = v.Int("max.in.flight.requests.per.connection"), true
	c.codec, codecErr = batch.ParseCodec(v.String("compression.type"))
	err := errors.Join(clientErr, codecErr, c.settleIdempotence(v), c.settleDeliveryTimeout(v), checkSupported(v))
	return c, err
}

// Transactional returns the settings with a transactional id.
func (c Config) Transactional(id string) (Config, error) {
	if !c.idempotent {
		return c, errors.New("transactions need enable.idempotence=true, acks=all and retries above 0")
	}
	c.TransactionalID = id
	return c, nil
}

// settleIdempotence lets acks and retries switch idempotence off, as Java does, unless it was asked for by name.
func (c *Config) settleIdempotence(v settings.Values) error {
	if !v.Bool("enable.idempotence") {
		return nil
	}
	var conflict string
	switch {
	case c.retries == 0:
		conflict = "retries above 0"
	case c.acks != acksAll:
		conflict = "acks=all"
	case c.MaxInFlight > maxIdempotentInFlight:
		return fmt.Errorf("max.in.flight.requests.per.connection above %d needs enable.idempotence=false",
			maxIdempotentInFlight)
	}
	if conflict != "" && v.IsSet("enable.idempotence") {
		return fmt.Errorf("enable.idempotence=true needs %s", conflict)
	}
	c.idempotent = conflict == ""
	return nil
}

func (c *Config) settleDeliveryTimeout(v settings.Values) error {
	given, least := v.Millis("delivery.timeout.ms"), c.linger+v.Millis("request.timeout.ms")
	if given < least && v.IsSet("delivery.timeout.ms") {
		return fmt.Errorf("delivery.timeout.ms must be at least linger.ms + request.timeout.ms, which is %d",
			least.Milliseconds())
	}
	c.DeliveryTimeout = max(given, least)
	return nil
}

func checkSupported(v settings.Values) error {
	if class := v.String("partitioner.class"); class != "" && class != RoundRobin {
		return fmt.Errorf("partitioner.class %.100q is unknown: leave it out, or give %s", class, RoundRobin)
	}
	if v.IsSet("transactional.id") {
		return errors.New("transactional.id: this producer has no transactions")
	}
	return nil
}
