package brokertest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/placement"
	"github.com/brokerlab/brokerlab/internal/timeline"
)

// Limits that keep a failed test's log readable. Faults have their own, since they explain the events.
const (
	maxEventLines = 150
	maxFaultLines = 50
	maxLineRunes  = 300
)

// Timeline returns, for people to read, what has happened: faults, elections, changes of ISR, truncations and
// rebalances, each with the seconds since the cluster started, or since [Cluster.With]. Of a long timeline it keeps the
// latest faults and the latest events, and says where it left some out. The wording may change between releases.
func (c *Cluster) Timeline() string { return formatTimeline(c.live.Timeline().After(0), c.started) }

func formatTimeline(entries []timeline.Entry, start time.Time) string {
	entries = slices.DeleteFunc(entries, func(e timeline.Entry) bool { return e.Time.Before(start) || isRoutine(e.Event) })
	var faultsLeft, eventsLeft int
	for _, e := range entries {
		if e.Kind == timeline.Fault {
			faultsLeft++
		} else {
			eventsLeft++
		}
	}
	var text strings.Builder
	skipped := 0
	for _, e := range entries {
		left, limit := &eventsLeft, maxEventLines
		if e.Kind == timeline.Fault {
			left, limit = &faultsLeft, maxFaultLines
		}
		if *left--; *left >= limit {
			skipped++
			continue
		}
		if skipped > 0 {
			fmt.Fprintf(&text, "%9s  (%d left out)\n", "...", skipped)
			skipped = 0
		}
		fmt.Fprintf(&text, "%8.3fs  %-12s  %s\n", e.Time.Sub(start).Seconds(), cmp.Or(e.Node, "FAULT"), oneLine(e.Text))
	}
	return text.String()
}

// isRoutine picks the events that follow from others, and those of the many partitions of internal topics.
func isRoutine(e event.Event) bool {
	switch e := e.(type) {
	case event.BecameFollower, event.ISRProposed:
		return true
	case event.BecameLeader:
		return placement.IsInternal(e.Topic)
	case event.PartitionChanged:
		return placement.IsInternal(e.Topic)
	case event.LogRecovered:
		return placement.IsInternal(e.Topic) && e.DroppedBytes == 0
	}
	return false
}

// oneLine keeps a name that a client chose from flooding the log, or from passing for lines of its own.
func oneLine(text string) string {
	if short := fmt.Sprintf("%.*s", maxLineRunes, text); len(short) < len(text) {
		text = short + "..."
	}
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
