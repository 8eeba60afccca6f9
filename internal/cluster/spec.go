package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// Limits on the size of a cluster. MaxClients is for one group.
const (
	MaxBrokers     = 100
	MaxControllers = 9
	MaxClients     = 1000
)

// FirstControllerID is the node id of controller-1. The id of broker-N is N.
const FirstControllerID = 1001

const (
	brokerGroup     = "broker"
	controllerGroup = "controller"
	// maxVotingBrokers is how many brokers are controllers too, when there are no separate ones.
	maxVotingBrokers = 3
)

// Spec declares a cluster and its clients.
type Spec struct {
	// Bugs are the safeguards that every broker and controller lacks.
	Bugs    bugs.Set
	Brokers int
	// Controllers is the number of separate controllers. With none, the first three brokers vote.
	Controllers int
	// Config holds Kafka's settings for every broker and controller.
	Config  map[string]string
	Clients []ClientGroup
	// Onlookers are the lab's own machines. No fault can name one, but "everyone else" includes them.
	Onlookers []string
	// Outsiders says that programs which are not nodes call the cluster. Faults on links know them as clients and
	// client(ID), and "everyone else" includes them. Env.Network, if set, must then be an OpenNetwork.
	Outsiders bool
	// Place says where a broker or controller lives. If it is nil, each has a machine to itself, as in the simulator.
	Place func(name string, id int32) Place
	// Addrs, if set, is what clients bootstrap from, in place of the brokers' places.
	Addrs []string
	// Borrowed is set if someone else runs the cluster. Env.Server must then be set too.
	Borrowed *Borrowed
}

// Place is where a broker or controller listens and keeps its files.
type Place struct {
	// Addr and ControllerAddr are what others dial.
	Addr, ControllerAddr string
	// Bind and ControllerBind are what the node listens on, if a proxy stands in front of it.
	Bind, ControllerBind string
	DataDir              string
}

// ClientGroup is Count alike clients, called Name-1, Name-2 and so on.
type ClientGroup struct {
	Name  string
	Count int
	// Growable lets a start fault add a client past Count.
	Growable bool
	// ConsumerGroup is the Kafka group that these clients are members of, if any.
	ConsumerGroup string
	// Boot is the first turn of an incarnation, counted from 1. The function that it returns stops the client
	// gracefully: it runs as a turn of h, and must lead to h.Exit(nil).
	Boot func(h host.Host, name string, incarnation int) (stop func())
}

func nodeName(group string, number int) string { return group + "-" + strconv.Itoa(number) }

// splitName undoes nodeName.
func splitName(name string) (group string, number int, ok bool) {
	dash := strings.LastIndexByte(name, '-')
	number, err := strconv.Atoi(name[dash+1:])
	if dash < 0 || err != nil || number < 1 || nodeName(name[:dash], number) != name {
		return "", 0, false
	}
	return name[:dash], number, true
}

// nameOf is the name of the broker or controller that has a node id.
func nameOf(id int32) string {
	if id >= FirstControllerID {
		return nodeName(controllerGroup, int(id)-FirstControllerID+1)
	}
	return nodeName(brokerGroup, int(id))
}

func (s Spec) place(id int32) Place {
	name := nameOf(id)
	if s.Place != nil {
		return s.Place(name, id)
	}
	return Place{Addr: name + ":9092", ControllerAddr: name + ":9093", DataDir: "/data"}
}

func (s Spec) voters() []int32 {
	first, count := int32(FirstControllerID), s.Controllers
	if count == 0 {
		first, count = 1, min(s.Brokers, maxVotingBrokers)
	}
	ids := make([]int32, count)
	for i := range ids {
		ids[i] = first + int32(i)
	}
	return ids
}

func (s Spec) clientGroup(name string) (ClientGroup, bool) {
	for _, group := range s.Clients {
		if group.Name == name {
			return group, true
		}
	}
	return ClientGroup{}, false
}

// Bootstrap lists the addresses of the declared brokers.
func (s Spec) Bootstrap() []string {
	if s.Addrs != nil {
		return slices.Clone(s.Addrs)
	}
	addrs := make([]string, s.Brokers)
	for i := range addrs {
		addrs[i] = s.place(int32(i + 1)).Addr
	}
	return addrs
}

// CheckSetting refuses a setting that gives a node its identity, since a cluster chooses those for each node.
func CheckSetting(name string) error {
	if d, _ := settings.Broker.Lookup(name); d.Is(settings.Identity) {
		return fmt.Errorf("%s cannot be set for a whole cluster, which chooses it for each node", name)
	}
	return nil
}

// CheckClientName refuses a name for a group of clients that a fault could not tell from something else.
func CheckClientName(name string) error {
	if name == brokerGroup || name == controllerGroup || slices.Contains(plainSelectors, name) {
		return fmt.Errorf("%q cannot name a client, since faults use it for something else", name)
	}
	if group, _, ok := splitName(name); ok && (group == brokerGroup || group == controllerGroup) {
		return fmt.Errorf("%q cannot name a client, since it names a %s", name, group)
	}
	if strings.HasSuffix(name, guestSuffix) {
		return fmt.Errorf("%q cannot name a client, since %s marks those that a rebalance adds", name, guestSuffix)
	}
	if name == "" || strings.ContainsAny(name, "():[], \t\r\n") {
		return fmt.Errorf("%.60q cannot name a client: use letters, digits, dots and dashes", name)
	}
	return nil
}

// CheckConfig returns what a broker or a controller would say of Config if it refused to start with it.
func (s Spec) CheckConfig() error {
	for _, id := range []int32{1, s.voters()[0]} {
		if _, err := broker.ParseConfig(s.Properties(id)); err != nil {
			return err
		}
	}
	return nil
}

// Check refuses a size, a name or a setting that no cluster can have. It needs no Place.
func (s Spec) Check() error {
	if s.Brokers < 1 || s.Brokers > MaxBrokers {
		return fmt.Errorf("a cluster has 1 to %d brokers, not %d", MaxBrokers, s.Brokers)
	}
	if s.Controllers < 0 || s.Controllers > MaxControllers {
		return fmt.Errorf("a cluster has at most %d separate controllers, not %d", MaxControllers, s.Controllers)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Config)) {
		if err := CheckSetting(name); err != nil {
			return err
		}
	}
	for _, group := range s.Clients {
		if err := CheckClientName(group.Name); err != nil {
			return err
		}
	}
	return nil
}

// Properties is the server.properties of one broker or controller.
func (s Spec) Properties(id int32) map[string]string {
	place := s.place(id)
	properties := settings.InternalTopicDefaults(s.Brokers)
	maps.Copy(properties, s.Config)
	var roles, listeners, advertised, voters []string
	if id < FirstControllerID {
		roles, listeners = append(roles, "broker"), append(listeners, "PLAINTEXT://"+cmp.Or(place.Bind, place.Addr))
		advertised = append(advertised, "PLAINTEXT://"+place.Addr)
	}
	for _, voter := range s.voters() {
		voters = append(voters, fmt.Sprintf("%d@%s", voter, s.place(voter).ControllerAddr))
		if voter == id {
			roles, listeners = append(roles, "controller"), append(listeners, "CONTROLLER://"+cmp.Or(place.ControllerBind, place.ControllerAddr))
			if place.ControllerBind != "" {
				advertised = append(advertised, "CONTROLLER://"+place.ControllerAddr)
			}
		}
	}
	if slices.Equal(s.voters(), []int32{id}) && place.ControllerBind != "" {
		// A lone voter that finds another address under its id takes its properties for a copy, and refuses them.
		voters = []string{fmt.Sprintf("%d@%s", id, place.ControllerBind)}
	}
	if len(advertised) > 0 {
		properties["advertised.listeners"] = strings.Join(advertised, ",")
	}
	properties["node.id"] = strconv.Itoa(int(id))
	properties["process.roles"] = strings.Join(roles, ",")
	properties["listeners"] = strings.Join(listeners, ",")
	properties["controller.listener.names"] = "CONTROLLER"
	properties["controller.quorum.voters"] = strings.Join(voters, ",")
	properties["log.dirs"] = place.DataDir
	return properties
}
