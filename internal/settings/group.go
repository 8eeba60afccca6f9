package settings

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// groupKinds open the names of a group's settings. Those of share and streams groups are only checked and stored.
var groupKinds = []string{"consumer", "share", "streams"}

// GroupValues is what is in force for one group. Each setting that the group leaves out falls back on the broker's.
type GroupValues struct {
	Own    map[string]string
	Broker Values
}

// String is the value as it was given.
func (g GroupValues) String(name string) string {
	own := Group.Values(g.Own)
	switch d := own.definition(name); {
	case own.IsSet(name) || len(d.Synonyms) == 0:
		return own.String(name)
	case name == "streams.assignor.name":
		first, _, _ := strings.Cut(g.Broker.String(d.Synonyms[0]), ",")
		return first
	default:
		return g.Broker.String(d.Synonyms[0])
	}
}

// Int64 holds a group's own value within this broker's bounds, which need not be those of the controller that took it.
func (g GroupValues) Int64(name string) int64 {
	value := int64(number(g.String(name)))
	if _, isOwn := g.Own[name]; isOwn {
		least, most := g.bounds(name)
		return min(max(value, least), most)
	}
	return value
}

// Millis is Int64 as a duration.
func (g GroupValues) Millis(name string) time.Duration {
	return time.Duration(g.Int64(name)) * time.Millisecond
}

func (g GroupValues) bounds(name string) (least, most int64) {
	least, most = math.MinInt64, math.MaxInt64
	if bound, ok := boundOf(name, "min"); ok {
		least = g.Broker.Int64(bound)
	}
	if bound, ok := boundOf(name, "max"); ok {
		most = g.Broker.Int64(bound)
	}
	return least, most
}

// boundOf finds the broker setting group.KIND.SIDE.X, which bounds a group's KIND.X or KIND.num.X.
func boundOf(name, side string) (string, bool) {
	kind, rest, _ := strings.Cut(name, ".")
	d, ok := Broker.Lookup("group." + kind + "." + side + "." + strings.TrimPrefix(rest, "num."))
	return d.Name, ok
}

// Check judges a group's settings together and against the broker's, after each has passed by itself.
func (g GroupValues) Check() error {
	own := Group.Values(g.Own)
	for _, name := range Group.names {
		if least, most := g.bounds(name); own.IsSet(name) && (own.Int64(name) < least || own.Int64(name) > most) {
			switch {
			case least == math.MinInt64:
				return fmt.Errorf("%s must be less than or equal to %d", name, most)
			case most == math.MaxInt64:
				return fmt.Errorf("%s must be greater than or equal to %d", name, least)
			}
			return fmt.Errorf("%s must be in the range %d to %d inclusive.", name, least, most) //nolint:staticcheck // Kafka's words
		}
	}
	for _, kind := range groupKinds {
		session, heartbeat := kind+".session.timeout.ms", kind+".heartbeat.interval.ms"
		if (own.IsSet(session) || own.IsSet(heartbeat)) && g.Int64(session) <= g.Int64(heartbeat) {
			return fmt.Errorf("%s must be greater than %s", session, heartbeat)
		}
	}
	tags, assignors := own.List("streams.rack.aware.assignment.tags"), g.Broker.List("group.streams.assignors")
	switch {
	case slices.Contains(tags, "") || len(slices.Compact(slices.Sorted(slices.Values(tags)))) < len(tags):
		return errors.New("streams.rack.aware.assignment.tags must not hold a tag that is empty or repeated")
	case own.IsSet("streams.assignor.name") && !slices.Contains(assignors, own.String("streams.assignor.name")):
		return fmt.Errorf("streams.assignor.name must be one of group.streams.assignors, %v", assignors)
	case strings.HasPrefix(own.String("errors.deadletterqueue.topic.name"), "__"):
		return errors.New("errors.deadletterqueue.topic.name must not start with '__'")
	case strings.HasPrefix(own.String("share.auto.offset.reset"), "by_duration:"):
		_, err := ResetAge("share.auto.offset.reset", own.String("share.auto.offset.reset"))
		return err
	}
	return nil
}
