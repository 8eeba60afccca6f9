package brokertest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/fault"
)

// Who says what a fault acts on. A role, such as [Leader], is looked up when the fault is injected, and the fault stays
// on that node when the role moves. It is a failure if nobody has the role at that moment.
type Who struct{ selectors []string }

func who(selector string) Who { return Who{[]string{selector}} }

func partitionName(topic string, partition int32) string {
	return fmt.Sprintf("%s/%d", topic, partition)
}

// And means w and all of the others.
func (w Who) And(others ...Who) Who {
	selectors := slices.Clone(w.selectors)
	for _, other := range others {
		selectors = append(selectors, other.selectors...)
	}
	return Who{selectors}
}

// String returns the names that a scenario would use, such as "leader(orders/0), broker-2".
func (w Who) String() string { return strings.Join(w.selectors, ", ") }

// Broker means the broker that has an id. Ids count from 1.
func Broker(id int32) Who { return who(fmt.Sprintf("broker-%d", id)) }

// Brokers means every broker, running or not.
func Brokers() Who { return who("brokers") }

// Zone means the brokers and controllers in one of the zones of [WithZones].
func Zone(name string) Who { return who("zone(" + name + ")") }

// BrokersIn means the brokers of a zone, without its controllers.
func BrokersIn(zone string) Who { return who("brokers(" + zone + ")") }

// AnyZone means the brokers and controllers of one zone, chosen at random.
func AnyZone() Who { return who("any-zone") }

// AnyBroker means one running broker, chosen at random.
func AnyBroker() Who { return who("any-broker") }

// Controller means the nth controller, counting from 1. Without separate controllers, that is broker n.
func Controller(n int) Who { return who(fmt.Sprintf("controller-%d", n)) }

// Controllers means every controller, running or not.
func Controllers() Who { return who("controllers") }

// ActiveController means the controller that leads the quorum.
func ActiveController() Who { return who("active-controller") }

// Leader means the running leader of a partition.
func Leader(topic string, partition int32) Who {
	return who("leader(" + partitionName(topic, partition) + ")")
}

// Follower means one running follower of a partition, in sync if there is one, chosen at random.
func Follower(topic string, partition int32) Who {
	return who("follower(" + partitionName(topic, partition) + ")")
}

// Followers means every replica of a partition but its leader.
func Followers(topic string, partition int32) Who {
	return who("followers(" + partitionName(topic, partition) + ")")
}

// Coordinator means the broker that coordinates a consumer group.
func Coordinator(group string) Who { return who("coordinator(" + group + ")") }

// Clients means all of your clients, those that connect later included. Only faults on the network can act on them.
// This package's own requests, such as those of [Cluster.Read], are not among them, and no such fault touches those.
func Clients() Who { return who("clients") }

// Client means those of [Clients] that have a client.id.
func Client(clientID string) Who { return who(fault.ExternalClientName(clientID)) }
