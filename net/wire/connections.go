package wire

import (
	"math"
	"slices"
)

// ConnectionLimits is Kafka's max.connections, in all its forms.
type ConnectionLimits struct {
	// Total is for all listeners, and PerListener for those that it has. Past either, a new connection waits for room.
	Total       int
	PerListener map[string]int
	// PerHost is for any host that is not in Overrides. Past either, a new connection is closed.
	PerHost   int
	Overrides map[string]int
	// Protected is the listener whose connections never wait for Total: the one that was used least lately on another
	// listener makes room.
	Protected string
}

// Connections is those of the listeners that share some limits. The zero value has no limits.
type Connections struct {
	limits             *ConnectionLimits
	admitted           map[*serverConn]struct{}
	byHost, byListener map[string]int
	// waiting are held, and in the order in which they came.
	waiting []*serverConn
	uses    uint64
}

// Limit closes no connection that is open.
func (cs *Connections) Limit(limits ConnectionLimits) {
	cs.limits = &limits
	cs.admitWaiting()
}

func (cs *Connections) tick() uint64 {
	cs.uses++
	return cs.uses
}

func (cs *Connections) add(c *serverConn) {
	if cs.admitted == nil {
		cs.admitted, cs.byHost, cs.byListener = map[*serverConn]struct{}{}, map[string]int{}, map[string]int{}
	}
	cs.byHost[c.session.Host]++
	switch {
	case cs.limits != nil && cs.byHost[c.session.Host] > limitOf(cs.limits.Overrides, c.session.Host, cs.limits.PerHost):
		c.close()
	case !cs.admit(c):
		c.conn.Hold()
		cs.waiting = append(cs.waiting, c)
	case cs.limits != nil && len(cs.admitted) > cs.limits.Total:
		cs.closeLeastUsed()
	}
}

func limitOf(limits map[string]int, key string, otherwise int) int {
	if limit, ok := limits[key]; ok {
		return limit
	}
	return otherwise
}

func (cs *Connections) admit(c *serverConn) bool {
	listener, l := c.session.Listener, cs.limits
	if c.server.service.StartHeld || l != nil &&
		(len(cs.admitted) >= l.Total && listener != l.Protected || cs.byListener[listener] >= limitOf(l.PerListener, listener, math.MaxInt)) {
		return false
	}
	c.admitted, cs.admitted[c] = true, struct{}{}
	cs.byListener[listener]++
	return true
}

func (cs *Connections) admitWaiting() {
	cs.waiting = slices.DeleteFunc(cs.waiting, func(c *serverConn) bool {
		if !c.closed && cs.admit(c) {
			c.conn.Resume()
		}
		return c.closed || c.admitted
	})
}

func (cs *Connections) closeLeastUsed() {
	var least *serverConn
	for c := range cs.admitted {
		if c.session.Listener != cs.limits.Protected && (least == nil || c.lastUsed < least.lastUsed) {
			least = c
		}
	}
	if least != nil {
		least.close()
	}
}

func (cs *Connections) remove(c *serverConn) {
	if cs.byHost[c.session.Host]--; cs.byHost[c.session.Host] == 0 {
		delete(cs.byHost, c.session.Host)
	}
	if c.admitted {
		delete(cs.admitted, c)
		cs.byListener[c.session.Listener]--
	}
	cs.admitWaiting()
}
