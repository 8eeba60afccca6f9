package cluster

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/sim"
)

func TestStartRefusesABadSpec(t *testing.T) {
	for want, spec := range map[string]Spec{
		"a cluster has 1 to 100 brokers, not 0": {},
		"node.id cannot be set":                 {Brokers: 1, Config: map[string]string{"node.id": "7"}},
		"log.dirs cannot be set":                {Brokers: 1, NodeConfig: map[string]map[string]string{"broker-1": {"log.dirs": "x"}}},
		`"brokers" cannot name a client`:        {Brokers: 1, Clients: []Clients{{ClientFamily: fault.ClientFamily{Name: "brokers"}}}},
		"the brokers' ids must differ":          {Brokers: 2, IDs: []int32{4, 4}},
		"broker-1: ":                            {Brokers: 1, Config: map[string]string{"min.insync.replicas": "two"}},
	} {
		if _, err := Start(spec, simTarget{World: sim.NewWorld(sim.Options{})}, nil, nil); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPropertiesChooseVotersAndCapInternalTopics(t *testing.T) {
	of := func(spec Spec, index int) map[string]string {
		properties, _ := spec.Properties(spec.Servers()[index], false, nil, OwnMachine)
		return properties
	}
	large := Spec{Brokers: 4, NodeConfig: map[string]map[string]string{"broker-4": {"broker.rack": "d"}}}
	equal(t, of(large, 2)["process.roles"], "broker,controller")
	equal(t, of(large, 3)["process.roles"], "broker")
	equal(t, of(large, 3)["controller.quorum.voters"], "1@broker-1:9093,2@broker-2:9093,3@broker-3:9093")
	equal(t, of(large, 3)["offsets.topic.replication.factor"], "")
	equal(t, of(large, 2)["broker.rack"]+of(large, 3)["broker.rack"], "d")

	small := Spec{Brokers: 2, Controllers: 1, Config: map[string]string{"transaction.state.log.replication.factor": "3"}}
	equal(t, of(small, 0)["controller.quorum.voters"], "1001@controller-1:9093")
	equal(t, of(small, 0)["offsets.topic.replication.factor"], "2")
	equal(t, of(small, 0)["transaction.state.log.replication.factor"], "3")

	equal(t, of(Spec{Brokers: 2, IDs: []int32{1001, 1002}, Controllers: 1}, 0)["controller.quorum.voters"], "2001@controller-1:9093")
}

func TestEveryVerbHasOneWayToBeCarriedOut(t *testing.T) {
	for _, verb := range fault.Verbs() {
		equal(t, adminVerbs()[verb.Name] != nil, verb.Control == fault.Admin)
		equal(t, machineVerbs()[verb.Name] != nil, verb.Control != fault.Admin)
	}
	equal(t, len(adminVerbs())+len(machineVerbs()), len(fault.Verbs()))
}
