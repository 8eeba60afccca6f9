package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/brokerlab/brokerlab/broker"
	"github.com/brokerlab/brokerlab/checkers/history"
	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// MaxControllers is how many separate controllers a cluster can have.
const MaxControllers = 9

// MaxVotingBrokers is how many brokers are controllers too, when there are no separate ones.
const MaxVotingBrokers = 3

// Spec declares a cluster and its clients.
type Spec struct {
	// Bugs are the safeguards that every broker and controller lacks.
	Bugs    bugs.Set
	Brokers int
	// IDs, if set, is the id of each broker, lowest first. By default they count from 1.
	IDs []int32
	// Controllers is the number of separate controllers. With none, the first three brokers vote.
	Controllers int
	// Config holds Kafka's settings for every broker and controller, and NodeConfig those for one, by its name.
	Config     map[string]string
	NodeConfig map[string]map[string]string
	Clients    []Clients
	Zones      Zones
	Security   Security
	// ZoneLatency is added to each direction of the links that cross zones. It needs a target that controls links.
	ZoneLatency time.Duration
	// StartTime is how long a server that is restarted takes before it begins to listen.
	StartTime time.Duration
	// RecoveryTime is added to that after an unclean end.
	RecoveryTime RecoveryTime
	// Budget holds back the scheduled faults that would break too much at once.
	Budget Budget
	// Observers are the lab's own clients. No fault can name one, but "everyone else" includes them.
	Observers []string
	// Topics are the lab's own. A watcher polls no others, and on a cluster of somebody else's no election reaches any.
	Topics []history.Topic
}

// Clients is a family of clients, and how one of them runs.
type Clients struct {
	fault.ClientFamily
	// Boot is the first turn of an incarnation, counted from 1. The function that it returns stops the client
	// gracefully: it runs as a turn of h, and must lead to h.Exit(nil).
	Boot func(h host.Host, name string, incarnation int) (stop func())
	// Program takes the place of Boot for clients that run outside this process.
	Program func(name string) Program
	// Service is set if they are a user's service. One that ends by itself is then restarted.
	Service Service
}

// Service tells what the wire has shown of a user's service.
type Service interface {
	// Group is empty until it has joined one.
	Group() string
	// MemberID is the latest that an instance was given. It is empty if there is none.
	MemberID(instance string) string
}

// Server is a broker, a controller, or both.
type Server struct {
	Name          string
	ID            int32
	Broker, Voter bool
}

// BrokerIDs lists those of the declared brokers, lowest first.
func (s Spec) BrokerIDs() []int32 {
	if len(s.IDs) > 0 {
		return slices.Clone(s.IDs)
	}
	ids := make([]int32, s.Brokers)
	for i := range ids {
		ids[i] = int32(i + 1)
	}
	return ids
}

// Servers lists the declared brokers, and then the separate controllers. Their ids begin at 1001, or at the first
// such round number that no broker can reach.
func (s Spec) Servers() []Server {
	var servers []Server
	ids := s.BrokerIDs()
	for i, id := range ids {
		servers = append(servers, Server{fault.BrokerName(id), id, true, s.Controllers == 0 && i < MaxVotingBrokers})
	}
	for i := 1; i <= s.Controllers; i++ {
		id := (fault.HighestBrokerID(ids)/1000+1)*1000 + i
		servers = append(servers, Server{fault.NodeName(fault.ControllerFamily, i), int32(id), false, true})
	}
	return servers
}

// Voters lists the servers that are controllers.
func (s Spec) Voters() []Server {
	return filter(s.Servers(), func(server Server) bool { return server.Voter })
}

// AddedBrokers lists those that some faults start, beyond the declared ones.
func (s Spec) AddedBrokers(faults []fault.Fault) (added []Server) {
	for _, name := range s.Scope().WithStarted(faults).Started {
		if id, ok := fault.BrokerID(name); ok && !slices.Contains(s.BrokerIDs(), id) {
			added = append(added, Server{Name: name, ID: id, Broker: true})
		}
	}
	return added
}

// Scope is what faults can refer to. It leaves Topics open.
func (s Spec) Scope() fault.Scope {
	scope := fault.Scope{Brokers: s.BrokerIDs(), Voters: len(s.Voters()), SeparateControllers: s.Controllers > 0, Zones: s.Zones.Names}
	for _, clients := range s.Clients {
		scope.Clients = append(scope.Clients, clients.ClientFamily)
	}
	return scope
}

// maxBrokerID leaves room above it for the controllers and for added brokers.
const maxBrokerID = math.MaxInt32 - 2000

// Check refuses a size, a name or a setting that no cluster can have.
func (s Spec) Check() error {
	switch {
	case s.Brokers < 1 || s.Brokers > fault.MaxBrokers:
		return fmt.Errorf("a cluster has 1 to %d brokers, not %d", fault.MaxBrokers, s.Brokers)
	case s.Controllers < 0 || s.Controllers > MaxControllers:
		return fmt.Errorf("a cluster has at most %d separate controllers, not %d", MaxControllers, s.Controllers)
	case s.StartTime < 0 || s.ZoneLatency < 0:
		return errors.New("neither a start time nor a latency can be negative")
	case len(s.IDs) == 0:
	case len(s.IDs) != s.Brokers:
		return fmt.Errorf("there are %d brokers, and %d ids for them", s.Brokers, len(s.IDs))
	case s.IDs[0] < 0 || s.IDs[len(s.IDs)-1] > maxBrokerID || len(slices.Compact(s.BrokerIDs())) < s.Brokers:
		return fmt.Errorf("the brokers' ids must differ, and be from 0 to %d", maxBrokerID)
	}
	err := s.CheckZones()
	for _, name := range slices.Sorted(maps.Keys(s.NodeConfig)) {
		if _, isBroker := fault.BrokerID(name); !isBroker && !slices.ContainsFunc(s.Servers(), func(server Server) bool { return server.Name == name }) {
			err = cmp.Or(err, fmt.Errorf("there are settings for %.60q, which is neither a broker nor a separate controller", name))
		}
	}
	for _, server := range s.Servers() {
		config := s.ConfigOf(server.Name)
		for _, name := range slices.Sorted(maps.Keys(config)) {
			err = cmp.Or(err, CheckSetting(name), s.Security.check(name, strings.TrimSpace(config[name])))
		}
	}
	for _, clients := range s.Clients {
		err = cmp.Or(err, fault.CheckClientName(clients.Name))
	}
	return err
}

// CheckSetting refuses a setting that gives a node its identity, since a cluster chooses those for each node.
func CheckSetting(name string) error {
	if d, _ := settings.Broker.Lookup(name); d.Is(settings.Identity) {
		return fmt.Errorf("%s cannot be set for a whole cluster, which chooses it for each node", name)
	}
	return nil
}

// ConfigOf is the settings that one server is given.
func (s Spec) ConfigOf(name string) map[string]string {
	config := settings.InternalTopicDefaults(s.Brokers)
	maps.Copy(config, s.Config)
	if _, isBroker := fault.BrokerID(name); isBroker && s.ZoneOf(name) != "" {
		config[brokerRack] = s.ZoneOf(name)
	}
	maps.Copy(config, s.NodeConfig[name])
	return config
}

// CheckConfig returns what a server would say if it refused to start with its settings.
func (s Spec) CheckConfig(simulated bool) error {
	for i, server := range s.Servers() {
		if i > 0 && server.Broker && s.NodeConfig[server.Name] == nil {
			continue // It is like the first.
		}
		properties, _ := s.Properties(server, simulated, nil, OwnMachine)
		if _, err := broker.ParseConfig(properties); err != nil {
			return err
		}
	}
	return nil
}

// Properties is a server's. In a simulator it leaves out the access settings that a broker refuses, since nobody can reach one there.
func (s Spec) Properties(server Server, simulated bool, realm *security.Realm, place func(Server) (Place, error)) (map[string]string, error) {
	config := s.ConfigOf(server.Name)
	if simulated {
		maps.DeleteFunc(config, settings.IsUnenforced)
	}
	s.Security.secure(config, realm)
	return Properties(server, s.Voters(), place, config)
}
