package loopback

import (
	"errors"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/workloads/admin"
)

func moveOrders(name string, to ...int32) fault.Fault {
	return fault.Fault{Verb: name, Who: []string{"orders/0"}, To: to}
}

func TestMoveLeaderReturnsOnceEveryBrokerNamesTheNewOne(t *testing.T) {
	s := newStage(t)
	s.createOrders(1)
	shop := s.app("shop")
	s.send(shop, 0, "a")
	first := s.firstOfOrders().Leader
	moved := s.request(moveOrders("move-leader"))
	second := s.firstOfOrders().Leader
	if second == first {
		t.Fatalf("broker %d still leads", first)
	}
	s.equal(moved.Nodes, []string{brokerName(second)})
	s.equal(s.leadersOfOrders(), []int32{second, second, second})
	s.send(shop, 0, "b")
	for range 2 { // The second time it leads already.
		s.request(moveOrders("move-leader", first))
		s.equal(s.leadersOfOrders(), []int32{first, first, first})
	}
	s.equal(s.firstOfOrders().Epoch, int32(2))
	s.equal(s.shown(false), "0@0=a 0@1=b")
	s.equal(len(s.Faults()), 0)
}

func TestMoveLeaderRefusesABrokerThatCannotLead(t *testing.T) {
	s := newStage(t, quickFencing)
	s.refuses(moveOrders("move-leader"), `unknown topic "orders"`)
	s.must(s.CreateTopic(s.ctx, admin.Topic{Name: "orders", Partitions: 1, Replication: 2}))
	before := s.firstOfOrders()
	follower, stranger := before.Replicas[1], 6-before.Replicas[0]-before.Replicas[1]
	s.refuses(moveOrders("move-leader", stranger), "holds no replica")
	cut := s.inject("isolate", brokerName(follower))
	s.until("the ISR to shrink", func() bool { return len(s.firstOfOrders().ISR) == 1 })
	s.refuses(moveOrders("move-leader", follower), "is not in sync")
	s.inject("kill", brokerName(follower))
	s.must(s.Undo(cut.ID))
	s.refuses(moveOrders("move-leader", follower), brokerName(follower)+" is down")
	s.equal(errors.Is(s.refusal(moveOrders("move-leader"), "no follower is running and in sync"), cluster.ErrNobody), true)
	s.equal(s.firstOfOrders().Replicas, before.Replicas)
	s.request(moveOrders("reassign", follower))
	s.refuses(moveOrders("move-leader", follower), "is being reassigned")
}

func TestReassignMovesTheRecords(t *testing.T) {
	s := newStage(t)
	s.refuses(moveOrders("reassign", 1), `unknown topic "orders"`)
	s.must(s.CreateTopic(s.ctx, admin.Topic{Name: "orders", Partitions: 1, Replication: 1}))
	s.send(s.app("shop"), 0, "a")
	to := s.firstOfOrders().Leader%3 + 1
	s.request(moveOrders("reassign", to))
	s.until("the move to end", func() bool { return slices.Equal(s.firstOfOrders().Replicas, []int32{to}) })
	s.equal(s.shown(false), "0@0=a")
}

func TestAPreferredElectionSaysWhyItElectedNobody(t *testing.T) {
	s := newStage(t)
	s.createOrders(1)
	s.equal(s.inject("elect", "preferred").Text, "elect preferred: 0 elected")
	preferred := s.firstOfOrders().Leader
	stopped := s.inject("stop", "leader(orders/0)")
	s.equal(errors.Is(s.refusal(verb("elect", "preferred"), "orders/0"), kerr.PreferredLeaderNotAvailable), true)
	s.must(s.Undo(stopped.ID))
	s.must(s.WaitForFullISR(s.ctx, "orders"))
	s.equal(s.inject("elect", "preferred").Text, "elect preferred: 1 elected")
	s.equal(s.leadersOfOrders(), []int32{preferred, preferred, preferred})
}

func TestAnUncleanElectionLosesWhatTheFollowerMissed(t *testing.T) {
	s := newStage(t)
	s.must(s.CreateTopic(s.ctx, admin.Topic{Name: "orders", Partitions: 1, Replication: 2}))
	shop := s.app("shop")
	s.send(shop, 0, "a")
	follower := s.inject("stop", "follower(orders/0)")
	s.send(shop, 0, "b")
	s.inject("stop", "leader(orders/0)")
	s.equal(errors.Is(s.refusal(verb("elect", "unclean"), "orders/0"), kerr.EligibleLeadersNotAvailable), true)
	s.inject("start", follower.Nodes...)
	s.until("the follower to serve", func() bool { return s.node(follower.Nodes[0]).State == cluster.Running })
	s.inject("elect", "unclean")
	s.equal(s.shown(false), "0@0=a")
}
