package observe_test

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe"
	"github.com/brokerlab/brokerlab/cluster/webconsole/internal/observe/observetest"
)

func TestLookingCreatesNoTopic(t *testing.T) {
	t.Parallel()
	r := observetest.New(t, 1)
	r.Create("orders", [][]int32{{1}})
	s := r.Await("two samples", func(*observe.State) bool { return len(r.Observer.Throughput("").Samples) >= 2 })
	if len(s.Topics) != 1 || len(s.Groups) != 0 {
		t.Fatalf("the state is %+v", s)
	}
}

func TestAGroupShowsItsMembersAndLag(t *testing.T) {
	t.Parallel()
	for protocol, option := range map[string]kgo.Opt{"classic": kgo.Balancers(kgo.RangeBalancer()), "consumer": kgo.ServerSideBalancer()} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			r := observetest.New(t, 2)
			r.Create("orders", [][]int32{{1, 2}, {2, 1}})
			r.Produce("orders", 0, 10)
			member := r.Client(option, kgo.ClientID("till"), kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit())
			r.Must(member.CommitRecords(r.Ctx, member.PollRecords(r.Ctx, 1).Records()...))
			r.Produce("orders", 1, 100)
			s := r.Await("a stable group", func(s *observe.State) bool {
				g := s.Group("billing")
				return observetest.Fresh(s) && g != nil && g.State == "Stable" && len(g.Offsets) == 2 && g.Offsets[0].Committed == 1 && g.Offsets[1].End == 100
			})
			g := s.Group("billing")
			id, _ := member.GroupMetadata()
			want := []observe.Offset{
				{Topic: "orders", Partition: 0, Member: id, Committed: 1, End: 10, Lag: 9},
				{Topic: "orders", Partition: 1, Member: id, Committed: observe.Unknown, End: 100, Lag: 100},
			}
			if m := g.Members[0]; g.Protocol != protocol || g.Assignor == "" || g.Lag != 109 || !slices.Equal(g.Offsets, want) ||
				m.ClientID != "till" || !slices.Equal(m.Partitions["orders"], []int32{0, 1}) {
				t.Fatalf("the group is %+v", g)
			}

			member.Close()
			r.Await("an empty group", func(s *observe.State) bool {
				return s.Group("billing").State == "Empty" && s.Group("billing").Lag == 109
			})
			deleted, err := r.Admin.DeleteGroup(r.Ctx, "billing")
			r.Must(err)
			r.Must(deleted.Err)
			r.Await("no group", func(s *observe.State) bool { return len(s.Groups) == 0 })
		})
	}
}
