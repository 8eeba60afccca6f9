package fault

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A node's name is its family and a number, as in broker-2 and billing-1. A broker's number is its id.
const (
	BrokerFamily     = "broker"
	ControllerFamily = "controller"
)

// GuestSuffix follows the family of the clients that a rebalance adds one more of, as in billing.guest-1. Guests are
// numbered apart from those clients, so that none takes a name that a later start fault means.
const GuestSuffix = ".guest"

// NodeName joins a family and a number.
func NodeName(family string, number int) string { return family + "-" + strconv.Itoa(number) }

// BrokerName is the name of the broker that has an id.
func BrokerName(id int32) string { return NodeName(BrokerFamily, int(id)) }

// SplitName undoes NodeName.
func SplitName(name string) (family string, number int, ok bool) {
	dash := strings.LastIndexByte(name, '-')
	parsed, err := strconv.ParseInt(name[dash+1:], 10, 32)
	if dash < 0 || err != nil || NodeName(name[:dash], int(parsed)) != name {
		return "", 0, false
	}
	return name[:dash], int(parsed), true
}

// BrokerID undoes BrokerName.
func BrokerID(name string) (id int32, ok bool) {
	family, number, _ := SplitName(name)
	return int32(number), family == BrokerFamily
}

// IsGuest reports whether a node is one that a rebalance adds to a consumer group.
func IsGuest(name string) bool {
	family, _, _ := SplitName(name)
	return strings.HasSuffix(family, GuestSuffix)
}

// ExternalClientName is the name of the programs that call a cluster with a client.id, and are not its nodes.
func ExternalClientName(clientID string) string {
	return Selector{Kind: ExternalClient, Name: clientID}.String()
}

// IsExternalClient reports whether a name is one that ExternalClientName gives.
func IsExternalClient(name string) bool { return strings.HasPrefix(name, string(ExternalClient)+"(") }

// CheckClientName refuses a name for a family of clients that a fault could not tell from something else.
func CheckClientName(name string) error {
	family, _, _ := SplitName(name)
	switch {
	case name == BrokerFamily || name == ControllerFamily || slices.Contains(plainKinds, name):
		return fmt.Errorf("%q cannot name a client, since faults use it for something else", name)
	case family == BrokerFamily || family == ControllerFamily:
		return fmt.Errorf("%q cannot name a client, since it names a %s", name, family)
	case strings.HasSuffix(name, GuestSuffix):
		return fmt.Errorf("%q cannot name a client, since %s marks those that a rebalance adds", name, GuestSuffix)
	case name == "" || strings.ContainsAny(name, "():[], \t\r\n"):
		return fmt.Errorf("%.60q cannot name a client: use letters, digits, dots and dashes", name)
	}
	return nil
}
