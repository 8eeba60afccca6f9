package permit_test

import (
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
)

// standing starts a story whose elections are as given, from a state with an ISR and eligible leader replicas.
func standing(settings string, isr, elr []int32) *story {
	s := newStory().cluster(settings).write(0, "a")
	s.lawless = true
	return s.event(event.PartitionChanged{TopicPartition: orders, Leader: 1, Replicas: []int32{1, 2, 3}, ISR: isr, ELR: elr})
}

func (s *story) fences(broker int32) *story { return s.event(event.BrokerFenced{Broker: broker}) }

func TestAnElectionIsCheckedAgainstTheStateBeforeIt(t *testing.T) {
	const illegal = "1 unpermitted"
	pair := func() *story { return standing(uncleanOn, []int32{1, 2}, nil).fences(1) }
	eligible := func() *story { return standing(uncleanOn, []int32{1}, []int32{2}) }
	empty := func(settings string) *story { return standing(settings, []int32{1}, nil).decide(event.NoLeader, "") }
	asked := func() *story {
		return empty("").fault("elect").with(func(e *history.Entry) { e.Fault.Election, e.Fault.Took = "unclean", time.Second })
	}
	cases{
		"from the ISR":                     {pair().elect(2, isr, 1), ""},
		"from outside it, called clean":    {pair().elect(3, isr, 1), illegal},
		"a fenced broker":                  {pair().fences(2).elect(2, isr, 1), illegal},
		"no replica":                       {pair().fences(2).elect(4, unclean, 1), illegal},
		"unclean, with the ISR fenced":     {pair().fences(2).elect(3, unclean, 1), ""},
		"unclean, with it shutting down":   {pair().fault("stop", 2).elect(3, unclean, 1), ""},
		"unclean, with it registered anew": {pair().event(event.BrokerRegistered{Broker: 2}).elect(3, unclean, 1), ""},
		"unclean, with it unfenced again":  {pair().returns(2).elect(3, unclean, 1), illegal},
		"unclean, with a member alive":     {pair().elect(3, unclean, 1), illegal},
		"a member, called unclean":         {pair().elect(2, unclean, 1), illegal},
		"eligible":                         {eligible().fences(1).elect(2, event.ElectedFromELR, 1), ""},
		"eligible, with the ISR alive":     {eligible().elect(2, event.ElectedFromELR, 1), illegal},
		"not eligible":                     {eligible().fences(1).elect(3, event.ElectedFromELR, 1), illegal},
		"unclean, with one eligible":       {eligible().fences(1).elect(3, unclean, 1), illegal},
		"the last known leader":            {empty("").elect(1, lastKnown, 1), ""},
		"another in its place":             {empty("").elect(2, lastKnown, 1), illegal},
		"unclean, with no leave":           {empty("").elect(2, unclean, 1), illegal},
		"on request":                       {asked().elect(2, unclean, 1), ""},
		"twice on one request":             {asked().elect(2, unclean, 1).decide(event.NoLeader, "").elect(3, unclean, 1), illegal},
		"an hour after the request":        {asked().wait(time.Hour).elect(2, unclean, 1), illegal},
	}.run(t, checkers.Invariant)
	cases{
		"a legal election": {pair().fences(2).elect(3, unclean, 0).final(0, ""), "1 by " + uncleanOn},
		"an illegal one":   {pair().elect(3, unclean, 0).final(0, ""), illegal},
	}.run(t, checkers.LostWrite)
}
