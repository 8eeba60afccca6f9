package cluster

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/suggest"
)

// The words of selectors.
const (
	allBrokers       = "brokers"
	allControllers   = "controllers"
	allClients       = "clients"
	anyBroker        = "any-broker"
	activeController = "active-controller"
	leaderOf         = "leader"
	followerOf       = "follower"
	followersOf      = "followers"
	coordinatorOf    = "coordinator"
)

var (
	plainSelectors     = []string{allBrokers, allControllers, allClients, anyBroker, activeController}
	partitionSelectors = []string{leaderOf, followerOf, followersOf}
	callSelectors      = []string{leaderOf, followerOf, followersOf, coordinatorOf}
)

// selector is one parsed name of a fault's "who". It has either a word or a group.
type selector struct {
	word      string
	partition event.TopicPartition
	// group and number name a node. With no number, they name a whole group of clients.
	group  string
	number int
	// clientID is that of client(ID).
	clientID string
}

func (s selector) isClient() bool {
	return s.word == allClients || s.group != "" && s.group != brokerGroup && s.group != controllerGroup
}

// parseSelector reads a selector. If starting, it may name a node that is yet to be added.
func (s Scope) parseSelector(text string, starting bool) (selector, error) {
	text = strings.TrimSpace(text)
	if word, argument, ok := strings.Cut(text, "("); ok {
		return s.parseCall(strings.TrimSpace(word), argument)
	}
	if text == allClients && len(s.Spec.Clients) == 0 && !s.Spec.Outsiders {
		return selector{}, fmt.Errorf("%q means nobody, since no client is declared", text)
	}
	if slices.Contains(plainSelectors, text) {
		return selector{word: text}, nil
	}
	if _, ok := s.Spec.clientGroup(text); ok {
		return selector{group: text}, nil
	}
	if group, number, ok := splitName(text); ok {
		if declared, limit := s.groupSize(group); declared > 0 {
			switch {
			case number <= declared, number <= limit && (starting || slices.Contains(s.Started, text)):
				return selector{group: group, number: number}, nil
			case starting && limit > declared:
				return selector{}, fmt.Errorf("cannot add %s: the limit is %s", text, nodeName(group, limit))
			}
			return selector{}, fmt.Errorf("there is no %s; the last one is %s", text, nodeName(group, declared))
		}
	}
	if text == outsiderOf && s.Spec.Outsiders {
		return parseOutsider("")
	}
	if text == coordinatorOf {
		return s.parseCoordinator("")
	}
	if slices.Contains(partitionSelectors, text) {
		return selector{}, fmt.Errorf("%s needs a partition; did you mean %q?", text, text+"("+s.somePartition()+")")
	}
	return selector{}, fmt.Errorf("unknown node %.60q%s", text, s.nameHint(text))
}

// groupSize returns how many nodes a group is declared to have, and to how many it may grow.
func (s Scope) groupSize(group string) (declared, limit int) {
	switch group {
	case brokerGroup:
		return s.Spec.Brokers, MaxBrokers
	case controllerGroup:
		return len(s.Spec.voters()), len(s.Spec.voters())
	}
	clients, _ := s.Spec.clientGroup(group)
	if clients.Growable {
		return clients.Count, MaxClients
	}
	return clients.Count, clients.Count
}

func (s Scope) nameHint(text string) string {
	if _, err := strconv.ParseUint(text, 10, 8); err == nil {
		text = brokerGroup + "-" + text
	}
	groups := []string{brokerGroup, controllerGroup}
	for _, clients := range s.Spec.Clients {
		groups = append(groups, clients.Name)
	}
	names := slices.Concat(plainSelectors, s.Started, groups[2:])
	for _, group := range groups {
		declared, _ := s.groupSize(group)
		for i := range declared {
			names = append(names, nodeName(group, i+1))
		}
	}
	if _, ok := suggest.Closest(text, names); ok {
		return suggest.Hint(text, names)
	}
	hint := fmt.Sprintf("; name one such as broker-1, or use %s, leader(%s)", strings.Join(plainSelectors, ", "), s.somePartition())
	if s.Spec.Outsiders {
		hint += ", " + OutsiderName("CLIENT.ID")
	}
	return hint
}

func (s Scope) somePartition() string {
	if len(s.Topics) == 0 {
		return "TOPIC/0"
	}
	return slices.Min(slices.Collect(maps.Keys(s.Topics))) + "/0"
}

// parseCall reads a selector such as leader(orders/0), given what stands before and after its opening bracket.
func (s Scope) parseCall(word, rest string) (selector, error) {
	words := callSelectors
	if s.Spec.Outsiders {
		words = append(slices.Clone(words), outsiderOf)
	}
	if !slices.Contains(words, word) {
		return selector{}, fmt.Errorf("unknown selector %.60q%s", word, suggest.Hint(word, words))
	}
	argument, closed := strings.CutSuffix(rest, ")")
	if !closed {
		return selector{}, fmt.Errorf("%s(%.300s must end with a closing bracket", word, rest)
	}
	if word == outsiderOf {
		return parseOutsider(argument)
	}
	if word == coordinatorOf {
		return s.parseCoordinator(strings.TrimSpace(argument))
	}
	partition, err := s.parsePartition(word, argument, word+"(%s)")
	return selector{word: word, partition: partition}, err
}

// ParsePartition reads the TOPIC/PARTITION that a verb takes.
func (s Scope) ParsePartition(verb string, who []string) (event.TopicPartition, error) {
	if len(who) != 1 {
		return event.TopicPartition{}, fmt.Errorf("%s takes one partition, such as %s", verb, s.somePartition())
	}
	return s.parsePartition(verb, who[0], "%s")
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
