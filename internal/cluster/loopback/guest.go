package loopback

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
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
	// stay is done once the guest is to leave.
	stay context.Context
}

// guestList holds the guests that have yet to leave.
type guestList struct {
	mu     sync.Mutex
	guests []*guest
}

func (l *guestList) add(g *guest) (remove func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.guests = append(l.guests, g)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.guests = slices.DeleteFunc(l.guests, func(other *guest) bool { return other == g })
	}
}

func (l *guestList) anyLeaving(group string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.guests, func(g *guest) bool { return g.group.Name == group && g.stay.Err() != nil })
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
	stay, end := context.WithCancelCause(c.ctx)
	g := &guest{caller: c.newCaller(guestClientID), group: group, model: group.usersMember(), stay: stay}
	g.id.Store("")
	err = c.background(func() {
		defer c.guests.add(g)()
		if err := g.visit(stay); stay.Err() == nil {
			refused := fmt.Errorf("group %s refused a guest: %w", name, err)
			c.timeline.AddFault(refused.Error())
			end(refused)
		}
		g.leave()
	})
	if err == nil {
		err = l.awaitJoined(ctx, g)
	}
	if err != nil {
		end(nil)
		return errand{}, err
	}
	return errand{text: fmt.Sprintf("%s %s by adding %s", verbRebalance, name, guestClientID), undo: func() { end(nil) }}, nil
}

func (l *caller) awaitJoined(ctx context.Context, g *guest) error {
	return l.persist(ctx, func() error {
		if g.stay.Err() != nil {
			return context.Cause(g.stay)
		}
		now, err := l.describe(ctx, g.group.Name)
		if err == nil && !slices.ContainsFunc(now.Members, func(m Member) bool { return m.ID == g.memberID() }) {
			return notYet("the guest has yet to join")
		}
		return err
	})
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
