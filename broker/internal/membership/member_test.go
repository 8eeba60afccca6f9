package membership_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/membership"
	"github.com/brokerlab/brokerlab/broker/internal/quorum"
)

func leave(m *membership.Member, done func()) { m.Leave(done) }

func TestABrokerCutOffFromTheControllersStillThinksItLeads(t *testing.T) {
	l := newOrders(t)
	heal := l.isolate(1, voterIDs...)
	l.awaitEvent("broker 1 was fenced: no heartbeat for 9s", 9*time.Second)
	l.RunFor(time.Second)
	equal(t, l.leaderSeenBy(2), 2)
	equal(t, l.leaderSeenBy(1), 1)
	heal()
	l.await("broker 1 is back", 10*time.Second, func() bool { return l.leaderSeenBy(1) == 2 && l.brokers[1].Image().IsActive(1) })
}

func TestAKilledBrokerWaitsOutItsOldSession(t *testing.T) {
	l := newOrders(t)
	l.Machine(nameOf(1)).Kill()
	l.startBroker(1, membership.NoEpoch)
	l.RunFor(6 * time.Second)
	equal(t, l.brokers[1].changes, 1) // so that it can follow its leaders meanwhile
	equal(t, l.brokers[1].IsRegistered(), false)
	equal(t, l.heard["broker 1: another broker has this node.id, or the session of this one's last run has yet to expire"], 1)
	l.await("broker 1 serves", 5*time.Second, l.allServe)
	equal(t, l.heard["broker 1 registered after an unclean shutdown"], 1)
	equal(t, l.leaderSeenBy(1), 2)
}

func TestABrokerThatLeftMayReturnAtOnce(t *testing.T) {
	l := newOrders(t)
	l.on(1, 2200*time.Millisecond, leave) // the others report on their next heartbeat
	equal(t, l.leaderSeenBy(2), 2)
	equal(t, l.leaderSeenBy(3), 2)
	l.Machine(nameOf(1)).Kill()
	l.startBroker(1, l.brokers[1].Epoch())
	l.await("broker 1 serves", 200*time.Millisecond, l.allServe)
	equal(t, l.heard["broker 1 registered"], 2)
}

func TestLeavingOutlastsADeadBroker(t *testing.T) {
	l := newOrders(t)
	l.Machine(nameOf(3)).Kill()
	l.on(1, 10*time.Second, leave)
	equal(t, l.heard["broker 1 was fenced: it shut down"], 1)
}

func TestWithoutControllersLeavingAndRegisteringGiveUp(t *testing.T) {
	l := newOrders(t)
	l.isolate(1, voterIDs...)
	l.on(1, 10*time.Second, leave)
	l.Machine(nameOf(1)).Kill()
	l.startBroker(1, membership.NoEpoch)
	l.RunFor(59 * time.Second)
	equal(t, l.brokers[1].exit, nil)
	l.RunFor(2 * time.Second)
	equal(t, strings.Contains(fmt.Sprint(l.brokers[1].exit), "within initial.broker.registration.timeout.ms (1m0s)"), true)
}

func TestASilentControllerFailoverFencesNobody(t *testing.T) {
	for seed := range uint64(10) {
		l := newLab(t, seed)
		l.RunFor(time.Duration(seed) * 300 * time.Millisecond)
		old := l.active
		l.Machine(nameOf(old)).PowerLoss()
		l.RunFor(30 * time.Second)
		equal(t, l.active != old, true)
		for _, id := range brokerIDs {
			equal(t, l.heard[fmt.Sprintf("broker %d was fenced: no heartbeat for 9s", id)], 0)
		}
	}
}

func TestAControllerWithoutItsQuorumAnswersNothing(t *testing.T) {
	l := newLab(t, 1)
	l.isolate(l.active, voterIDs...)
	// The second request decides nothing, but its answer would rest on the first one's decision.
	for range 2 {
		_, err := l.createTopic("orders", 300*time.Millisecond)
		equal(t, errors.Is(err, quorum.ErrNoController), true)
	}
	code, err := l.createTopic("orders", 30*time.Second)
	equal(t, err, nil)
	equal(t, code, 0)
}

func TestAnISRProposalOutlastsTheLossOfTheQuorum(t *testing.T) {
	l := newOrders(t)
	for _, id := range voterIDs {
		l.Machine(nameOf(id)).PowerLoss()
		l.After(20*time.Second, func() { l.startVoter(id) })
	}
	l.on(1, time.Minute, func(m *membership.Member, done func()) {
		m.AlterPartition(&kmsg.AlterPartitionRequest{Topics: []kmsg.AlterPartitionRequestTopic{{
			TopicID: m.Image().Topic("orders").ID,
			Partitions: []kmsg.AlterPartitionRequestTopicPartition{{
				NewEpochISR: []kmsg.AlterPartitionRequestTopicPartitionNewEpochISR{{BrokerID: 1, BrokerEpoch: m.Epoch()}},
			}},
		}}}, func(*kmsg.AlterPartitionResponse) { done() })
	})
	equal(t, l.heard["orders/0 has leader 1 in epoch 0, ISR [1] (the leader dropped [2 3])"], 1)
}

func TestProducerIDsAreUniqueAndTheirQueueIsBounded(t *testing.T) {
	l := newLab(t, 1)
	var ids []int64
	refused := 0
	for _, broker := range []int32{1, 2, 1} {
		l.on(broker, time.Second, func(m *membership.Member, done func()) {
			for range membership.MaxProducerIDWaiters + 1 {
				m.NextProducerID(func(id int64, err error) {
					if errors.Is(err, kerr.CoordinatorLoadInProgress) {
						refused++
						return
					}
					ids = append(ids, id)
					done()
				})
			}
		})
	}
	slices.Sort(ids)
	equal(t, len(slices.Compact(ids)), 3*membership.MaxProducerIDWaiters)
	equal(t, refused, 3)
}

func TestBrokersAgreeAfterRandomFaults(t *testing.T) {
	everyone := slices.Concat(brokerIDs, voterIDs)
	for seed := range uint64(20) {
		l, random := newLab(t, seed), rand.New(rand.NewPCG(seed, 0))
		for step := range 8 {
			id := everyone[random.IntN(len(everyone))]
			machine, undo := l.Machine(nameOf(id)), func() { l.startVoter(id) }
			if l.brokers[id] != nil {
				undo = func() { l.startBroker(id, membership.NoEpoch) }
			}
			[]func(){
				machine.Kill,
				machine.PowerLoss,
				func() { machine.Pause(); undo = machine.Resume },
				func() { undo = l.isolate(id, everyone...) },
			}[random.IntN(4)]()
			l.RunFor(time.Duration(random.IntN(12_000)) * time.Millisecond)
			undo()
			_, _ = l.createTopic(fmt.Sprint("topic-", step), time.Second) // It may fail while the cluster recovers.
		}
		l.RunFor(40 * time.Second)
		image := l.brokers[1].Image()
		for _, id := range brokerIDs {
			if b := l.brokers[id]; b.exit != nil || !b.serves || !image.IsActive(id) || string(b.Image().Snapshot()) != string(image.Snapshot()) {
				t.Fatalf("seed %d: broker %d (exit %v) has %s\nbroker 1 has %s", seed, id, b.exit, b.Image().Snapshot(), image.Snapshot())
			}
		}
		for _, topic := range image.Topics() {
			if p := topic.Partitions[0]; !slices.Contains(p.ISR, p.Leader) {
				t.Fatalf("seed %d: %s is %+v", seed, topic.Name, p)
			}
		}
	}
}
