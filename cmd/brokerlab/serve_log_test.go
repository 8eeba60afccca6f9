package main

import (
	"log"
	"strings"
	"testing"

	"github.com/brokerlab/brokerlab/internal/event"
)

func TestAStartLogsOneLineForItsPartitionsAndOneForEachThatWasHarmed(t *testing.T) {
	var written strings.Builder
	events := eventLog{logger: log.New(&written, "", 0)}
	cut, unclean := event.LogRecovered{Repaired: true, DroppedBytes: 7}, event.PartitionChanged{Election: event.ElectedUnclean}
	for _, e := range []event.Event{
		event.LogRecovered{}, cut, event.LogRecovered{}, event.BecameFollower{}, event.PartitionChanged{}, unclean,
		event.PartitionChanged{Election: event.ElectedLastKnown}, event.BecameLeader{}, event.NodeReady{}, event.LogSyncing{}, event.BecameLeader{},
	} {
		events.write(e)
	}
	events.endStart()
	want := strings.Join([]string{
		cut.String(), unclean.String(),
		"while starting, logs recovered whole: 2, partition changes: 2, last-known-leader elections: 1, became leader: 1, became follower: 1",
		event.NodeReady{}.String(), event.BecameLeader{}.String(), "",
	}, "\n")
	if written.String() != want {
		t.Errorf("got\n%swant\n%s", &written, want)
	}
}
