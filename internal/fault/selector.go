package fault

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/placement"
	"github.com/brokerlab/brokerlab/internal/suggest"
)

// Kind is a kind of selector. Most are the word that a person writes.
type Kind string

// The kinds of selector.
const (
	// OneNode has a Name and a Number, as in broker-2. Family has only a Name, and means all the clients of that name.
	OneNode Kind = "one node"
	Family  Kind = "a family"

	Brokers          Kind = "brokers"
	Controllers      Kind = "controllers"
	Clients          Kind = "clients"
	AnyBroker        Kind = "any-broker"
	ActiveController Kind = "active-controller"
	AnyZone          Kind = "any-zone"

	// Zone has a zone's Name. So may Brokers, which then means only those in that zone.
	Zone Kind = "zone"

	// These have a Partition.
	Leader    Kind = "leader"
	Follower  Kind = "follower"
	Followers Kind = "followers"

	// Coordinator has a group's Name, and ExternalClient a client.id as its Name.
	Coordinator    Kind = "coordinator"
	ExternalClient Kind = "client"
)

var (
	plainKinds     = words(Brokers, Controllers, Clients, AnyBroker, ActiveController, AnyZone)
	partitionKinds = words(Leader, Follower, Followers)
)

func words(kinds ...Kind) (texts []string) {
	for _, kind := range kinds {
		texts = append(texts, string(kind))
	}
	return texts
}

// Selector names nodes, perhaps by the role that they have when a fault fires.
type Selector struct {
	Kind      Kind
	Name      string
	Number    int
	Partition event.TopicPartition
}

// String writes the selector as a Scope reads it.
func (s Selector) String() string {
	switch {
	case s.Kind == OneNode:
		return NodeName(s.Name, s.Number)
	case s.Kind == Family:
		return s.Name
	case s.Partition.Topic != "":
		return string(s.Kind) + "(" + s.Partition.Name() + ")"
	case s.Name != "":
		return string(s.Kind) + "(" + s.Name + ")"
	}
	return string(s.Kind)
}

// MeansClients reports whether the selector means clients, and so no broker or controller.
func (s Selector) MeansClients() bool {
	return s.Kind == Clients || s.Kind == ExternalClient || s.Kind == Family ||
		s.Kind == OneNode && s.Name != BrokerFamily && s.Name != ControllerFamily
}

// MeansControllers reports whether the selector picks its nodes from among the voters.
func (s Selector) MeansControllers() bool {
	return s.Kind == Controllers || s.Kind == ActiveController || s.Kind == OneNode && s.Name == ControllerFamily
}

// maxClientIDBytes is what a request's header can hold.
const maxClientIDBytes = math.MaxInt16

// parseSelector reads a selector. If starting, it may name a node that is yet to be added.
func (s Scope) parseSelector(text string, starting bool) (Selector, error) {
	text = strings.TrimSpace(text)
	family, number, numbered := SplitName(text)
	word, argument, isCall := strings.Cut(text, "(")
	switch {
	case isCall:
		return s.parseCall(Kind(strings.TrimSpace(word)), argument)
	case Kind(text) == Clients && len(s.Clients) == 0 && !s.ExternalClients:
		return Selector{}, fmt.Errorf("%q means nobody, since no client is declared", text)
	case Kind(text) == AnyZone && len(s.Zones) == 0:
		return Selector{}, fmt.Errorf("%q means nobody, since the cluster has no zones", text)
	case slices.Contains(plainKinds, text):
		return Selector{Kind: Kind(text)}, nil
	case s.clientFamily(text).Name != "":
		return Selector{Kind: Family, Name: text}, nil
	case numbered && len(s.numbers(family)) > 0:
		return Selector{Kind: OneNode, Name: family, Number: number}, s.checkNumber(family, number, starting)
	case Kind(text) == Coordinator, Kind(text) == ExternalClient && s.ExternalClients:
		return s.parseCall(Kind(text), ")")
	case slices.Contains(partitionKinds, text):
		return Selector{}, fmt.Errorf("%s needs a partition; did you mean %q?", text, text+"("+s.somePartition()+")")
	}
	return Selector{}, fmt.Errorf("unknown node %.60q%s", text, s.nameHint(text))
}

// parseCall reads a selector such as leader(orders/0), given what stands before and after its opening bracket.
func (s Scope) parseCall(kind Kind, rest string) (Selector, error) {
	known := slices.Concat(partitionKinds, words(Coordinator, Zone, Brokers))
	if s.ExternalClients {
		known = append(known, string(ExternalClient))
	}
	argument, closed := strings.CutSuffix(rest, ")")
	switch {
	case !slices.Contains(known, string(kind)):
		return Selector{}, fmt.Errorf("unknown selector %.60q%s", kind, suggest.Hint(string(kind), known))
	case !closed:
		return Selector{}, fmt.Errorf("%s(%.300s must end with a closing bracket", kind, rest)
	case kind == ExternalClient && (argument == "" || len(argument) > maxClientIDBytes):
		return Selector{}, fmt.Errorf("%[1]s needs a client.id of 1 to %[2]d bytes, as in %[1]s(billing); %[3]q means all of them",
			kind, maxClientIDBytes, Clients)
	case kind == ExternalClient:
		return Selector{Kind: kind, Name: argument}, nil
	case kind == Zone || kind == Brokers:
		zone := strings.TrimSpace(argument)
		return Selector{Kind: kind, Name: zone}, s.checkZone(zone)
	case kind == Coordinator && strings.TrimSpace(argument) == "":
		return Selector{}, fmt.Errorf("%[1]s needs a group, as in %[1]s(GROUP)", kind)
	case kind == Coordinator:
		group := strings.TrimSpace(argument)
		return Selector{Kind: kind, Name: group}, s.checkGroup(group)
	}
	if topic, _, _ := strings.Cut(argument, "/"); placement.IsInternal(strings.TrimSpace(topic)) {
		s.Topics = nil // The cluster makes these when it needs them.
	}
	partition, err := s.parsePartition(string(kind), argument, string(kind)+"(%s)")
	return Selector{Kind: kind, Partition: partition}, err
}

// parsePartition reads the TOPIC/PARTITION that word takes. A likely fix is shown in the given format.
func (s Scope) parsePartition(word, text, format string) (event.TopicPartition, error) {
	topic, index, hasIndex := strings.Cut(text, "/")
	topic = strings.TrimSpace(topic)
	number, err := strconv.ParseUint(strings.TrimSpace(index), 10, 31)
	if err != nil || topic == "" {
		likely := topic + "/0"
		if dash := strings.LastIndexByte(topic, '-'); dash > 0 && !hasIndex && s.Topics[topic[:dash]] > 0 {
			likely = topic[:dash] + "/" + topic[dash+1:]
		} else if topic == "" {
			likely = s.somePartition()
		}
		return event.TopicPartition{}, fmt.Errorf("%s takes TOPIC/PARTITION; did you mean %.300q?", word, fmt.Sprintf(format, likely))
	}
	partition := event.TopicPartition{Topic: topic, Partition: int32(number)}
	return partition, s.checkPartition(partition)
}

// SplitList cuts a list of selectors at its commas, except within brackets: a group's name or a client.id may hold one.
func SplitList(list string) (selectors []string) {
	depth, start := 0, 0
	for i, r := range list {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case r == ',' && depth == 0:
			selectors, start = append(selectors, list[start:i]), i+1
		}
	}
	return append(selectors, list[start:])
}
