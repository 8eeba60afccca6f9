package gateway

import (
	"errors"
	"maps"
	"slices"

	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/workloads/internal/consumer"
	"github.com/brokerlab/brokerlab/workloads/internal/producer"
)

// Config is the settings of a gateway's producer and consumer, checked.
type Config struct {
	producer producer.Config
	consumer consumer.Config
}

// ParseConfig checks producer settings, under Kafka's names, and lays them over the gateway's own.
func ParseConfig(producerOverrides map[string]string) (Config, error) {
	const never = "2147483647"
	reading := map[string]string{
		"client.id":                              "gateway",
		"request.timeout.ms":                     "1500",
		"retry.backoff.ms":                       "50",
		"retry.backoff.max.ms":                   "200",
		"reconnect.backoff.max.ms":               "200",
		"socket.connection.setup.timeout.ms":     "700",
		"socket.connection.setup.timeout.max.ms": "1000",
		"metadata.max.age.ms":                    "1000",
	}
	writing := maps.Clone(reading)
	maps.Copy(reading, map[string]string{"auto.offset.reset": "earliest", "fetch.max.wait.ms": "500"})
	maps.Copy(writing, map[string]string{
		// A second batch in flight could overtake a producer's first (KAFKA-15591).
		"max.in.flight.requests.per.connection": "1",
		// After a batch expires, the producer renumbers the rest, and a broker no longer knows them for retries.
		"delivery.timeout.ms": never,
		"max.block.ms":        never,
		"linger.ms":           "0",
	})
	for _, name := range slices.Sorted(maps.Keys(producerOverrides)) {
		if err := settings.Producer.Check(name, producerOverrides[name]); err != nil {
			return Config{}, err
		}
	}
	maps.Copy(writing, producerOverrides)
	if settings.Producer.Values(writing).String("acks") == "0" {
		return Config{}, errors.New("acks=0 gives no offset to answer a send with")
	}
	var c Config
	var producerErr, consumerErr error
	c.producer, producerErr = producer.ParseConfig(writing)
	c.consumer, consumerErr = consumer.ParseConfig(reading)
	return c, errors.Join(producerErr, consumerErr)
}
