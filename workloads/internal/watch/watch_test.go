package watch

import (
	"slices"
	"testing"

	"github.com/brokerlab/brokerlab/internal/event"
)

func state(leader, epoch int32, isr ...int32) event.PartitionChanged {
	return event.PartitionChanged{Leader: leader, LeaderEpoch: epoch, Replicas: []int32{1, 2, 3}, ISR: isr}
}

func TestALaggingBrokerBringsNoNews(t *testing.T) {
	all := partitions{}
	for i, step := range []struct {
		broker int32
		report event.PartitionChanged
		news   bool
	}{
		{1, state(1, 0, 1, 2, 3), true},
		{2, state(1, 0, 1, 2, 3), false},
		{1, state(1, 0, 1, 2), true},
		{2, state(1, 0, 1, 2, 3), false},
		{2, state(1, 0, 1, 2), false},
		{2, state(1, 0, 1, 2, 3), true},
		{1, state(1, 0, 1, 2), false},
		{2, state(2, 1, 2, 3), true},
		{1, state(1, 0, 1), false},
	} {
		if _, news := all.merge(step.broker, step.report); news != step.news {
			t.Errorf("report %d, from broker %d that %s: news is %v", i, step.broker, step.report, news)
		}
	}
}

func TestABrokerThatWasCutOffReplaysNoOldState(t *testing.T) {
	var live states[[]int32]
	all, fenced := []int32{1, 2, 3}, []int32{2, 3}
	live.merge(1, all, slices.Equal)
	live.merge(2, fenced, slices.Equal)
	for range laggingAfter {
		live.merge(1, all, slices.Equal)
	}
	live.merge(2, all, slices.Equal)
	for _, report := range [][]int32{all, fenced, all} {
		if live.merge(1, report, slices.Equal) {
			t.Errorf("%v is news", report)
		}
	}
	if !live.merge(1, fenced, slices.Equal) {
		t.Error("a change after it has caught up is no news")
	}
}

func TestElectionsAreInferred(t *testing.T) {
	eligible := state(event.NoLeader, 6)
	eligible.ELR = []int32{1}
	all := partitions{}
	var got []event.Election
	for _, report := range []event.PartitionChanged{
		state(1, 0, 1, 2), state(2, 1, 2), state(3, 2, 2, 3), state(event.NoLeader, 3), state(3, 4, 3), state(2, 5, 2), eligible, state(1, 7, 1),
	} {
		change, _ := all.merge(1, report)
		got = append(got, change.Election)
	}
	want := []event.Election{
		event.ElectedAtCreation, event.ElectedFromISR, event.ElectedFromISR, "", event.ElectedLastKnown, event.ElectedUnclean, "", event.ElectedFromELR,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
