package loopback

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/cluster"
	"github.com/brokerlab/brokerlab/internal/host"
)

// MaxFaults is how many faults may be in force before Inject refuses more.
const MaxFaults = 1000

// ErrNotInForce is what Undo says of a fault that has ended, is permanent, or never was.
var ErrNotInForce = errors.New("no such fault is in force")

// Request asks for a fault. Most of its fields are those of cluster.Fault.
type Request struct {
	Verb      string
	Who, From []string
	Sides     [][]string
	OneWay    bool
	By        time.Duration
	// For is how long the fault lasts. With 0, it lasts until it is undone.
	For   time.Duration
	API   string
	Count int
	To    []int32
	// Member is the one that an evict removes.
	Member string
	// NoWait makes Inject return once a stop has begun.
	NoWait bool
}

func (r Request) fault() cluster.Fault {
	return cluster.Fault{
		Verb: r.Verb, Who: r.Who, From: r.From, Sides: r.Sides, OneWay: r.OneWay, By: r.By, API: r.API, Count: r.Count, To: r.To,
	}
}

// Injected is a fault that has been brought about.
type Injected struct {
	ID    int       `json:"id"`
	Verb  string    `json:"verb"`
	Text  string    `json:"text"`
	Nodes []string  `json:"nodes"`
	Since time.Time `json:"since"`
	// Until is when the fault will be undone, if it was given a duration.
	Until *time.Time `json:"until,omitempty"`
	// Permanent means that there is nothing to undo.
	Permanent bool `json:"permanent"`
	// Connections is how many a fault on links has met so far, and Requests how many one on single requests has.
	Connections *int `json:"connections,omitempty"`
	Requests    *int `json:"requests,omitempty"`
	// Warning says why the fault may not be doing what was meant.
	Warning string `json:"warning,omitempty"`
}

// expiry is the end of a fault that was given a duration.
type expiry struct {
	at    time.Time
	timer host.Timer
}

// Inject returns once a fault is in effect: a stop once its nodes have stopped, and a start once theirs have a
// process, which WaitForReady can then wait for. If ctx ends during a stop, the fault is returned too, and stays.
//
// The error is a *cluster.FaultError if the request is malformed, and wraps cluster.ErrNobody if a selector means
// nobody at present. A start takes its nodes from the faults that hold them down, and undoes those left with none.
func (c *Cluster) Inject(ctx context.Context, r Request) (injected Injected, err error) {
	if err := Check(r); err != nil {
		return injected, err
	}
	if err := c.enter(); err != nil {
		return injected, err
	}
	defer c.running.Done()
	if err := ctx.Err(); err != nil {
		return injected, err
	}
	if err := c.try(func() error { return c.checkRoom(r) }); err != nil {
		return injected, err
	}
	if isErrand(r.Verb) {
		return c.injectErrand(ctx, r)
	}
	err = c.try(func() error {
		standing, err := c.fire(r.fault())
		if err == nil {
			injected = c.schedule(standing, r.For)
		}
		return err
	})
	if err == nil && r.Verb == "stop" && !r.NoWait {
		err = c.awaitStopped(ctx, injected.Nodes)
	}
	return injected, err
}

// checkRoom always lets a start through, since that can only end faults.
func (c *Cluster) checkRoom(r Request) error {
	if r.Verb != "start" && len(c.inner.Faults()) >= MaxFaults {
		return fmt.Errorf("%d faults are in force, which is the limit: undo some first", MaxFaults)
	}
	return nil
}

func (c *Cluster) fire(fault cluster.Fault) (cluster.Standing, error) {
	if fault.Verb == "start" && (cluster.Scope{Spec: c.spec}).Check(fault) == nil {
		ids := slices.Sorted(maps.Values(c.spec.ServerIDs([]cluster.Fault{fault})))
		if err := c.network.reserveBrokers(ids); err != nil {
			return cluster.Standing{}, err
		}
	}
	return c.inner.Fire(fault)
}

func (c *Cluster) injectErrand(ctx context.Context, r Request) (injected Injected, err error) {
	done, err := c.runErrand(ctx, r)
	if err != nil {
		return injected, err
	}
	err = c.try(func() error {
		record := history.FaultRecord{Verb: r.Verb, Nodes: done.nodes, Text: done.text}
		injected = c.schedule(c.inner.Adopt(record, done.undo), r.For)
		return nil
	})
	if err != nil && done.undo != nil {
		done.undo()
	}
	return injected, err
}

func (c *Cluster) schedule(fault cluster.Standing, lasts time.Duration) Injected {
	if lasts > 0 && !fault.Permanent {
		c.expiries[fault.ID] = expiry{time.Now().Add(lasts), c.host.After(lasts, func() { c.inner.Undo(fault.ID) })}
	}
	if fault.Warning != "" {
		c.timeline.AddFault("warning: " + fault.Warning)
	}
	return c.describe(fault)
}

func (c *Cluster) describe(fault cluster.Standing) Injected {
	injected := Injected{
		ID: fault.ID, Verb: fault.Verb, Text: fault.Text, Nodes: append([]string{}, fault.Nodes...),
		Since: c.origin.Add(fault.Since), Permanent: fault.Permanent,
		Connections: fault.Connections, Requests: fault.Requests, Warning: fault.Warning,
	}
	if expiry, ok := c.expiries[fault.ID]; ok {
		injected.Until = &expiry.at
	}
	return injected
}

func (c *Cluster) awaitStopped(ctx context.Context, names []string) error {
	return c.await(ctx, "a graceful stop", func(s survey) error {
		for _, server := range s.servers {
			if server.Stopping && slices.Contains(names, server.Name) {
				return fmt.Errorf("%s is %s", server.Name, stateOf(server))
			}
		}
		return nil
	})
}

func (c *Cluster) noteFault(fault history.FaultRecord) {
	switch fault.Phase {
	case history.Injected:
		c.timeline.AddFault(fault.Text)
		return
	case history.Undone:
		c.timeline.AddFault("undo " + fault.Text)
	case history.NeverFired:
		c.timeline.AddFault("never fired: " + fault.Text)
	}
	if expiry, ok := c.expiries[fault.ID]; ok {
		expiry.timer.Stop()
		delete(c.expiries, fault.ID)
	}
}

// Undo ends a fault. It does not wait for the cluster to recover.
func (c *Cluster) Undo(id int) error {
	return c.try(func() error {
		if !c.inner.Undo(id) {
			return fmt.Errorf("%w: %d", ErrNotInForce, id)
		}
		return nil
	})
}

// HealAll undoes every fault, and restarts the nodes that have halted.
func (c *Cluster) HealAll() {
	c.look(func(survey) {
		c.inner.HealAll()
		c.announceChange()
	})
}

// Faults lists those in force, oldest first. It includes the ones that were injected through Do.
func (c *Cluster) Faults() (faults []Injected) {
	c.look(func(survey) {
		for _, fault := range c.inner.Faults() {
			faults = append(faults, c.describe(fault))
		}
	})
	return faults
}
