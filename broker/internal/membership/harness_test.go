package membership_test

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/api"
	"github.com/brokerlab/brokerlab/broker/internal/controller"
	"github.com/brokerlab/brokerlab/broker/internal/membership"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/quorum"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
	"github.com/brokerlab/brokerlab/sim"
)

var (
	voterIDs  = []int32{11, 12, 13}
	brokerIDs = []int32{1, 2, 3}
)

// lab is three controllers and three members in the simulator, each on its own machine.
type lab struct {
	*sim.World
	t       *testing.T
	voters  []quorum.Peer
	active  int32
	brokers map[int32]*broker
	// heard counts the events so far, by their text.
	heard map[string]int
	// decisions makes a decision count once, though every voter reports it.
	decisions map[decision]bool
}

type broker struct {
	*membership.Member
	changes int
	serves  bool
	exit    error
}

func nameOf(id int32) string { return fmt.Sprintf("node-%d", id) }

func newLab(t *testing.T, seed uint64) *lab {
	l := &lab{World: sim.NewWorld(sim.Options{Seed: seed}), t: t, brokers: map[int32]*broker{}, heard: map[string]int{}, decisions: map[decision]bool{}}
	t.Cleanup(l.Close)
	for _, id := range voterIDs {
		l.voters = append(l.voters, quorum.Peer{ID: id, Addr: nameOf(id) + ":9093"})
	}
	for _, id := range voterIDs {
		l.startVoter(id)
	}
	for _, id := range brokerIDs {
		l.startBroker(id, membership.NoEpoch)
	}
	l.await("every broker serves", time.Second, l.allServe)
	return l
}

func (l *lab) allServe() bool {
	return l.brokers[1].serves && l.brokers[2].serves && l.brokers[3].serves
}

type decision struct {
	offset uint64
	text   string
}

func (l *lab) hear(e event.Event) {
	if decided, ok := e.(interface{ DecidedAt() uint64 }); ok {
		d := decision{decided.DecidedAt(), e.String()}
		if l.decisions[d] {
			return
		}
		l.decisions[d] = true
	}
	l.heard[e.String()]++
	if elected, ok := e.(event.ControllerElected); ok {
		l.active = elected.Controller
	}
}

func (l *lab) startVoter(id int32) {
	l.Machine(nameOf(id)).Start(host.Process{
		Boot: func(h host.Host) {
			// Frequent snapshots make restarted voters and brokers load one.
			c := controller.Start(h, controller.Config{Quorum: quorum.Config{ID: id, Voters: l.voters, Dir: "/quorum", SnapshotEveryBytes: 1000}})
			if _, err := wire.Serve(h, ":9093", api.New(api.Node{Controller: c, Voter: c.Voter()}).Service(wire.Controller)); err != nil {
				h.Exit(err)
			}
		},
		Events: l.hear,
		Exited: func(err error) { l.t.Errorf("controller %d ended: %#v", id, err) },
	})
}

func (l *lab) startBroker(id int32, previousEpoch int64) {
	b, config := &broker{}, membership.Config{ID: id, PreviousEpoch: previousEpoch}
	for _, voter := range l.voters {
		config.Controllers = append(config.Controllers, voter.Addr)
	}
	if last := l.brokers[id]; last != nil {
		config.ClusterID = last.Image().ClusterID()
	}
	l.brokers[id] = b
	hooks := membership.Hooks{
		Changed: func(delta metadata.Delta) {
			if b.changes++; b.changes == 1 && !delta.All || b.IsRegistered() != (b.Image().Broker(id).Epoch == b.Epoch()) {
				l.t.Errorf("broker %d was first told of %+v, in epoch %d", id, delta, b.Epoch())
			}
		},
		Serving: func() { b.serves = true },
	}
	l.Machine(nameOf(id)).Start(host.Process{
		Boot:   func(h host.Host) { b.Member = membership.Join(h, config, hooks) },
		Events: l.hear,
		Exited: func(err error) { b.exit = err },
	})
}

// await takes simulated time, so its limit is exact and repeatable.
func (l *lab) await(what string, limit time.Duration, done func() bool) {
	l.t.Helper()
	if !l.RunUntil(done, limit) {
		l.t.Fatalf("not within %v: %s\nevents: %v", limit, what, l.heard)
	}
}

func (l *lab) awaitEvent(text string, limit time.Duration) {
	l.t.Helper()
	l.await(text, limit, func() bool { return l.heard[text] > 0 })
}

// on runs fn in a turn of a broker, and waits until it calls done.
func (l *lab) on(id int32, limit time.Duration, fn func(m *membership.Member, done func())) {
	l.t.Helper()
	finished := false
	l.Machine(nameOf(id)).Post(func() { fn(l.brokers[id].Member, func() { finished = true }) })
	l.await("the call ends", limit, func() bool { return finished })
}

func (l *lab) isolate(id int32, from ...int32) (undo func()) {
	var undos []func()
	for _, other := range from {
		if other != id {
			undos = append(undos, l.Network().Cut(nameOf(id), nameOf(other)), l.Network().Cut(nameOf(other), nameOf(id)))
		}
	}
	return func() {
		for _, undo := range undos {
			undo()
		}
	}
}

func (l *lab) createTopic(name string, timeout time.Duration) (code int16, err error) {
	l.t.Helper()
	req := &kmsg.CreateTopicsRequest{Version: 7, Topics: []kmsg.CreateTopicsRequestTopic{{Topic: name, NumPartitions: 1, ReplicationFactor: 3}}}
	l.on(2, 2*timeout, func(m *membership.Member, done func()) {
		m.Forward(req, wire.Identity{}, timeout, func(resp kmsg.Response, failure error) {
			if err = failure; err == nil {
				code = resp.(*kmsg.CreateTopicsResponse).Topics[0].ErrorCode
			}
			done()
		})
	})
	return code, err
}

// newOrders adds orders/0, which broker 1 leads.
func newOrders(t *testing.T) *lab {
	l := newLab(t, 1)
	l.RunFor(time.Second)
	if code, err := l.createTopic("orders", time.Second); code != 0 || err != nil {
		t.Fatal(code, err)
	}
	l.RunFor(time.Second)
	equal(t, l.leaderSeenBy(3), 1)
	return l
}

func (l *lab) leaderSeenBy(id int32) int32 {
	return l.brokers[id].Image().Topic("orders").Partitions[0].Leader
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}
