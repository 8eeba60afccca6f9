package assignor

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
)

func TestEagerShares(t *testing.T) {
	for a, want := range map[Assignor]string{
		Range:      "z [s-0 s-1 t-0 t-1] a [s-2 t-2] b [t-3] ",
		RoundRobin: "z [s-0 s-2 t-2] a [s-1 t-0 t-3] b [t-1] ",
	} {
		members := []*Member{
			{ID: "b", Topics: []string{"t"}},
			{ID: "a", Topics: []string{"s", "t"}},
			{ID: "z", Topics: []string{"s", "t"}, Instance: kmsg.StringPtr("static")},
		}
		a.Assign(members, []Topic{{"t", 4}, {"s", 3}})
		got := ""
		for _, m := range members {
			var names []string
			for _, tp := range m.Assigned {
				names = append(names, fmt.Sprint(tp.Topic, "-", tp.Partition))
			}
			got += fmt.Sprintf("%s %v ", m.ID, names)
		}
		if got != want {
			t.Errorf("%s gave %q, want %q", a, got, want)
		}
	}
}

func TestStickyBalancesInTwoRoundsAndNeverHandsOverInOne(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		topics := []Topic{{"s", random.Int32N(9)}, {"t", 1 + random.Int32N(9)}}
		all, members := partitionsOf(topics...), make([]*Member, 1+random.IntN(6))
		for i := range members {
			members[i] = &Member{ID: fmt.Sprint(i), Topics: []string{"s", "t"}}
		}
		holders := map[event.TopicPartition]*Member{}
		for _, tp := range all {
			if i := random.IntN(len(members) + 1); i < len(members) {
				holders[tp], members[i].Owned = members[i], append(members[i].Owned, tp)
			}
		}
		CooperativeSticky.Assign(members, topics)
		for _, m := range members {
			if slices.ContainsFunc(m.Assigned, func(tp event.TopicPartition) bool { return holders[tp] != nil && holders[tp] != m }) {
				t.Fatalf("seed %d: %+v got what another holds", seed, m)
			}
			m.Owned, m.Assigned = m.Assigned, nil
		}
		CooperativeSticky.Assign(members, topics)
		total, share := 0, len(all)/len(members)
		for _, m := range members {
			total += len(m.Assigned)
			moved := slices.ContainsFunc(m.Owned, func(tp event.TopicPartition) bool { return !slices.Contains(m.Assigned, tp) })
			if moved || len(m.Assigned) < share || len(m.Assigned) > share+1 {
				t.Fatalf("seed %d: the second round gave %+v", seed, m)
			}
		}
		if total != len(all) {
			t.Fatalf("seed %d: %d of %d partitions are assigned", seed, total, len(all))
		}
	}
}

func TestStickyBelievesTheNewerGenerationAndNeitherOfEquals(t *testing.T) {
	for generation, want := range map[int32]int{4: 1, 5: 0} {
		owned := partitionsOf(Topic{"t", 1})
		a := &Member{ID: "a", Topics: []string{"t"}, Owned: owned, Generation: generation}
		b := &Member{ID: "b", Topics: []string{"t"}, Owned: owned, Generation: 5}
		if CooperativeSticky.Assign([]*Member{a, b}, []Topic{{"t", 1}}); len(a.Assigned) != 0 || len(b.Assigned) != want {
			t.Errorf("generations %d and 5 got %v and %v", generation, a.Assigned, b.Assigned)
		}
	}
}

// The bytes are those of ConsumerProtocol in the Java client 4.4.
func TestBytesAreJavas(t *testing.T) {
	held := partitionsOf(Topic{"t", 2})
	m := Member{Topics: []string{"t"}, Owned: held, Assigned: held, Generation: 7}
	for want, got := range map[string][]byte{
		"000300000001000174ffffffff0000000100017400000002000000000000000100000007ffff":         Range.Subscription(m),
		"00030000000100017400000004000000070000000100017400000002000000000000000100000007ffff": CooperativeSticky.Subscription(m),
		"000300000001000174000000020000000000000001ffffffff":                                   m.Assignment(),
	} {
		if hex.EncodeToString(got) != want {
			t.Errorf("got %x, want %s", got, want)
		}
	}
}
