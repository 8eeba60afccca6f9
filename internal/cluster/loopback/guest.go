package loopback

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/brokerlab/brokerlab/internal/settings"
)

const (
	// guestClientID also begins the member id of every guest.
	guestClientID = "brokerlab-guest"
	// guestHeartbeatInterval is short, so that a guest is never the member that a rebalance waits for.
	guestHeartbeatInterval = 50 * time.Millisecond
	// guestSessionTimeout bounds how long a guest stays that could not say that it has left.
	guestSessionTimeout = 10 * time.Second
)

func isGuest(memberID string) bool { return strings.HasPrefix(memberID, guestClientID+"-") }

// guest is the member that a rebalance adds. It subscribes as its model does and takes its share of the partitions,
// but it reads and commits nothing, so that every record still reaches the group's own consumers.
type guest struct {
	*caller
	group Group
	model Member
	// id is empty while a guest of a classic group has none.
	id atomic.Value
}

func (g *guest) memberID() string { return g.id.Load().(string) }

// addGuest returns once the guest is a member. The rebalance has then begun, and ends at the pace of the others.
func (l *caller) addGuest(ctx context.Context, name string) (errand, error) {
	var group Group
	err := l.persist(ctx, func() (err error) {
		group, err = l.describeOccupied(ctx, name)
		if err == nil && group.Protocol == classicProtocol && group.state != stableState {
			return notYet("a classic group shows its assignor only while it is stable, and %s", group.summary())
		}
		return err
	})
	if err != nil {
		return errand{}, err
	}
	c := l.cluster
	g := &guest{caller: c.newCaller(guestClientID), group: group, model: group.usersMember()}
	g.id.Store("")
	visit, end := context.WithCancelCause(c.ctx)
	if err := c.background(func() { end(g.visit(visit)); g.leave() }); err != nil {
		end(nil)
		return errand{}, err
	}
	err = l.persist(ctx, func() error {
		if visit.Err() != nil && c.ctx.Err() == nil {
			return fmt.Errorf("the group refused a guest: %w", context.Cause(visit))
		}
		now, err := l.describe(ctx, name)
		if err == nil && !slices.ContainsFunc(now.Members, func(m Member) bool { return m.ID == g.memberID() }) {
			return notYet("the guest has yet to join")
		}
		return err
	})
	if err != nil {
		end(nil)
		return errand{}, err
	}
	return errand{text: fmt.Sprintf("%s %s by adding %s", verbRebalance, name, guestClientID), undo: func() { end(nil) }}, nil
}

// visit keeps the guest in its group until ctx ends, or the group refuses it for good.
func (g *guest) visit(ctx context.Context) error {
	step := (&classicGuest{guest: g}).step
	if g.group.Protocol == consumerProtocol {
		step = newConsumerGuest(g).step
	}
	for {
		if err := g.persist(ctx, func() error { return step(ctx) }); err != nil {
			return err
		}
		if !pause(ctx, guestHeartbeatInterval) {
			return nil
		}
	}
}

func (g *guest) leave() {
	defer g.close()
	ctx, cancel := context.WithTimeout(g.cluster.ctx, guestSessionTimeout)
	defer cancel()
	if id := g.memberID(); id != "" {
		_ = g.remove(ctx, g.group, id, "the fault was undone") // Failing that, its session times out.
	}
}

// sessionTimeout is as near to guestSessionTimeout as the cluster allows.
func (g *guest) sessionTimeout() time.Duration {
	config := settings.Broker.Values(g.cluster.spec.Config)
	return min(max(guestSessionTimeout, config.Millis("group.min.session.timeout.ms")), config.Millis("group.max.session.timeout.ms"))
}
