package fault

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/suggest"
)

// Limits on how far start faults can grow a cluster, and one family of clients.
const (
	MaxBrokers = 100
	MaxClients = 1000
)

// Scope is what faults can refer to.
type Scope struct {
	// Brokers is the ids of the declared brokers, lowest first.
	Brokers []int32
	// Voters is how many nodes vote. They are brokers too, unless SeparateControllers is set.
	Voters              int
	SeparateControllers bool
	Clients             []ClientFamily
	// ExternalClients says that programs which are not nodes call the cluster. Any group may then come to exist.
	ExternalClients bool
	// Topics holds the number of partitions of each topic. If it is nil, any partition may come to exist.
	Topics map[string]int
	// Zones names the zones, if there are any.
	Zones []string
	// Started names the nodes that start faults add.
	Started []string
}

// ClientFamily is Count alike clients, called Name-1, Name-2 and so on.
type ClientFamily struct {
	Name  string
	Count int
	// Growable lets a start fault add a client past Count.
	Growable bool
	// Group is the consumer group that these clients are members of, if any.
	Group string
}

// WithStarted returns the scope in which the nodes that some faults start can be named by any fault.
func (s Scope) WithStarted(faults []Fault) Scope {
	for _, f := range faults {
		if f.Verb != Start {
			continue
		}
		for _, text := range f.Who {
			if one, err := s.parseSelector(text, true); err == nil && one.Kind == OneNode && !slices.Contains(s.Started, one.String()) {
				s.Started = append(slices.Clip(s.Started), one.String())
			}
		}
	}
	return s
}

// Groups lists the consumer groups of the declared clients, each once, in the order of their declaration.
func (s Scope) Groups() (groups []string) {
	for _, family := range s.Clients {
		if family.Group != "" && !slices.Contains(groups, family.Group) {
			groups = append(groups, family.Group)
		}
	}
	return groups
}

// clientFamily is the zero value if there is none of that name.
func (s Scope) clientFamily(name string) ClientFamily {
	if i := slices.IndexFunc(s.Clients, func(family ClientFamily) bool { return family.Name == name }); i >= 0 {
		return s.Clients[i]
	}
	return ClientFamily{}
}

// numbers lists those of a family's declared nodes, lowest first.
func (s Scope) numbers(family string) (numbers []int) {
	count := s.clientFamily(family).Count
	switch family {
	case BrokerFamily:
		for _, id := range s.Brokers {
			numbers = append(numbers, int(id))
		}
	case ControllerFamily:
		count = s.Voters
	}
	for i := range count {
		numbers = append(numbers, i+1)
	}
	return numbers
}

// HighestBrokerID is the highest that start faults can add to brokers of some ids, lowest first.
func HighestBrokerID(ids []int32) int { return int(ids[len(ids)-1]) + MaxBrokers - len(ids) }

func (s Scope) checkNumber(family string, number int, starting bool) error {
	declared, name := s.numbers(family), NodeName(family, number)
	last := declared[len(declared)-1]
	limit := last
	if family == BrokerFamily {
		limit = HighestBrokerID(s.Brokers)
	} else if s.clientFamily(family).Growable {
		limit = MaxClients
	}
	switch {
	case slices.Contains(declared, number), last < number && number <= limit && (starting || slices.Contains(s.Started, name)):
		return nil
	case number < last:
		return fmt.Errorf("there is no %s; the numbers are %s", name, Spell(declared))
	case starting && limit > last:
		return fmt.Errorf("cannot add %s: the limit is %s", name, NodeName(family, limit))
	}
	return fmt.Errorf("there is no %s; the last one is %s", name, NodeName(family, last))
}

// Spell writes some numbers, lowest first, as a range if they are one.
func Spell[N int | int32](numbers []N) string {
	if first, last := numbers[0], numbers[len(numbers)-1]; int(last-first) == len(numbers)-1 {
		return fmt.Sprintf("%d to %d", first, last)
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ")
}

// checkDestination refuses a "to" that repeats a broker, or names one that the cluster lacks.
func (s Scope) checkDestination(to []int32) error {
	for i, id := range to {
		if slices.Contains(to[:i], id) {
			return fmt.Errorf("broker %d is listed twice", id)
		}
		if s.checkNumber(BrokerFamily, int(id), false) != nil {
			return fmt.Errorf("there is no broker %d; the ids are %s, and \"start: %s\" adds the next",
				id, Spell(s.numbers(BrokerFamily)), BrokerName(s.Brokers[len(s.Brokers)-1]+1))
		}
	}
	return nil
}

func (s Scope) checkGroup(group string) error {
	switch groups := s.Groups(); {
	case s.ExternalClients || slices.Contains(groups, group):
		return nil
	case len(groups) == 0:
		return fmt.Errorf("unknown group %.60q: no consumer has a \"group\"", group)
	default:
		return fmt.Errorf("unknown group %.60q%s", group, suggest.Hint(group, groups))
	}
}

func (s Scope) checkZone(zone string) error {
	switch {
	case slices.Contains(s.Zones, zone):
		return nil
	case len(s.Zones) == 0:
		return fmt.Errorf("unknown zone %.60q: the cluster has no zones", zone)
	}
	return fmt.Errorf("unknown zone %.60q; the zones are %.300s", zone, strings.Join(s.Zones, ", "))
}

func (s Scope) checkPartition(tp event.TopicPartition) error {
	count, known := s.Topics[tp.Topic]
	switch {
	case s.Topics == nil:
		return nil
	case !known:
		return fmt.Errorf("unknown topic %.60q%s", tp.Topic, suggest.Hint(tp.Topic, slices.Sorted(maps.Keys(s.Topics))))
	case int(tp.Partition) >= count:
		return fmt.Errorf("there is no %s; the last partition is %s/%d", tp.Name(), tp.Topic, count-1)
	}
	return nil
}

func (s Scope) somePartition() string {
	if len(s.Topics) == 0 {
		return "TOPIC/0"
	}
	return slices.Min(slices.Collect(maps.Keys(s.Topics))) + "/0"
}

func (s Scope) nameHint(text string) string {
	if _, err := strconv.ParseUint(text, 10, 31); err == nil {
		text = BrokerFamily + "-" + text
	}
	families := []string{BrokerFamily, ControllerFamily}
	for _, family := range s.Clients {
		families = append(families, family.Name)
	}
	names := slices.Concat(plainKinds, s.Started, families[2:])
	for _, family := range families {
		for _, number := range s.numbers(family) {
			names = append(names, NodeName(family, number))
		}
	}
	if _, ok := suggest.Closest(text, names); ok {
		return suggest.Hint(text, names)
	}
	hint := fmt.Sprintf("; name one such as %s, or use %s, leader(%s)", BrokerName(s.Brokers[0]), strings.Join(plainKinds, ", "), s.somePartition())
	if s.ExternalClients {
		hint += ", " + ExternalClientName("CLIENT.ID")
	}
	return hint
}
