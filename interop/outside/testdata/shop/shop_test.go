// Package shop stands for somebody else's module. It uses brokertest through its exported names alone.
package shop

import (
	"testing"

	"github.com/brokerlab/brokerlab/broker/brokertest"
)

const topic = "orders"

var leader = brokertest.Leader(topic, 0)

// TestShop is one round: clusters side by side, and then a search for whatever they left behind.
func TestShop(t *testing.T) {
	forbidLeaks(t)
	for name, test := range map[string]func(*testing.T){
		"a killed leader comes back and leads again": killedLeaderLeadsAgain,
		"a leader that also votes loses power":       votingLeaderLosesPower,
		"the test ends with faults in force":         faultsOutliveTheTest,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func killedLeaderLeadsAgain(t *testing.T) {
	cluster := newCluster(t)
	orders := startTraffic(t, cluster)

	first, crash := failOver(t, cluster, cluster.Kill)
	orders.awaitProgress()
	crash.Undo()
	cluster.WaitForFullISR(topic)
	cluster.MoveLeader(topic, 0, first)
	orders.awaitProgress()
	orders.stopAndVerify()
}

func votingLeaderLosesPower(t *testing.T) {
	cluster := newCluster(t, brokertest.WithControllers(0))
	orders := startTraffic(t, cluster)

	_, outage := failOver(t, cluster, cluster.PowerLoss)
	// The test ends while this broker is starting.
	defer outage.Undo()
	orders.awaitProgress()
	orders.stopAndVerify()
}

func faultsOutliveTheTest(t *testing.T) {
	cluster := newCluster(t)
	orders := startTraffic(t, cluster)

	failOver(t, cluster, cluster.Kill)
	orders.awaitProgress()
	orders.stopAndVerify()
	cluster.Pause(leader)
	cluster.Isolate(brokertest.ActiveController())
}

func newCluster(t *testing.T, options ...brokertest.Option) *brokertest.Cluster {
	orders := brokertest.Topic{Name: topic, Config: map[string]string{"min.insync.replicas": "2"}}
	return brokertest.New(t, append(options, brokertest.WithTopics(orders))...)
}

type verb func(brokertest.Who, ...brokertest.FaultOption) *brokertest.Fault

// failOver takes the leader down, and returns its id once another broker leads.
func failOver(t *testing.T, cluster *brokertest.Cluster, takeDown verb) (int32, *brokertest.Fault) {
	t.Helper()
	cluster.WaitForFullISR(topic)
	fault := takeDown(leader)
	dead := fault.Brokers()[0]
	if cluster.WaitForLeader(topic, 0) == dead {
		t.Fatalf("broker %d is down, and still leads", dead)
	}
	return dead, fault
}
