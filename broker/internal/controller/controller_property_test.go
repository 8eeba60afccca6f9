package controller

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/property"
)

func TestMain(m *testing.M) { property.Main(m, property.Size{Checks: 300, Steps: 60}) }

// drawnBench is four brokers and orders/0, to which drawn things happen.
type drawnBench struct {
	*bench
	rt           *rapid.T
	properties   []string
	elr, unclean bool
	// inFlight is every ISR proposal so far. Each may arrive late, or twice.
	inFlight []*kmsg.AlterPartitionRequest
	// before is the partition as of the last check, and forced whether an operator has since asked for any leader.
	before *metadata.Partition
	forced bool
}

var drawnBroker = rapid.Int32Range(1, 4)

func TestTheControllerKeepsItsInvariants(t *testing.T) {
	property.Check(t, func(rt *rapid.T) {
		b := &drawnBench{rt: rt, elr: rapid.Bool().Draw(rt, "ELR"), unclean: rapid.Bool().Draw(rt, "unclean elections")}
		b.properties = []string{fmt.Sprint("unclean.leader.election.enable=", b.unclean)}
		if !b.elr {
			b.properties = append(b.properties, "eligible.leader.replicas.version=0")
		}
		b.bench = newBench(t, 4, b.properties...)
		b.create(assigned(topic("orders", -1, -1, "min.insync.replicas=2"), []int32{1, 2, 3}))
		b.before = b.orders()
		rt.Repeat(map[string]func(*rapid.T){
			"register": b.registerOne, "restart": b.restart, "heartbeat": b.beatOne, "ask to stop": b.stopOne, "expire": b.expireOne,
			"propose": b.propose, "deliver": b.deliver, "catch up": b.catchUp, "reassign": b.reassignAny, "cancel": b.cancel,
			"elect": b.electAny, "fail over": b.failOver, "": b.check,
		})
	})
}

func (b *drawnBench) registerOne(t *rapid.T) { b.registerAnew(drawnBroker.Draw(t, "broker")) }

func (b *drawnBench) registerAnew(id int32) {
	old, previous := b.epoch(id), int64(-1)
	clean := rapid.Bool().Draw(b.rt, "clean")
	if clean {
		previous = old
	}
	if b.register(id, previous) != "ok" {
		b.require(b.epoch(id) == old, "a refused registration changes nothing")
		return
	}
	b.require(b.epoch(id) > old && !b.replayed.IsActive(id), "a new incarnation is fenced, and has a higher epoch")
	b.require(clean || !slices.Contains(b.orders().ELR, id), "a broker that may have lost data is not eligible")
}

func (b *drawnBench) restart(t *rapid.T) {
	id := drawnBroker.Draw(t, "broker")
	b.expire(id)
	b.registerAnew(id)
	b.check(t)
	b.beat(id)
}

func (b *drawnBench) beatOne(t *rapid.T)   { b.beat(drawnBroker.Draw(t, "broker")) }
func (b *drawnBench) expireOne(t *rapid.T) { b.expire(drawnBroker.Draw(t, "broker")) }

func (b *drawnBench) stopOne(t *rapid.T) {
	id := drawnBroker.Draw(t, "broker")
	b.require(!b.askToStop(id) || b.orders().Leader != id, "a broker that is told to go leads nothing")
}

// expire lets a whole session pass, in which the other active brokers keep theirs.
func (b *drawnBench) expire(id int32) {
	b.wait(10*time.Second, slices.DeleteFunc([]int32{1, 2, 3, 4}, func(other int32) bool { return other == id || !b.replayed.IsActive(other) })...)
	b.require(b.replayed.Broker(id).Fenced, "a silent broker is fenced")
	b.check(b.rt)
}

func (b *drawnBench) propose(t *rapid.T) {
	if p := b.orders(); p.Leader != event.NoLeader {
		followers := rapid.SliceOfNDistinct(drawnBroker, 0, 3, rapid.ID).Draw(t, "followers")
		b.inFlight = append(b.inFlight, b.proposal(append(without(followers, p.Leader), p.Leader)...))
	}
}

func (b *drawnBench) deliver(t *rapid.T) {
	if len(b.inFlight) == 0 {
		return
	}
	req, old := b.inFlight[len(b.inFlight)-1-rapid.IntRange(0, len(b.inFlight)-1).Draw(t, "age")], b.orders()
	asked := req.Topics[0].Partitions[0]
	fresh := asked.PartitionEpoch == old.PartitionEpoch && asked.LeaderEpoch == old.LeaderEpoch
	for _, member := range asked.NewEpochISR {
		fresh = fresh && member.BrokerEpoch == b.epoch(member.BrokerID)
	}
	b.alter(req)
	b.require(fresh || reflect.DeepEqual(old, b.orders()), "a proposal about an older partition or incarnation changes nothing")
}

func (b *drawnBench) catchUp(*rapid.T) {
	if p := b.orders(); p.Leader != event.NoLeader {
		active := slices.DeleteFunc(slices.Clone(p.Replicas), func(id int32) bool { return !b.replayed.IsActive(id) })
		b.alter(b.proposal(active...))
		b.require(len(without(without(active, b.orders().ISR...), p.Removing...)) == 0, "active replicas that caught up join the ISR")
	}
}

func (b *drawnBench) reassignAny(t *rapid.T) {
	b.reassign(rapid.SliceOfNDistinct(drawnBroker, 1, 4, rapid.ID).Draw(t, "target")...)
}

func (b *drawnBench) cancel(*rapid.T) { b.cancelMove() }

func (b *drawnBench) electAny(t *rapid.T) {
	electionType := rapid.Int8Range(0, 1).Draw(t, "election type")
	b.forced = electionType == 1
	b.elect(electionType, kmsg.ElectLeadersRequestTopic{Topic: "orders", Partitions: []int32{0}})
}

// failOver starts a controller from a snapshot.
func (b *drawnBench) failOver(t *rapid.T) {
	var restored metadata.Image
	if err := restored.Restore(b.replayed.Offset(), b.replayed.Snapshot()); err != nil {
		t.Fatal(err)
	}
	b.state = newState(&restored, pairs(b.properties), b.random)
	b.run((*state).activate)
}

func (b *drawnBench) check(*rapid.T) {
	b.require(bytes.Equal(b.state.image.Snapshot(), b.replayed.Snapshot()), "the log replays to the controller's image")
	b.checkPartition(b.orders())
	b.checkChange(b.before, b.orders())
	b.before, b.forced = b.orders(), false
}

func (b *drawnBench) checkPartition(p *metadata.Partition) {
	b.require(isSubset(slices.Concat(p.ISR, p.ELR), p.Replicas), "the ISR and the ELR are replicas, and share none")
	b.require(isSubset(p.Adding, p.Replicas) && isSubset(p.Removing, p.Replicas), "a reassignment moves replicas only")
	b.require(len(p.ELR) == 0 || b.elr && len(p.ISR) < 2, "there is an ELR only below min.insync.replicas")
	if p.Leader == event.NoLeader {
		b.require(!slices.ContainsFunc(slices.Concat(p.ISR, p.ELR), b.replayed.IsActive), "a partition that can safely have a leader has one")
		return
	}
	b.require(slices.Contains(p.ISR, p.Leader), "the leader is in the ISR")
	b.require(!slices.ContainsFunc(p.ISR, func(id int32) bool { return !b.replayed.IsActive(id) }), "all of a leader's ISR is active")
}

func (b *drawnBench) checkChange(old, p *metadata.Partition) {
	b.require(p.LeaderEpoch >= old.LeaderEpoch && p.PartitionEpoch >= old.PartitionEpoch, "epochs never go back")
	b.require(p.PartitionEpoch > old.PartitionEpoch || reflect.DeepEqual(old, p), "every change raises the partition epoch")
	if p.Leader == old.Leader {
		return
	}
	b.require(p.LeaderEpoch > old.LeaderEpoch, "a new leader has a new epoch")
	// The proposal that completes a reassignment may bring in the next leader, as the old one's word for it.
	safe := slices.Concat(old.ISR, old.ELR, old.LastKnownELR)
	if old.Leader != event.NoLeader && isReassigning(old) && !isReassigning(p) {
		safe = append(safe, p.ISR...)
	}
	b.require(p.Leader == event.NoLeader || b.unclean || b.forced || slices.Contains(safe, p.Leader), "no election is unclean unless allowed")
}

func (b *drawnBench) require(holds bool, invariant string) {
	b.rt.Helper()
	if !holds {
		b.rt.Fatalf("broken: %s\nbefore: %+v\nnow:    %+v", invariant, *b.before, *b.orders())
	}
}
