// Package workloads is the clients of a run: producers, consumers, the prober, and what begins and ends a run. Each
// is deterministic, behaves as Apache Kafka's Java client does, and records what it saw in a history.
//
// Every function and method must be called in a turn of its Env's host. Every done runs in a later turn of it.
package workloads

import (
	"cmp"
	"maps"

	"github.com/brokerlab/brokerlab/internal/event"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
	"github.com/brokerlab/brokerlab/workloads/internal/group"
	"github.com/brokerlab/brokerlab/workloads/internal/producer"
)

// Env is one incarnation of a client: where it runs, whom it talks to, and where it records.
type Env struct {
	Host host.Host
	// Name and Incarnation make the ids of its records unique, so a client that restarts needs a new Incarnation.
	Name        string
	Incarnation int
	Bootstrap   []string
	Record      history.Recorder
	// MayBeDeposed, unless it is nil, reports whether another broker has been elected since one led a partition in an epoch,
	// or whether the faults can still lead to an unclean election.
	MayBeDeposed func(tp event.TopicPartition, leader history.Node, epoch int32) bool
}

func (e *Env) record(entry history.Entry) {
	entry.Client, entry.Incarnation = e.Name, e.Incarnation
	e.Record(entry)
}

func (e *Env) locate(config *client.Config) {
	config.Bootstrap, config.ClientID = e.Bootstrap, cmp.Or(config.ClientID, e.Name)
}

// labClient is a client for the lab's own questions. It gives up on a silent broker sooner than the default would.
func (e *Env) labClient(step func()) *client.Client {
	config := must(client.ParseConfig(settings.Consumer.Values(map[string]string{"request.timeout.ms": "5000"})))
	e.locate(&config)
	return client.New(e.Host, config, step)
}

// must is for the lab's own settings, which are constants.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// CheckProducerConfig returns an error for a setting that is unknown or invalid, or conflicts with another.
func CheckProducerConfig(config map[string]string) error {
	_, transactional := config["transactional.id"]
	_, err := writerConfig(config, transactional, "")
	return err
}

// CheckConsumerConfig returns an error for a setting that is unknown or invalid, or that the lab cannot honour.
func CheckConsumerConfig(config map[string]string) error {
	_, err := consumerConfig(config)
	return err
}

func producerConfig(config map[string]string) (producer.Config, error) {
	if err := settings.Producer.CheckEach(config); err != nil {
		return producer.Config{}, err
	}
	return producer.ParseConfig(config)
}

func consumerConfig(config map[string]string) (group.Config, error) {
	if err := settings.Consumer.CheckEach(config); err != nil {
		return group.Config{}, err
	}
	withDefault := map[string]string{"auto.offset.reset": "earliest"}
	maps.Copy(withDefault, config)
	return group.ParseConfig(withDefault)
}
