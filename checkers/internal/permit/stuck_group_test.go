package permit_test

import (
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/internal/event"
)

func TestAnAssignmentDatedInTheFutureHoldsUpTheNext(t *testing.T) {
	stuck := func(protocol string, jumped int, events ...event.Event) *story {
		g := newGroup("group.protocol="+protocol).own("ann", 1)
		g.fault("clock-jump", jumped).event(event.GroupRebalancing{Group: "billing"})
		for _, e := range events {
			g.event(e)
		}
		return g.giveUp().story
	}
	cases{
		"the coordinator's clock": {stuck("consumer", 1), "1 by group.consumer.assignment.interval.ms"},
		"another broker's clock":  {stuck("consumer", 2), "1 unpermitted"},
		"the classic protocol":    {stuck("classic", 1), "1 unpermitted"},
		"the rebalance ended":     {stuck("consumer", 1, event.GroupRebalanced{Group: "billing", Members: 1}), "1 unpermitted"},
	}.run(t, checkers.Stuck)
}
