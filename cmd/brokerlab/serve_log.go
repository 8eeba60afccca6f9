package main

import (
	"fmt"
	"log"
	"strings"

	"github.com/brokerlab/brokerlab/internal/event"
)

// eventLog writes a node's events. A start has several for every partition, so until the node serves, those that any
// start brings are only counted, and then make one line. An event that tells of damage or loss always has its own.
type eventLog struct {
	logger  *log.Logger
	serving bool
	counted startCounts
}

type startCounts struct{ recovered, changed, lastKnownElected, led, followed int }

func (l *eventLog) write(e event.Event) {
	switch e.(type) {
	case event.LogSyncing:
		return
	case event.NodeReady:
		l.endStart()
	}
	if l.serving || !l.counted.add(e) {
		l.logger.Print(printable(e.String()))
	}
}

// endStart writes what was counted. Call it also when the node ends, since it may never have served.
func (l *eventLog) endStart() {
	if l.counted != (startCounts{}) {
		l.logger.Print(l.counted)
	}
	l.serving, l.counted = true, startCounts{}
}

// add reports whether the event is one to count.
func (c *startCounts) add(e event.Event) bool {
	switch e := e.(type) {
	case event.LogRecovered:
		if e.Repaired {
			return false
		}
		c.recovered++
	case event.PartitionChanged:
		if e.Election == event.ElectedUnclean {
			return false
		}
		if c.changed++; e.Election == event.ElectedLastKnown {
			c.lastKnownElected++
		}
	case event.BecameLeader:
		c.led++
	case event.BecameFollower:
		c.followed++
	default:
		return false
	}
	return true
}

func (c startCounts) String() string {
	var parts []string
	for _, part := range []struct {
		name  string
		count int
	}{
		{"logs recovered whole", c.recovered}, {"partition changes", c.changed}, {"last-known-leader elections", c.lastKnownElected},
		{"became leader", c.led}, {"became follower", c.followed},
	} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprint(part.name, ": ", part.count))
		}
	}
	return "while starting, " + strings.Join(parts, ", ")
}
