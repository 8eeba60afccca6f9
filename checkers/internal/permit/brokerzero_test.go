package permit_test

import (
	"testing"

	"github.com/brokerlab/brokerlab/checkers"
)

func TestABrokerMayHaveIDZero(t *testing.T) {
	oldAnswer := func(polled bool) *story {
		s := newStory().withoutEvents().from(0, 0).write(0, "a").latest(1).from(2, 1).write(1, "b").from(0, 0).latest(1)
		s.Header.Polled = polled
		return s
	}
	cases{
		"in the lab's own history":   {oldAnswer(true), "1 by a deposed leader"},
		"where 0 may mean not named": {oldAnswer(false), ""},
	}.run(t, checkers.StaleRead)
	cases{"no false alarm": {oldAnswer(true), ""}}.run(t, checkers.NotLinearizable)
}
