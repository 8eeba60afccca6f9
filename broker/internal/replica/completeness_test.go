package replica_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/internal/event"
)

func TestAReplicaThatLacksCommittedRecordsMayNotEnterTheISR(t *testing.T) {
	l := rig.Replicated(t)
	var epoch int64
	for _, e := range l.Events {
		if registered, ok := e.(event.BrokerRegistered); ok && registered.Broker == 3 {
			epoch = registered.Epoch
		}
	}
	joins := func(brokerEpoch int64) error {
		return broker.Completeness(slices.Collect(maps.Values(l.Nodes)), l.State[rig.Partition0], 3, brokerEpoch)
	}
	heal := l.Cut(3, 1)
	l.Produce(1, 1, nil, "a")
	rig.RequireEqual(t, joins(epoch), nil) // The record is not committed yet.

	l.AwaitState(1, 1, 2)
	if err := joins(epoch); err == nil || !strings.Contains(err.Error(), "ends at offset 0, when records below 1") {
		t.Fatalf("got %v", err)
	}
	rig.RequireEqual(t, joins(epoch+1), nil) // That is another incarnation.

	heal()
	l.AwaitState(1, 1, 2, 3)
	rig.RequireEqual(t, joins(epoch), nil)
}
