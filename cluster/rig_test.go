package cluster

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
	"github.com/brokerlab/brokerlab/net/wire"
	"github.com/brokerlab/brokerlab/sim"
)

var orders = event.TopicPartition{Topic: "orders"}

type Fault = fault.Fault

// simTarget stands in for package simulated, which imports this one.
type simTarget struct {
	*sim.World
	InRealm
}

func (simTarget) Abilities() Abilities {
	return Abilities{Servers: fault.AllControls, Clients: fault.AllControls, Features: AllFeatures, Simulated: true}
}
func (t simTarget) Clock() time.Duration                    { return t.Now() }
func (simTarget) Place(server Server) (Place, error)        { return OwnMachine(server) }
func (simTarget) Program(Server, map[string]string) Program { return nil }

// rig is a simulated cluster of real brokers, with two idle clients, app-1 and app-2, that a test can act through.
type rig struct {
	*Cluster
	t       *testing.T
	world   *sim.World
	entries []history.Entry
	clients map[string]host.Host
	// broken holds the invariants that were broken. A test that expects some takes them out.
	broken []string
}

func newRig(t *testing.T, spec Spec) *rig {
	t.Helper()
	r := &rig{t: t, world: sim.NewWorld(sim.Options{Seed: 1}), clients: map[string]host.Host{}}
	t.Cleanup(func() {
		r.world.Close()
		r.CancelJobs(ErrEnded)
		if len(r.broken) > 0 {
			t.Errorf("broken invariants: %q", r.broken)
		}
	})
	spec.Clients = []Clients{{ClientFamily: fault.ClientFamily{Name: "app", Count: 2, Growable: true}, Boot: func(h host.Host, name string, _ int) func() {
		r.clients[name] = h
		return func() { h.After(time.Second, func() { h.Exit(nil) }) }
	}}}
	director := r.world.Machine(DirectorName)
	director.Start(host.Process{Boot: func(h host.Host) {
		var err error
		r.Cluster, err = Start(spec, simTarget{World: r.world}, h, r.record)
		r.must(err)
		r.StartClients(false)
	}})
	r.await("the cluster to serve", func() bool { return r.Cluster != nil && r.Ready() })
	return r
}

// newRigWithOrders has three brokers, and one record in orders/0, which broker 1 leads.
func newRigWithOrders(t *testing.T, controllers int) *rig {
	t.Helper()
	r := newRig(t, Spec{Brokers: 3, Controllers: controllers})
	resp, err := r.ask("app-1", "broker-1", &kmsg.CreateTopicsRequest{Version: 5, TimeoutMillis: 5000, Topics: []kmsg.CreateTopicsRequestTopic{{
		Topic: orders.Topic, NumPartitions: -1, ReplicationFactor: -1,
		ReplicaAssignment: []kmsg.CreateTopicsRequestTopicReplicaAssignment{{Replicas: []int32{1, 2, 3}}},
	}}})
	r.must(err)
	r.must(kerr.ErrorForCode(resp.(*kmsg.CreateTopicsResponse).Topics[0].ErrorCode))
	r.world.RunFor(time.Second)
	_, err = r.produce("broker-1")
	r.must(err)
	return r
}

func (r *rig) record(entry history.Entry) {
	r.entries = append(r.entries, entry)
	if broken, ok := entry.Event.(event.InvariantBroken); ok {
		r.broken = append(r.broken, broken.Rule)
	}
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) await(what string, done func() bool) {
	r.t.Helper()
	if !r.world.RunUntil(done, time.Minute) {
		for _, entry := range r.entries {
			r.t.Log(entry.Time, entry.Client, entry.Event, entry.Fault)
		}
		r.t.Fatalf("waited a minute for %s", what)
	}
}

// on runs fn as a turn of a machine.
func (r *rig) on(machine string, fn func()) {
	ran := false
	r.world.Machine(machine).Post(func() { ran = true; fn() })
	r.await("a turn of "+machine, func() bool { return ran })
}

func (r *rig) try(f Fault) (undo func(), err error) {
	var injected Standing
	ended := false
	r.on(DirectorName, func() { r.Inject(f, func(s Standing, failure error) { injected, err, ended = s, failure, true }) })
	r.await(f.String(), func() bool { return ended })
	return func() { r.on(DirectorName, func() { r.Undo(injected.ID) }) }, err
}

func (r *rig) Ready() bool { return r.CheckReady() == nil }

func (r *rig) inject(f Fault) (undo func()) {
	r.t.Helper()
	undo, err := r.try(f)
	r.must(err)
	return undo
}

func (r *rig) expectNobody(f Fault) {
	r.t.Helper()
	if _, err := r.try(f); !errors.Is(err, ErrNobody) {
		r.t.Fatalf("%s gave %v, and should have had to wait", f, err)
	}
}

func do(verb string, who ...string) Fault { return Fault{Verb: verb, Who: who} }

func (r *rig) ask(client, broker string, req kmsg.Request) (resp kmsg.Response, err error) {
	answered := false
	r.on(client, func() {
		c := wire.NewClient(r.clients[client], broker+":9092", client)
		c.Do(req, 5*time.Second, func(got kmsg.Response, failure error) { resp, err, answered = got, failure, true })
	})
	r.await("an answer", func() bool { return answered })
	return resp, err
}

func (r *rig) produce(broker string) (offset int64, err error) {
	var records batch.Builder
	records.Append(1, nil, []byte("a record"), nil)
	resp, err := r.ask("app-1", broker, &kmsg.ProduceRequest{Version: 9, Acks: -1, TimeoutMillis: 3000, Topics: []kmsg.ProduceRequestTopic{{
		Topic: orders.Topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: records.Build(batch.NoProducer)}},
	}}})
	if err != nil {
		return 0, err
	}
	answer := resp.(*kmsg.ProduceResponse).Topics[0].Partitions[0]
	return answer.BaseOffset, kerr.ErrorForCode(answer.ErrorCode)
}

// ping returns how long a client takes to connect to a broker and get an answer, to the nearest 100 ms, or "never".
func (r *rig) ping(client, broker string) string {
	start := r.world.Now()
	if _, err := r.ask(client, broker, &kmsg.ApiVersionsRequest{}); err != nil {
		return "never"
	}
	return (r.world.Now() - start).Round(100 * time.Millisecond).String()
}

func (r *rig) awaitOrders(leader int32, inSync int) {
	r.t.Helper()
	r.await(fmt.Sprintf("leader %d with %d in sync", leader, inSync), func() bool {
		state, _ := r.View().Partition(orders)
		return state.Leader == leader && len(state.ISR) == inSync
	})
}

func (r *rig) faults() []string {
	var lines []string
	for _, entry := range r.entries {
		if f := entry.Fault; f != nil {
			lines = append(lines, fmt.Sprintf("%d %s: %s", f.ID, f.Phase, f.Text))
		}
	}
	return lines
}

func (r *rig) lastFault() history.FaultRecord {
	faults := filter(r.entries, func(e history.Entry) bool { return e.Fault != nil })
	return *faults[len(faults)-1].Fault
}

// exits lists the incarnations that ended by themselves.
func (r *rig) exits() []string {
	var lines []string
	for _, entry := range r.entries {
		if exit, ok := entry.Event.(event.NodeExited); ok {
			how, _, _ := strings.Cut(exit.String(), ":")
			lines = append(lines, fmt.Sprintf("%s#%d %s", entry.Client, entry.Incarnation, how))
		}
	}
	return lines
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func same(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got  %q\nwant %q", got, want)
	}
}
