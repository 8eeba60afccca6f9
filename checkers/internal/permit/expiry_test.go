package permit_test

import (
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/checkers"
	"github.com/brokerlab/brokerlab/internal/event"
)

func TestOffsetsExpireOnlyByKafkasRules(t *testing.T) {
	const expired, unpermitted = "1 by offsets.retention.minutes", "1 unpermitted"
	committed := func(settings string) *groupStory {
		return annOwns(settings).then(func(s *story) { s.cluster("offsets.retention.minutes=1") }).commit("ann", 2)
	}
	// left commits at 0 s, and leaves at 50 s.
	left := func(settings string) *groupStory {
		return committed(settings).idle(50).beat("ann").leave("ann").settled(0)
	}
	jumped := func(by time.Duration, broker int) *groupStory { return left("").suffers("clock-jump", by, broker) }
	shared := func() *groupStory {
		g := committed("").idle(50).beat("ann").leave("ann").own("bob", 2)
		g.last().Topic = "invoices"
		return g
	}
	stories := map[string]struct {
		build func() *groupStory
		want  string
	}{
		"empty for a minute":         {func() *groupStory { return left("").idle(60) }, expired},
		"empty for less":             {func() *groupStory { return left("").idle(59) }, unpermitted},
		"an old commit, by KIP-848":  {func() *groupStory { return left(kip848).idle(10) }, expired},
		"a newer commit, by KIP-848": {func() *groupStory { return left(kip848).idle(9) }, unpermitted},
		"a member stayed":            {func() *groupStory { return committed(kip848).settled(0).idle(120).beat("ann") }, unpermitted},
		"a session had to end first": {func() *groupStory { return committed("").kill("ann").idle(10).settled(0).idle(59) }, unpermitted},
		"and had":                    {func() *groupStory { return committed("").kill("ann").idle(10).settled(0).idle(60) }, expired},
		"empty twice for half":       {func() *groupStory { return left("").idle(40).own("ann", 3).leave("ann").settled(0).idle(40) }, unpermitted},
		"a member came too late":     {func() *groupStory { return left("").idle(60).rebalancing().own("ann", 3) }, expired},
		"it outlived the empty time": {func() *groupStory { return left("").idle(60).rebalancing().own("ann", 3).probe(2) }, unpermitted},
		"the coordinator's clock":    {func() *groupStory { return jumped(time.Minute, 1) }, expired},
		"too short a jump":           {func() *groupStory { return jumped(50*time.Second, 1) }, unpermitted},
		"a jump that was undone first": {func() *groupStory {
			return committed("").suffers("clock-jump", time.Hour, 1).recovers("clock-jump").beat("ann").leave("ann").settled(0)
		}, unpermitted},
		"dated by a slow clock": {func() *groupStory {
			return committed("").suffers("clock-jump", -time.Hour, 1).leave("ann").settled(0).recovers("clock-jump")
		}, expired},
		"the members read elsewhere": {func() *groupStory { return shared().idle(10).beat("bob") }, expired},
		"but the commit is new":      {func() *groupStory { return shared().idle(9).beat("bob") }, unpermitted},
	}
	alone := func(how event.Election) *groupStory {
		g := annOwns("").then(func(s *story) { s.cluster("offsets.retention.minutes=1 " + uncleanOn) })
		return g.settled(1).revoke("ann").moveTo(2, how).unnamed("ann").commit("ann", 2)
	}
	c := cases{
		"a commit made a lost group anew":     {alone(unclean).idle(60).probe(-1).story, expired},
		"and is not old enough":               {alone(unclean).idle(59).probe(-1).story, unpermitted},
		"the group was not lost":              {alone(isr).idle(60).probe(-1).story, unpermitted},
		"another broker's clock":              {jumped(time.Hour, 2).probe(-1).story, unpermitted},
		"a deposed coordinator still had it":  {left("").moveTo(2, isr).idle(60).own("ann", 3).via(1).probe(2).via(2).probe(-1).story, expired},
		"a deposed coordinator took a member": {left("").moveTo(2, isr).idle(1).settled(0).rebalancing().idle(60).probe(2).probe(-1).story, expired},
		"the group was never empty":           {committed("").revoke("ann").idle(120).probe(-1).story, unpermitted},
		"an older offset comes back":          {annOwns("").commit("ann", 1).commit("ann", 2).leave("ann").settled(0).idle(60).probe(1).cluster("offsets.retention.minutes=1"), unpermitted},
	}
	for name, s := range stories {
		for grade, h := range map[string]*story{
			"full": s.build().probe(-1).story, "polled": s.build().probe(-1).byPolling(), "eventless": s.build().probe(-1).withoutEvents(),
		} {
			c[name+", "+grade] = struct {
				story *story
				want  string
			}{h, s.want}
		}
	}
	c.run(t, checkers.LostCommit)
}
