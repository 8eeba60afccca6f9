package importer

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/internal/settings"
)

const brokerRack = "broker.rack"

// assignors are the classes that the lab's consumer has, by the names that a group shows.
var assignors = map[string]string{
	"range": "RangeAssignor", "roundrobin": "RoundRobinAssignor", "sticky": "StickyAssignor", "cooperative-sticky": "CooperativeStickyAssignor",
}

const (
	assignmentStrategy = "partition.assignment.strategy"
	assignorPackage    = "org.apache.kafka.clients.consumer."
)

// sieve lets through the settings that change a run, and can hold no secret. It remembers the rest.
type sieve struct {
	catalog *settings.Catalog
	dropped map[string]bool
	// unknown are never named, since a secret that was split over two lines reads as a name.
	unknown map[string]bool
}

func newSieve(catalog *settings.Catalog) *sieve {
	return &sieve{catalog: catalog, dropped: map[string]bool{}, unknown: map[string]bool{}}
}

// sift leaves out the values that are Kafka's defaults too, unless they overrule another.
func (s *sieve) sift(given map[string]string, keepDefaults bool) map[string]string {
	kept := map[string]string{}
	for name, value := range given {
		switch d, known := s.catalog.Lookup(name); {
		case !known:
			s.unknown[name] = true
		case name == brokerRack || name == "group.id" || name == "group.instance.id" || d.Is(settings.Identity): // The scenario says these in its own way.
		case !keepDefaults && d.HasDefault && isSame(value, d.Default):
		case (d.Is(settings.Effective) || d.Is(settings.Bound)) && isPlain(d, value) && s.catalog.Check(name, value) == nil:
			kept[name] = value
		default:
			s.dropped[name] = true
		}
	}
	return kept
}

func isSame(a, b string) bool {
	x, notX := strconv.ParseFloat(a, 64)
	y, notY := strconv.ParseFloat(b, 64)
	return a == b || notX == nil && notY == nil && x == y
}

// isPlain reports whether a value that the catalog accepts is a number, or a choice from a list that the catalog has.
func isPlain(d settings.Definition, value string) bool {
	switch {
	case d.Is(settings.Access|settings.Security) || d.Name == "security.protocol":
		return false
	case d.Name == assignmentStrategy:
		return !slices.ContainsFunc(settings.Items(value), func(class string) bool {
			return !slices.Contains(slices.Collect(maps.Values(assignors)), strings.TrimPrefix(class, assignorPackage))
		})
	case d.Type == settings.String || d.Type == settings.List:
		return d.Valid != ""
	}
	return d.Type != settings.Class && d.Type != settings.Password
}

func (s *sieve) tell(n *notes, owner string) {
	if len(s.dropped) > 0 {
		n.leaveOut("These settings of %s, which the lab does not act on, or which may hold a secret: %s.", owner, strings.Join(slices.Sorted(maps.Keys(s.dropped)), ", "))
	}
	if len(s.unknown) > 0 {
		n.leaveOut("Settings of %s that are not Kafka's own, or are those of one listener: %d.", owner, len(s.unknown))
	}
}
