package assignor

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/brokerlab/brokerlab/internal/property"
)

func TestMain(m *testing.M) { property.Main(m, property.Size{Checks: 100}) }

// drawGroup makes members whose previous shares are arbitrary: some partitions are gone, or no longer subscribed to.
func drawGroup(t *rapid.T, equal bool) []Member {
	members := make([]Member, rapid.IntRange(1, 7).Draw(t, "members"))
	for i := range members {
		members[i].ID = fmt.Sprint("m", i)
	}
	for id := range rapid.ByteRange(1, 4).Draw(t, "topics") {
		topic := Topic{[16]byte{id}, rapid.Int32Range(1, 12).Draw(t, "partitions")}
		for i := range members {
			if equal || rapid.Bool().Draw(t, "subscribes") {
				members[i].Topics = append(members[i].Topics, topic)
			}
		}
		for index := range topic.Partitions + 1 {
			if owner := rapid.IntRange(-1, len(members)-1).Draw(t, "owner"); owner >= 0 {
				members[owner].Previous = append(members[owner].Previous, Partition{topic.ID, index})
			}
		}
	}
	return members
}

func mayHold(m Member, p Partition) bool {
	return slices.ContainsFunc(m.Topics, func(topic Topic) bool { return topic.ID == p.Topic && p.Index < topic.Partitions })
}

func TestEachPartitionGoesToOneSubscriber(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		members := drawGroup(t, false)
		want := map[Partition]int{}
		for _, m := range members {
			for _, topic := range m.Topics {
				for index := range topic.Partitions {
					want[Partition{topic.ID, index}] = 1
				}
			}
		}
		for _, assign := range []Assignor{Uniform, Range} {
			got := map[Partition]int{}
			for i, share := range assign(members) {
				if !slices.IsSortedFunc(share, Compare) || slices.ContainsFunc(share, func(p Partition) bool { return !mayHold(members[i], p) }) {
					t.Fatalf("member %d got %v", i, share)
				}
				for _, p := range share {
					got[p]++
				}
			}
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("assigned %v, want %v", got, want)
			}
		}
	})
}

func TestUniformIsBalancedAndThenStaysPut(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		members := drawGroup(t, false)
		shares := Uniform(members)
		for i, share := range shares {
			members[i].Previous = share
			for j, other := range members {
				if len(share) >= len(shares[j])+2 && slices.ContainsFunc(share, func(p Partition) bool { return mayHold(other, p) }) {
					t.Fatalf("member %d could give to member %d: %v", i, j, shares)
				}
			}
		}
		if again := Uniform(members); !reflect.DeepEqual(again, shares) {
			t.Fatalf("%v became %v", shares, again)
		}
	})
}

func TestUniformKeepsTheMostThatBalanceAllows(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		members := drawGroup(t, true)
		total, kept, most := 0, 0, 0
		held := make([]int, len(members))
		for i, share := range Uniform(members) {
			total += len(share)
			for _, p := range members[i].Previous {
				if mayHold(members[i], p) {
					held[i]++
				}
				if slices.Contains(share, p) {
					kept++
				}
			}
		}
		slices.Sort(held)
		for place, count := range held {
			most += min(count, (total+place)/len(members))
		}
		if kept != most {
			t.Fatalf("kept %d partitions in place, but could have kept %d", kept, most)
		}
	})
}

func TestRangeCoPartitionsAndPutsStaticMembersFirst(t *testing.T) {
	x, y := [16]byte{1}, [16]byte{2}
	topics := []Topic{{x, 4}, {y, 4}}
	got := Range([]Member{{ID: "a", Topics: topics}, {ID: "b", InstanceID: "2", Topics: topics}, {ID: "c", InstanceID: "1", Topics: topics}})
	want := [][]Partition{{{x, 3}, {y, 3}}, {{x, 2}, {y, 2}}, {{x, 0}, {x, 1}, {y, 0}, {y, 1}}}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}
