package group_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/property"
)

func TestMain(m *testing.M) { property.Main(m, property.Size{Checks: 40, Steps: 40}) }

const (
	drawnPartitions = 4
	drawnSession    = 3 * time.Second
)

// drawnGroup is three clients that act only when drawn, so any of them may fall silent for any time.
type drawnGroup struct {
	*beatGroup
	rt      *rapid.T
	clients [3]*drawnClient
	// grants is every assignment of a partition that a client has heard of, and newest that of the highest epoch.
	grants []grant
	newest [drawnPartitions]grant
	// unfenced is the grants that a member gave up and yet stayed in their epoch, as when it must revoke twice.
	// Kafka takes a commit for any partition from a member whose epoch is current.
	unfenced map[grant]bool
	// committed is the last offset accepted for each partition. No two commits have the same offset.
	committed  [drawnPartitions]int64
	lastOffset int64
	joins      int
}

type grant struct {
	member           string
	epoch, partition int32
}

func TestGroupsKeepOneOwnerFenceCommitsAndConverge(t *testing.T) {
	for _, p := range []protocol{classicProtocol{}, consumerProtocol{}} {
		t.Run(p.name(), func(t *testing.T) {
			t.Parallel()
			property.Check(t, func(rt *rapid.T) {
				g := newDrawnGroup(t, rt)
				defer g.World.Close()
				poll := func(*rapid.T) {
					for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(g.clients)-1), 1, 12).Draw(rt, "clients") {
						p.poll(g, g.clients[i])
					}
				}
				rt.Repeat(map[string]func(*rapid.T){
					"poll": poll, "poll again": poll, "commit": g.commitAny, "commit again": g.commitAny, "wait": g.pass,
					"leave":   func(*rapid.T) { c := g.drawClient(); p.leave(g, c); *c = drawnClient{} },
					"restart": func(*rapid.T) { *g.drawClient() = drawnClient{} },
					"move":    g.moveCoordinator,
				})
				g.converge(p)
			})
		})
	}
}

func newDrawnGroup(t *testing.T, rt *rapid.T) *drawnGroup {
	session := fmt.Sprint(drawnSession.Milliseconds())
	return &drawnGroup{rt: rt, unfenced: map[grant]bool{}, clients: [3]*drawnClient{{}, {}, {}}, committed: [drawnPartitions]int64{-1, -1, -1, -1}, beatGroup: newBeatGroup(t, 2,
		"broker.session.timeout.ms=1000", "broker.heartbeat.interval.ms=300",
		"group.min.session.timeout.ms="+session, "group.initial.rebalance.delay.ms=0",
		"group.consumer.session.timeout.ms="+session, "group.consumer.min.session.timeout.ms="+session,
		"group.consumer.heartbeat.interval.ms=500", "group.consumer.min.heartbeat.interval.ms=500",
	)}
}

func (g *drawnGroup) drawClient() *drawnClient {
	return g.clients[rapid.IntRange(0, len(g.clients)-1).Draw(g.rt, "client")]
}

func (g *drawnGroup) pass(t *rapid.T) {
	g.World.RunFor(time.Duration(rapid.IntRange(1, 4).Draw(t, "seconds")) * time.Second)
}

func (g *drawnGroup) moveCoordinator(t *rapid.T) {
	old := g.coordinator
	if rapid.Bool().Draw(t, "graceful") {
		g.Stop(old)
	} else {
		g.Kill(old)
	}
	g.Start(old)
	g.Await("the other broker coordinates, with a full ISR", func() bool {
		state := g.State[event.TopicPartition{Topic: "__consumer_offsets"}]
		g.coordinator = state.Leader
		return state.Leader != old && len(state.ISR) == 2
	})
	g.World.RunFor(100 * time.Millisecond)
	g.requireCommitted()
}

// assign is a client hearing of its partitions. Another that thinks it has one of them must be out of the group.
func (g *drawnGroup) assign(c *drawnClient, partitions []int32) {
	c.owned = partitions
	for _, p := range partitions {
		for _, other := range g.clients {
			if other != c && slices.Contains(other.owned, p) && !g.wasRemoved(other) && !g.wasRemoved(c) {
				g.rt.Fatalf("%s was given partition %d, which %s still owns", c.id, p, other.id)
			}
		}
		given := grant{c.id, c.epoch, p}
		if !slices.Contains(g.grants, given) {
			g.grants = append(g.grants, given)
		}
		if newest := g.newest[p]; given.epoch > newest.epoch {
			g.newest[p] = given
		} else if given.epoch == newest.epoch && given != newest {
			g.rt.Fatalf("partition %d has two owners in one epoch: %+v and %+v", p, newest, given)
		}
	}
}

func (g *drawnGroup) wasRemoved(c *drawnClient) bool {
	return slices.ContainsFunc(g.Events, func(e event.Event) bool {
		removed, ok := e.(event.MemberRemoved)
		return ok && removed.Member == c.id
	})
}

// commitAny sends a commit that may have been on its way for any length of time.
func (g *drawnGroup) commitAny(t *rapid.T) {
	if len(g.grants) == 0 {
		return
	}
	as := g.grants[len(g.grants)-1-rapid.IntRange(0, len(g.grants)-1).Draw(t, "age")]
	if owner := g.newest[as.partition]; g.commitAs(as) && owner.member != as.member && !g.unfenced[as] {
		t.Fatalf("a commit by %+v was accepted after %+v", as, owner)
	}
}

func (g *drawnGroup) commitAs(as grant) (accepted bool) {
	g.lastOffset++
	req := standaloneCommit(g.lastOffset)
	req.MemberID, req.Generation, req.Topics[0].Partitions[0].Partition = as.member, as.epoch, as.partition
	if accepted = rig.Ask[*kmsg.OffsetCommitResponse](g.Cluster, g.coordinator, req).Topics[0].Partitions[0].ErrorCode == 0; accepted {
		g.committed[as.partition] = g.lastOffset
	}
	g.requireCommitted()
	return accepted
}

func (g *drawnGroup) requireCommitted() {
	req := firstOffsetRequest(7)
	req.Topics[0].Partitions = []int32{0, 1, 2, 3}
	resp := rig.Ask[*kmsg.OffsetFetchResponse](g.Cluster, g.coordinator, req)
	if resp.ErrorCode != 0 {
		g.rt.Fatalf("OffsetFetch failed with code %d", resp.ErrorCode)
	}
	for _, p := range resp.Topics[0].Partitions {
		if p.Offset != g.committed[p.Partition] {
			g.rt.Fatalf("partition %d is at offset %d, and the last commit accepted was %d", p.Partition, p.Offset, g.committed[p.Partition])
		}
	}
}

// converge has every client poll for three sessions: two for the dead to time out, and one to share the partitions.
func (g *drawnGroup) converge(p protocol) {
	const interval = 250 * time.Millisecond
	for range 3 * drawnSession / interval {
		for _, c := range g.clients {
			p.poll(g, c)
		}
		g.World.RunFor(interval)
	}
	var all []int32
	for _, c := range g.clients {
		all = append(all, c.owned...)
		if len(c.owned) == 0 || c.epoch != g.clients[0].epoch {
			g.rt.Fatalf("%s has partitions %v in epoch %d, and the first client is in epoch %d", c.id, c.owned, c.epoch, g.clients[0].epoch)
		}
		for _, partition := range c.owned {
			if !g.commitAs(grant{c.id, c.epoch, partition}) {
				g.rt.Fatalf("%s cannot commit its partition %d", c.id, partition)
			}
		}
	}
	if slices.Sort(all); !slices.Equal(all, []int32{0, 1, 2, 3}) {
		g.rt.Fatalf("the clients own %v", all)
	}
}
