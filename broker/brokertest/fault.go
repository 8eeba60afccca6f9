package brokertest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brokerlab/brokerlab/cluster/loopback"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// A Fault is in force from the return of the method that made it until it is undone: by [Fault.Undo], by [For], or by
// [Cluster.Heal]. Faults may overlap: a node stays down or paused, and a link cut, until the last that says so is undone.
type Fault struct {
	cluster  *Cluster
	injected loopback.Injected
}

// Undo ends the fault, and does not wait for the cluster to recover. If the fault has ended, it does nothing.
func (f *Fault) Undo() {
	// The only errors say that the fault or the cluster is gone.
	_ = f.cluster.live.Undo(f.injected.ID)
}

// Wait waits until the fault has ended, as a roll does by itself and any fault does after its [For].
func (f *Fault) Wait() {
	f.cluster.test().Helper()
	f.cluster.must(func(ctx context.Context) error { return f.cluster.live.WaitForEnd(ctx, f.injected.ID) })
}

// WaitUntilFired waits until a fault that [OnRequest] or [OnAnswer] armed has fired, or has been undone.
func (f *Fault) WaitUntilFired() {
	f.cluster.test().Helper()
	f.cluster.must(func(ctx context.Context) error { return f.cluster.live.WaitUntilFired(ctx, f.injected.ID) })
}

// Brokers returns the ids of the brokers that the fault's [Who] turned out to mean, in ascending order.
func (f *Fault) Brokers() []int32 {
	var ids []int32
	for _, node := range f.cluster.live.Nodes() {
		if node.Broker && slices.Contains(f.injected.Nodes, node.Name) {
			ids = append(ids, node.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

// String describes the fault, as in "kill broker-2 as leader(orders/0)".
func (f *Fault) String() string { return f.injected.Text }

// A FaultOption changes how long a fault lasts, or how far it reaches.
type FaultOption struct{ apply func(*fault.Fault) error }

// For undoes a fault after d.
func For(d time.Duration) FaultOption {
	return FaultOption{func(r *fault.Fault) error {
		if d <= 0 {
			return fmt.Errorf("the duration in For must be more than 0, not %s", d)
		}
		r.For = d
		return nil
	}}
}

// From limits [Cluster.Isolate], [Cluster.Delay], [Cluster.PacketLoss], [Cluster.DelayRequests] or [Cluster.DropResponse] to the links that
// have who at the far end. The default is everyone else, clients included.
func From(who Who) FaultOption {
	return FaultOption{func(r *fault.Fault) error {
		if len(who.selectors) == 0 {
			return errors.New("the Who in From is empty")
		}
		r.From = append(r.From, who.selectors...)
		return nil
	}}
}

// OneWay limits the same faults as [From] does, to what their nodes send.
func OneWay() FaultOption {
	return FaultOption{func(r *fault.Fault) error {
		r.OneWay = true
		return nil
	}}
}

// Requests narrows the requests that [OnRequest] and [OnAnswer] wait for. A field that is left out narrows nothing.
type Requests struct {
	// API is a name in Kafka's protocol, such as "OffsetCommit".
	API          string
	Topic, Group string
	// Node is at either end of the connection: a [Broker], a [Client] or [Clients].
	Node Who
	// Nth is which of them to wait for. The default is the next.
	Nth int
}

// OnRequest arms a fault: its method returns at once, and it fires when such a request is sent. [For] counts from then.
func OnRequest(which Requests) FaultOption { return on(fault.OnRequest, which) }

// OnAnswer is [OnRequest] for the moment at which a broker answers such a request.
func OnAnswer(which Requests) FaultOption { return on(fault.OnAnswer, which) }

func on(event string, which Requests) FaultOption {
	return FaultOption{func(r *fault.Fault) error {
		r.On, r.Nth, r.Where = event, which.Nth, fault.Where{API: which.API, Topic: which.Topic, Group: which.Group, Node: which.Node.String()}
		return nil
	}}
}

// Batch makes [Cluster.Roll] restart n nodes at a time.
func Batch(n int) FaultOption {
	return FaultOption{func(r *fault.Fault) error {
		r.Batch = n
		return nil
	}}
}

// Killing makes [Cluster.Roll] kill its nodes, and not stop them gracefully.
func Killing() FaultOption {
	return FaultOption{func(r *fault.Fault) error {
		r.With = fault.Kill
		return nil
	}}
}

func applyAll(options []FaultOption, request *fault.Fault) error {
	for _, option := range options {
		if option.apply == nil {
			continue
		}
		if err := option.apply(request); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) inject(request fault.Fault, options ...FaultOption) *Fault {
	c.test().Helper()
	made := &Fault{cluster: c}
	c.must(func(ctx context.Context) error {
		err := applyAll(options, &request)
		if err == nil {
			made.injected, err = c.live.Inject(ctx, request)
		}
		// A stop that times out is in force all the same.
		if c.injected != nil && made.injected.ID != 0 {
			c.injected.add(made)
		}
		if err != nil && !strings.HasPrefix(err.Error(), request.Verb+" ") {
			err = fmt.Errorf("%s %s: %w", request.Verb, Who{slices.Concat(request.Who, slices.Concat(request.Sides...))}, err)
		}
		return err
	})
	if made.injected.Warning != "" && c.t != nil {
		c.t.Log("brokertest:", oneLine(made.injected.Warning))
	}
	return made
}

// Heal undoes every fault, and starts every node that is down. It does not wait for the cluster to recover.
func (c *Cluster) Heal() { c.live.HealAll() }

// faultList is safe for concurrent use.
type faultList struct {
	mu     sync.Mutex
	faults []*Fault
}

func (l *faultList) add(made *Fault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.faults = append(l.faults, made)
}

func (l *faultList) undoAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, made := range slices.Backward(l.faults) {
		made.Undo()
	}
}
