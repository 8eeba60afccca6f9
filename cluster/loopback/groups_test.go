package loopback

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

// ownAssignor is one that the lab has never heard of.
type ownAssignor struct{ kgo.GroupBalancer }

func (ownAssignor) ProtocolName() string { return "own" }

// forEachKindOfGroup runs a test with the options of each kind of consumer, on a topic of four partitions.
func forEachKindOfGroup(t *testing.T, test func(s *stage, kind string, options []kgo.Opt)) {
	for kind, options := range map[string][]kgo.Opt{
		"classic range":              {kgo.Balancers(kgo.RangeBalancer())},
		"classic sticky":             {kgo.Balancers(kgo.StickyBalancer())},
		"classic cooperative-sticky": {kgo.Balancers(kgo.CooperativeStickyBalancer())},
		"classic own":                {kgo.Balancers(ownAssignor{kgo.RoundRobinBalancer()})},
		"consumer uniform":           {kgo.ServerSideBalancer()},
		"consumer range":             {kgo.ServerSideBalancer(), kgo.Balancers(kgo.RangeBalancer()), kgo.ConsumeRegex()},
	} {
		t.Run(kind, func(t *testing.T) {
			s := newStage(t)
			s.createOrders(4)
			test(s, kind, options)
		})
	}
}

func (s *stage) consumer(id string, options ...kgo.Opt) *kgo.Client {
	return s.app(id, append([]kgo.Opt{
		kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"), kgo.HeartbeatInterval(20 * time.Millisecond), kgo.FetchMaxWait(50 * time.Millisecond),
	}, options...)...)
}

func (s *stage) billing(members int) admin.Group {
	s.t.Helper()
	g, err := s.WaitForStableGroup(s.ctx, "billing", members)
	s.must(err)
	return g
}

// expectShares waits for a stable group, and compares how many partitions each of its members has.
func (s *stage) expectShares(want ...string) {
	s.t.Helper()
	var shares []string
	for _, m := range s.billing(len(want)).Members {
		shares = append(shares, fmt.Sprint(m.ClientID, ":", len(m.Partitions["orders"])))
	}
	s.equal(shares, want)
}

func TestAGuestTakesAShareAndGivesEveryRecordBack(t *testing.T) {
	forEachKindOfGroup(t, func(s *stage, kind string, options []kgo.Opt) {
		app := s.consumer("app", options...)
		s.expectShares("app:4")
		guest := s.inject("rebalance", "billing")
		s.expectShares("app:2", "brokerlab-guest:2")
		g := s.billing(0)
		s.equal(g.Protocol+" "+g.Assignor, kind)
		shop := s.app("shop")
		for partition := range int32(4) {
			s.send(shop, partition, "a")
		}
		s.must(s.Undo(guest.ID))
		for seen := map[int32]bool{}; len(seen) < 4; {
			fetches := app.PollFetches(s.ctx)
			s.must(fetches.Err())
			fetches.EachRecord(func(r *kgo.Record) { seen[r.Partition] = true })
		}
		s.expectShares("app:4")
	})
}

func TestAGuestOutlastsTheMembersAndTheCoordinator(t *testing.T) {
	forEachKindOfGroup(t, func(s *stage, _ string, options []kgo.Opt) {
		first := s.consumer("app", options...)
		s.billing(1)
		s.inject("rebalance", "billing")
		s.billing(2)
		first.Close()
		s.equal(s.billing(1).Members[0].ClientID, "brokerlab-guest")
		s.inject("stop", "coordinator(billing)")
		s.consumer("app", options...)
		s.expectShares("app:2", "brokerlab-guest:2")
		s.HealAll()
		s.equal(len(s.billing(0).Members), 1)
		s.expectShares("app:4")
	})
}

func TestAnEvictedMemberLosesItsPartitionsAndJoinsAgain(t *testing.T) {
	for protocol, options := range map[string][]kgo.Opt{"classic": nil, "consumer": {kgo.ServerSideBalancer()}} {
		t.Run(protocol, func(t *testing.T) {
			s := newStage(t)
			s.createOrders(4)
			lost := make(chan string, 16)
			for _, name := range []string{"a", "b"} {
				s.consumer(name, append(options, kgo.InstanceID("instance-"+name),
					kgo.OnPartitionsLost(func(context.Context, *kgo.Client, map[string][]int32) { lost <- name }))...)
			}
			for _, c := range []struct{ member, victim string }{{"", "a"}, {"b", "b"}, {"instance-a", "a"}, {"by id", "b"}} {
				if g := s.billing(2); c.member == "by id" {
					c.member = g.Members[1].ID
				}
				s.request(fault.Fault{Verb: "evict", Who: []string{"billing"}, Member: c.member})
				s.until("a loss", func() bool { return len(lost) > 0 })
				s.equal(<-lost, c.victim)
			}
			s.expectShares("a:2", "b:2")
			s.refuses(fault.Fault{Verb: "evict", Who: []string{"billing"}, Member: "nobody"}, "choose from a, b")
		})
	}
}

func TestAGroupWithoutMembersIsNobody(t *testing.T) {
	s := newStage(t, "group.max.size=1")
	s.createOrders(1)
	expectNobody := func(group, words string) {
		t.Helper()
		for _, name := range []string{"rebalance", "evict"} {
			s.equal(errors.Is(s.refusal(verb(name, group), words), cluster.ErrNobody), true)
		}
	}
	expectNobody("billing", "there is no such group")
	app := s.consumer("app")
	s.billing(1)
	expectNobody("other", "there is no such group")
	s.refuses(verb("rebalance", "billing"), "GROUP_MAX_SIZE_REACHED")
	app.Close()
	expectNobody("billing", "the group has no members")
	s.equal(len(s.Faults()), 0)
}

func TestAWaitForAGroupSaysWhatItLastSaw(t *testing.T) {
	s := newStage(t)
	ctx, cancel := context.WithTimeout(s.ctx, 50*time.Millisecond)
	defer cancel()
	_, err := s.WaitForStableGroup(ctx, "billing", 1)
	s.expectError(err, "there is no such group")
	s.equal(errors.Is(err, context.DeadlineExceeded), true)
	waited := make(chan error)
	go func() {
		_, err := s.WaitForStableGroup(s.ctx, "billing", 1)
		waited <- err
	}()
	s.Close()
	s.equal(errors.Is(<-waited, ErrClosed), true)
}
