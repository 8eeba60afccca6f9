package loopback

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/internal/fault"
)

// MaxFaults is how many faults may be in force before Inject refuses more.
const MaxFaults = 1000

// ErrNotInForce is what Undo says of a fault that has ended, is permanent, or never was.
var ErrNotInForce = errors.New("no such fault is in force")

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
	// Armed means that it has yet to fire, at the event that it waits for.
	Armed bool `json:"armed,omitempty"`
	// Warning says why the fault may not be doing what was meant.
	Warning string `json:"warning,omitempty"`
}

// Inject returns once a fault is in effect: a stop once its nodes have stopped, and a start once theirs have a
// process, which WaitForReady can then wait for. If ctx ends after it has begun, the fault is returned too, and stays.
//
// The error is a *fault.Error if the fault is malformed, and wraps cluster.ErrNobody if a selector means nobody at
// present. A start takes its nodes from the faults that hold them down, and undoes those left with none.
func (c *Cluster) Inject(ctx context.Context, f fault.Fault) (injected Injected, err error) {
	err = c.Call(ctx, func(inner *cluster.Cluster, done func(error)) func(error) {
		if f.Verb != fault.Start && inner.InForce() >= MaxFaults { // A start can only end faults.
			done(fmt.Errorf("%d faults are in force, which is the limit: undo some first", MaxFaults))
			return func(error) {}
		}
		return inner.Inject(f, func(standing cluster.Standing, err error) {
			if standing.ID != 0 {
				injected = c.describe(standing)
			}
			if standing.Warning != "" {
				c.timeline.AddFault("warning: " + standing.Warning)
			}
			done(err)
		})
	})
	if err != nil || f.Verb != fault.Stop || injected.Armed {
		return injected, err
	}
	return injected, c.await(ctx, "a graceful stop", func() error {
		for _, server := range c.inner.Servers() {
			if slices.Contains(injected.Nodes, server.Name) && c.inner.IsStopping(server.Name) {
				return fmt.Errorf("%s is %s", server.Name, server.State)
			}
		}
		return nil
	})
}

func (c *Cluster) describe(f cluster.Standing) Injected {
	injected := Injected{
		ID: f.ID, Verb: f.Verb, Text: f.Text, Nodes: append([]string{}, f.Nodes...),
		Since: c.target.Origin.Add(f.Since), Permanent: f.Permanent,
		Connections: f.Connections, Requests: f.Requests, Warning: f.Warning, Armed: f.Armed,
	}
	if f.For > 0 {
		injected.Until = new(injected.Since.Add(f.For))
	}
	return injected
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
func (c *Cluster) HealAll() { _ = c.Do((*cluster.Cluster).HealAll) } // A closed cluster has no faults.

// Faults lists those in force, oldest first. It includes the ones that were scheduled.
func (c *Cluster) Faults() (faults []Injected) {
	c.look(func() {
		for _, f := range c.inner.Faults() {
			faults = append(faults, c.describe(f))
		}
	})
	return faults
}
