package spec

import (
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"

	"github.com/brokerlab/brokerlab/internal/settings"
)

// Transaction is how a producer groups its records.
type Transaction struct {
	// Records is how many each transaction holds, 10 by default. They go to any of the topic's partitions.
	Records int `yaml:"records,omitempty" spec:"positive"`
	// Aborts is the share of transactions that the producer aborts on purpose, from 0 to 1.
	Aborts float64 `yaml:"aborts,omitempty"`
	// ID stands for each producer's name in its transactional id, so that those which share it fence each other.
	ID string `yaml:"id,omitempty"`
}

// The guarantees of a pipeline.
const (
	// AtLeastOnce commits the offsets of the inputs after their outputs are acknowledged.
	AtLeastOnce = history.AtLeastOnce
	// ExactlyOnce commits the outputs and those offsets in one transaction.
	ExactlyOnce = history.ExactlyOnce
)

// Pipeline is Count alike members of a group, which write a record to one topic for each that they read from another.
// They are named as producers are.
type Pipeline struct {
	// Name is "pipeline" by default.
	Name  string `yaml:"name,omitempty"`
	Count int    `yaml:"count,omitempty" spec:"positive"`
	From  string `yaml:"from"`
	To    string `yaml:"to"`
	// Group is Name by default.
	Group string `yaml:"group,omitempty"`
	// Guarantee is AtLeastOnce, the default, or ExactlyOnce.
	Guarantee string `yaml:"guarantee,omitempty"`
	// Processing is the time that the application spends on a record.
	Processing time.Duration `yaml:"processing,omitempty"`
	// Config holds a consumer's settings and a producer's. One that both have goes to both.
	Config Config `yaml:"config,omitempty"`
}

// Readers lists the consumers of a scenario that has its defaults, and then the reading half of each pipeline.
func Readers(s Scenario) []Consumer {
	readers := slices.Clone(s.Consumers)
	for _, p := range s.Pipelines {
		readers = append(readers, readingHalf(p))
	}
	return readers
}

func readingHalf(p Pipeline) Consumer {
	return Consumer{
		Name: p.Name, Count: p.Count, Topic: p.From, Group: p.Group, Processing: p.Processing, Config: settings.Consumer.Known(p.Config),
	}
}
