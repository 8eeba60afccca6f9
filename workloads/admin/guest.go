package admin

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const (
	// GuestClientID is the client.id that a guest's job must have. It also begins the member id of every guest.
	GuestClientID = "brokerlab-guest"
	// GuestSessionTimeout bounds how long a guest stays that could not say that it has left.
	GuestSessionTimeout = 10 * time.Second
	// guestHeartbeatInterval is short, so that a guest is never the member that a rebalance waits for.
	guestHeartbeatInterval = 50 * time.Millisecond
)

func isGuest(memberID string) bool { return strings.HasPrefix(memberID, GuestClientID+"-") }

// Guest is the member that a rebalance adds to a group of other people's clients. It subscribes as one of them does
// and takes its share of the partitions, but it reads and commits nothing, so that every record still reaches them.
type Guest struct {
	// ID is empty while a guest of a classic group has none.
	ID             string
	group          Group
	model          Member
	sessionTimeout time.Duration
}

// NewGuest models a guest on a group's members. The error wraps ErrNotFound if it has none.
func (a *Client) NewGuest(group string, sessionTimeout time.Duration) (guest *Guest, err error) {
	guest = &Guest{sessionTimeout: sessionTimeout}
	if guest.group, err = a.DescribeGroup(group); err != nil {
		return nil, err
	}
	if guest.model, err = guest.group.Find(""); err != nil {
		return nil, err
	}
	if g := guest.group; g.Protocol == classicProtocol && g.state != stableState {
		return nil, notYet("a classic group shows its assignor only while it is stable, and %s", g.summary())
	}
	return guest, nil
}

// Visit keeps a guest in its group until the job is cancelled, or the group refuses it for good.
func (a *Client) Visit(guest *Guest) error {
	step := (&classicGuest{Client: a, Guest: guest}).step
	if guest.group.Protocol == consumerProtocol {
		step = newConsumerGuest(a, guest).step
	}
	for {
		if err := cmp.Or(a.Persist(step), a.Sleep(guestHeartbeatInterval)); err != nil {
			return err
		}
	}
}

// CheckJoined objects, as passing trouble, unless the coordinator counts a guest as a member.
func (a *Client) CheckJoined(guest *Guest) error {
	now, err := a.DescribeGroup(guest.group.Name)
	if err == nil && !slices.ContainsFunc(now.Members, func(m Member) bool { return m.ID == guest.ID }) {
		return notYet("the guest has yet to join")
	}
	return err
}

// Leave takes a guest out of its group, once its visit is over.
func (a *Client) Leave(guest *Guest) error {
	if guest.ID == "" {
		return nil
	}
	return a.RemoveMember(guest.group, guest.ID, "the fault was undone")
}
