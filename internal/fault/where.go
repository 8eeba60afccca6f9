package fault

import (
	"cmp"
	"fmt"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/placement"
)

// The events of the wire, which a fault's On can wait for and which no history lists.
const (
	// OnRequest comes as a request is sent, and OnAnswer as its broker answers.
	OnRequest = "request"
	OnAnswer  = "answer"
)

// AwaitsWire reports whether the fault waits for a request or an answer.
func (f Fault) AwaitsWire() bool { return f.On == OnRequest || f.On == OnAnswer }

// Where narrows a fault's On to the events that are about a topic, a group, a node or an API. What is empty narrows nothing.
type Where struct {
	Topic string `yaml:"topic,omitempty" json:"topic,omitempty"`
	Group string `yaml:"group,omitempty" json:"group,omitempty"`
	// Node is the name of one broker or separate controller. For a request or an answer it is either end of the
	// connection, and may name clients too.
	Node string `yaml:"node,omitempty" json:"node,omitempty"`
	API  string `yaml:"api,omitempty" json:"api,omitempty"`
}

// parseWhere fills in the plan's WhereNode and WhereAPIKey.
func (s Scope) parseWhere(p *Plan) (err error) {
	w := p.Fault.Where
	if w.API != "" {
		p.WhereAPIKey, err = APIKey(w.API)
	}
	if w.Topic != "" && !placement.IsInternal(w.Topic) {
		err = cmp.Or(err, s.checkPartition(event.TopicPartition{Topic: w.Topic}))
	}
	if w.Group != "" {
		err = cmp.Or(err, s.checkGroup(w.Group))
	}
	if w.Node == "" || err != nil {
		return err
	}
	one, err := s.parseSelector(w.Node, false)
	isServer := one.Kind == OneNode && !one.MeansClients() && (!one.MeansControllers() || s.SeparateControllers)
	switch p.WhereNode = []Selector{one}; {
	case err != nil, isServer, p.Fault.AwaitsWire() && one.MeansClients():
		return err
	case p.Fault.AwaitsWire():
		return fmt.Errorf("where takes a broker, a separate controller or clients by their name, not %.60q", w.Node)
	}
	return fmt.Errorf("where takes one broker or separate controller by its name, such as %s, not %.60q", NodeName(BrokerFamily, int(s.Brokers[0])), w.Node)
}
