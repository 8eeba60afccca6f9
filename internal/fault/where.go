package fault

import (
	"cmp"
	"fmt"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/placement"
)

// Where narrows a fault's On to the events that are about a topic, a group or a node. What is empty narrows nothing.
type Where struct {
	Topic string `yaml:"topic,omitempty"`
	Group string `yaml:"group,omitempty"`
	// Node is the name of one broker or separate controller.
	Node string `yaml:"node,omitempty"`
}

// parseWhere returns the selector of the node, if there is one.
func (s Scope) parseWhere(w Where) (node []Selector, err error) {
	if w.Topic != "" && !placement.IsInternal(w.Topic) {
		err = s.checkPartition(event.TopicPartition{Topic: w.Topic})
	}
	if w.Group != "" {
		err = cmp.Or(err, s.checkGroup(w.Group))
	}
	if w.Node == "" || err != nil {
		return nil, err
	}
	one, err := s.parseSelector(w.Node, false)
	if err == nil && (one.Kind != OneNode || one.MeansClients() || one.MeansControllers() && !s.SeparateControllers) {
		err = fmt.Errorf("where takes one broker or separate controller by its name, such as %s, not %.60q", NodeName(BrokerFamily, int(s.Brokers[0])), w.Node)
	}
	return []Selector{one}, err
}
