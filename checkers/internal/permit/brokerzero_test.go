package permit_test

import (
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/internal/event"
)

func TestABrokerMayHaveIDZero(t *testing.T) {
	oldAnswer := func(node int32, ids ...int32) *story {
		s := newStory().withoutEvents().from(node, 0).write(0, "a").latest(1).from(2, 1).write(1, "b").from(node, 0).latest(1)
		s.Header.BrokerIDs = ids
		return s
	}
	released := oldAnswer(-1).event(event.PartitionChanged{TopicPartition: orders, Leader: 2, LeaderEpoch: 1, Replicas: []int32{0, 2}})
	released.Header.Polled = true
	cases{
		"the header lists it":            {oldAnswer(0, 0, 2), "1 by a deposed leader"},
		"an answer that names no broker": {oldAnswer(-1, 0, 2), ""},
		"where 0 means not named":        {oldAnswer(0), ""},
		"a released, polled history":     {released, "1 by a deposed leader"},
	}.run(t, checkers.StaleRead)

	// Broker 1 leads at first, so a claim of broker 0 is not one of its claims.
	afterElection := func(node int32) *story {
		s := acksOne().elect(0, isr, 0).from(node, 1).write(0, "a").final(0, "")
		s.Header.BrokerIDs = []int32{0, 1, 2}
		return s
	}
	cases{
		"broker 0 kept its place":       {afterElection(0), "1 unpermitted"},
		"the old leader may have acked": {afterElection(-1), "1 by acks=1"},
	}.run(t, checkers.LostWrite)
}
