// Package scenarios reads, writes and runs scenarios: a cluster, its clients, the faults that it suffers, and the
// anomalies to expect. docs/reference/scenarios.md describes every field.
package scenarios

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/brokerlab/brokerlab/cluster"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/scenarios/internal/spec"
)

// A Scenario and its parts are plain values, which code may build. A field left at zero takes its default.
type (
	// Scenario is an experiment.
	Scenario = spec.Scenario
	// Cluster is the nodes.
	Cluster = spec.Cluster
	// Node is what is particular to one broker or controller.
	Node = spec.Node
	// RecoveryTime is how long a broker takes to check its logs after an unclean end.
	RecoveryTime = spec.RecoveryTime
	// Network is every link between two machines.
	Network = spec.Network
	// Link is the links that cross zones.
	Link = spec.Link
	// Zones is the places that fail as a whole.
	Zones = spec.Zones
	// Budget is how much of a cluster may be faulty at once.
	Budget = cluster.Budget
	// Objectives are upper limits on what happens to the messages.
	Objectives = spec.Objectives
	// Bandwidth is bits a second.
	Bandwidth = spec.Bandwidth
	// Disk is every machine's disk.
	Disk = spec.Disk
	// Topic is created before time 0.
	Topic = spec.Topic
	// Producer is one or more alike producers.
	Producer = spec.Producer
	// Consumer is one or more alike consumers.
	Consumer = spec.Consumer
	// Transaction is how a producer groups its records.
	Transaction = spec.Transaction
	// Pipeline is a group that reads one topic and writes another.
	Pipeline = spec.Pipeline
	// Service is a user's program, as far as a file may say.
	Service = spec.Service
	// Fault is something that goes wrong, and when.
	Fault = spec.Fault
	// Where narrows the events that a Fault waits for.
	Where = fault.Where
	// Config holds settings under Kafka's own names.
	Config = spec.Config
)

// Load reads a file or, if there is no such file, the built-in scenario of that name. It then acts as Parse does.
func Load(pathOrName string, sets ...string) (*Scenario, error) {
	file, data, err := read(pathOrName)
	if err != nil {
		return nil, err
	}
	return Parse(file, data, sets...)
}

// LoadLive is Load for a scenario whose faults are to be played on a live cluster, while programs from outside take
// the place of its clients. It needs a fault, and no topic. It refuses faults that act on a client's process, and in
// those on links it turns clients' names into client(ID). What it returns has its defaults, and is not for Run.
func LoadLive(pathOrName string, sets ...string) (*Scenario, error) {
	file, data, err := read(pathOrName)
	if err != nil {
		return nil, err
	}
	return spec.ParseLive(file, data, sets)
}

func read(pathOrName string) (name string, data []byte, err error) {
	info, err := os.Stat(pathOrName)
	missing := errors.Is(err, fs.ErrNotExist)
	if slices.Contains(Names(), pathOrName) && (missing || err == nil && info.IsDir()) {
		data, err = Source(pathOrName)
		return pathOrName + ".yaml", data, err
	}
	if missing {
		return "", nil, fmt.Errorf("%s: no such file or built-in scenario%s", pathOrName, libraryHint(pathOrName))
	}
	file, err := os.Open(pathOrName)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	data, err = io.ReadAll(io.LimitReader(file, spec.MaxFileBytes+1))
	return pathOrName, data, err
}

// Parse reads YAML, applies each PATH=VALUE of sets, and validates the outcome. An error names the file and line, or
// the PATH=VALUE, that is at fault, and the likely fix.
func Parse(file string, data []byte, sets ...string) (*Scenario, error) {
	return spec.Parse(file, data, sets)
}

// Validate says what is wrong with a scenario that was built or changed in code.
func Validate(s *Scenario) error { return spec.Validate(s) }

// Marshal writes YAML that Parse reads back as s.
func Marshal(s *Scenario) ([]byte, error) { return spec.Marshal(s) }
