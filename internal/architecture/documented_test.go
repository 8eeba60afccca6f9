package architecture

import (
	"context"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/brokerlab/brokerlab/broker/brokertest"
	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/reports"
	"github.com/brokerlab/brokerlab/scenarios"
	"github.com/brokerlab/brokerlab/scenarios/scenariotest"
)

// The Go names that the user docs have shown in a release. Programs rely on them, so this file must go on compiling.
// Every other name may move or go.
var _ = []any{
	new(brokertest.Cluster), brokertest.New, brokertest.Start, (*brokertest.Cluster).Addrs, (*brokertest.Cluster).ClockJump,
	(*brokertest.Cluster).Close, (*brokertest.Cluster).Corrupt, (*brokertest.Cluster).CreateTopic, (*brokertest.Cluster).Delay,
	(*brokertest.Cluster).DelayRequests, (*brokertest.Cluster).Describe, (*brokertest.Cluster).DiskFull,
	(*brokertest.Cluster).DiskSlow, (*brokertest.Cluster).DropResponse, (*brokertest.Cluster).ElectPreferred,
	(*brokertest.Cluster).ElectUnclean, (*brokertest.Cluster).Evict, (*brokertest.Cluster).Heal, (*brokertest.Cluster).Isolate,
	(*brokertest.Cluster).Kill, (*brokertest.Cluster).MoveLeader, (*brokertest.Cluster).Partition, (*brokertest.Cluster).Pause,
	(*brokertest.Cluster).PowerLoss, (*brokertest.Cluster).Read, (*brokertest.Cluster).ReadCommitted, (*brokertest.Cluster).Reassign,
	(*brokertest.Cluster).Rebalance, (*brokertest.Cluster).Start, (*brokertest.Cluster).Stop, (*brokertest.Cluster).Timeline,
	(*brokertest.Cluster).Try, (*brokertest.Cluster).WaitForFullISR, (*brokertest.Cluster).WaitForLeader,
	(*brokertest.Cluster).WaitForReady, (*brokertest.Cluster).WaitForStableGroup, (*brokertest.Cluster).Wipe,
	(*brokertest.Cluster).With, new(brokertest.Fault), (*brokertest.Fault).Brokers, (*brokertest.Fault).String,
	(*brokertest.Fault).Undo, new(brokertest.FaultOption), brokertest.For, brokertest.From, brokertest.OneWay, new(brokertest.Group),
	new(brokertest.Header), new(brokertest.Member), new(brokertest.Option), brokertest.WithBrokers, brokertest.WithConfig,
	brokertest.WithControllers, brokertest.WithTimeout, brokertest.WithTopics, new(brokertest.PartitionState), new(brokertest.Record),
	new(brokertest.Topic), new(brokertest.Who), brokertest.ActiveController, brokertest.AnyBroker, brokertest.Broker,
	brokertest.Brokers, brokertest.Client, brokertest.Clients, brokertest.Controller, brokertest.Controllers, brokertest.Coordinator,
	brokertest.Follower, brokertest.Followers, brokertest.Leader, (brokertest.Who).And, (brokertest.Who).String,

	brokertest.Topic{Name: "", Partitions: 1, Replication: 1, Config: map[string]string{}},
	scenarios.Fault{At: time.Second, Every: 0, On: "", Nth: 0, After: 0, Verb: "kill", Who: []string{}, Sides: [][]string{},
		From: []string{}, OneWay: false, By: 0, API: "", Count: 0, To: []int32{}, For: 0},
	scenarios.Scenario{Cluster: scenarios.Cluster{Brokers: 3}, Topics: []scenarios.Topic{{Name: ""}}, Faults: []scenarios.Fault{}},
	scenarios.Options{Seed: 7, Trace: new(scenarios.Trace)},
	scenarios.Outcome{Reached: []string{}, Result: checkers.Result{}, History: new(history.History)},
	scenarios.Variation{Path: "", Values: []string{}},
	scenarios.Combination{Scenario: new(scenarios.Scenario)},
	scenarios.SweepOptions{Seeds: 20},
	scenarios.Explore, scenarios.Shrink, reports.WriteBench,
}

var (
	_ func(string, ...string) (*scenarios.Scenario, error)                                                  = scenarios.Load
	_ func(string, []byte, ...string) (*scenarios.Scenario, error)                                          = scenarios.Parse
	_ func(*scenarios.Scenario) error                                                                       = scenarios.Validate
	_ func(*scenarios.Scenario) ([]byte, error)                                                             = scenarios.Marshal
	_ func(context.Context, *scenarios.Scenario, scenarios.Options) (scenarios.Outcome, error)              = scenarios.Run
	_ func(string, []scenarios.Variation, ...string) ([]scenarios.Combination, error)                       = scenarios.Combine
	_ func(context.Context, []scenarios.Combination, scenarios.SweepOptions) (scenarios.SweepResult, error) = scenarios.Sweep
	_ func(scenarios.SweepResult) string                                                                    = reports.SweepText
	_ func(string, scenarios.SweepResult) error                                                             = reports.WriteSweep
	_ func(io.Reader) (*history.History, error)                                                             = history.Read
	_ func(*history.History) checkers.Result                                                                = checkers.Check
	_ func(*scenarios.Scenario) *rapid.Generator[[]scenarios.Fault]                                         = scenariotest.Faults
	_                                                                                                       = scenariotest.Run
)

func TestBrokertestDoesNotBringInWazero(t *testing.T) {
	imported, err := exec.Command("go", "list", "-deps", module+"broker/brokertest").Output()
	if err != nil || strings.Contains(string(imported), "wazero") {
		t.Errorf("brokertest imports wazero, or: %v", err)
	}
}
