// Package properties turns a server.properties into what a node needs to start, or says what to change in it.
//
// The package settings checks each value alone. This one checks what they say together: the node's id and roles, its
// listeners with their security, and the quorum. A listener has a name, an address that the node binds, and one that it advertises. A
// client is told the advertised addresses of the listener that it came in by, so one that is wrong lets it connect once
// and then fail.
//
// People make a second node by copying the first one's file. [ErrCopied] marks a file that looks so, and [Node.Remedy]
// gives the lines to change.
package properties

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/quorum"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// ErrCopied marks properties that look like another node's, with too few lines changed.
var ErrCopied = errors.New("these properties look like a copy of another node's")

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
	Security

	// Voters is set on a controller. Controllers are the addresses at which a broker looks for the quorum.
	Voters      []quorum.Peer
	Controllers []string

	// copied means that Parse gave ErrCopied.
	copied bool
}

// Parse checks a node's properties. It does not keep or change the map. The Node is whole after ErrCopied.
func Parse(given map[string]string) (Node, error) {
	n := Node{Settings: map[string]string{}}
	for name, value := range given {
		n.Settings[name] = strings.TrimSpace(value)
	}
	n.Values = settings.Broker.Values(n.Settings)
	for _, step := range []func() error{n.checkValues, n.refuseZooKeeper, n.parseID, n.parseDir, n.parseListeners, n.parseQuorum, n.checkControllerName, n.parseSecurity} {
		if err := step(); err != nil {
			return Node{}, err
		}
	}
	if reason := n.misfit(); reason != "" {
		n.copied = true
		return n, misfitError(reason)
	}
	return n, nil
}

// misfitError is an ErrCopied that gives only its reason, since it takes a running cluster to tell a copy from a slip.
type misfitError string

func (e misfitError) Error() string { return string(e) }
func (misfitError) Unwrap() error   { return ErrCopied }

func (n *Node) checkValues() error {
	given := maps.Clone(n.Settings)
	delete(given, zooKeeper)
	if err := cmp.Or(settings.CheckAccess(given), settings.Broker.CheckEach(given)); err != nil {
		return err
	}
	return settings.CheckBroker(given)
}
func (n *Node) parseID() error {
	id := n.Values.Int("broker.id")
	if n.Values.IsSet("node.id") {
		if id >= 0 && id != n.Values.Int("node.id") {
			return fmt.Errorf("node.id=%d and broker.id=%d name the same thing: keep one of them", n.Values.Int("node.id"), id)
		}
		id = n.Values.Int("node.id")
	}
	if id < 0 {
		return errors.New("node.id must be set to a number from 0 up, such as node.id=1")
	}
	n.ID = int32(id)
	return nil
}

// parseRoles takes the roles from the listeners, unless they are given.
func (n *Node) parseRoles() {
	roles := n.Values.List("process.roles")
	n.IsBroker, n.IsController = slices.Contains(roles, "broker"), slices.Contains(roles, "controller")
	if len(roles) == 0 {
		n.IsController = len(n.ControllerListeners) > 0
		n.IsBroker = len(n.BrokerListeners) > 0 || !n.IsController
	}
}

// SizedFor lets a node whose properties are too short for Kafka, having no process.roles, create the coordinators'
// topics in a cluster with fewer brokers than their default replicas.
func (n Node) SizedFor(brokers int) Node {
	if !n.Values.IsSet("process.roles") {
		sized := settings.InternalTopicDefaults(brokers)
		maps.Copy(sized, n.Settings)
		n.Settings, n.Values = sized, settings.Broker.Values(sized)
	}
	return n
}
func (n *Node) parseDir() error {
	name, dirs := "log.dir", n.Values.List("log.dir")
	if n.Values.IsSet("log.dirs") {
		name, dirs = "log.dirs", n.Values.List("log.dirs")
	}
	if len(dirs) != 1 {
		return fmt.Errorf("%s names %d folders, and a node keeps its data in exactly one", name, len(dirs))
	}
	n.Dir = dirs[0]
	return nil
}
