// Package properties turns a server.properties into what a node needs to start, or says what to change in it.
package properties

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/quorum"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// Node is a node's properties, checked against each other.
type Node struct {
	// Settings are the properties, and Values the same with Kafka's defaults behind them.
	Settings map[string]string
	Values   settings.Values

	ID           int32
	IsBroker     bool
	IsController bool
	Dir          string

	BrokerListeners     []metadata.Endpoint
	ControllerListeners []metadata.Endpoint
	// Advertised has the address that clients are told for each of BrokerListeners.
	Advertised          []metadata.Endpoint
	InterBrokerListener string

	// Voters is set on a controller. Controllers are the addresses at which a broker looks for the quorum.
	Voters      []quorum.Peer
	Controllers []string
}

// Parse checks a node's properties. It does not keep or change the map.
func Parse(given map[string]string) (Node, error) {
	n := Node{Settings: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		n.Settings[name] = strings.TrimSpace(given[name])
		if err := settings.Broker.Check(name, n.Settings[name]); err != nil {
			return Node{}, err
		}
	}
	n.Values = settings.Broker.Values(n.Settings)
	for _, step := range []func() error{n.parseIdentity, n.parseDir, n.parseListeners, n.parseQuorum} {
		if err := step(); err != nil {
			return Node{}, err
		}
	}
	return n, nil
}

func (n *Node) parseIdentity() error {
	if !n.Values.IsSet("node.id") || n.Values.Int("node.id") < 0 {
		return errors.New("node.id must be set to a number from 0 up, such as node.id=1")
	}
	n.ID = int32(n.Values.Int("node.id"))
	roles := n.Values.List("process.roles")
	n.IsBroker, n.IsController = slices.Contains(roles, "broker"), slices.Contains(roles, "controller")
	if !n.IsBroker && !n.IsController {
		return errors.New("process.roles must be set to broker, controller or broker,controller")
	}
	return nil
}

func (n *Node) parseDir() error {
	name := "log.dir"
	if n.Values.IsSet("log.dirs") {
		name = "log.dirs"
	}
	dirs := n.Values.List(name)
	if len(dirs) != 1 {
		return fmt.Errorf("%s names %d folders, and a node keeps its data in exactly one", name, len(dirs))
	}
	n.Dir = dirs[0]
	return nil
}
