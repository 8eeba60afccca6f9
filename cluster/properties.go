package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/brokerlab/brokerlab/internal/fault"
)

// Place is where a server listens and keeps its files.
type Place struct {
	// Addr and ControllerAddr are what others dial.
	Addr, ControllerAddr string
	// Bind and ControllerBind are what the node listens on, if a proxy stands in front of it.
	Bind, ControllerBind string
	DataDir              string
}

// OwnMachine is the place of a server that has a machine to itself, named as it is.
func OwnMachine(server Server) (Place, error) {
	return Place{Addr: server.Name + ":9092", ControllerAddr: server.Name + ":9093", DataDir: "/data"}, nil
}

// Properties is a server's server.properties: config, and the lines that give it its place among the voters. It suits
// brokerlab and Apache Kafka alike.
func Properties(server Server, voters []Server, placeOf func(Server) (Place, error), config map[string]string) (map[string]string, error) {
	place, err := placeOf(server)
	if err != nil {
		return nil, err
	}
	var roles, listeners, advertised, quorum []string
	if server.Broker {
		name := cmp.Or(config["inter.broker.listener.name"], "PLAINTEXT") + "://"
		roles, listeners = append(roles, "broker"), append(listeners, name+cmp.Or(place.Bind, place.Addr))
		advertised = append(advertised, name+place.Addr)
	}
	if server.Voter {
		roles, listeners = append(roles, "controller"), append(listeners, "CONTROLLER://"+cmp.Or(place.ControllerBind, place.ControllerAddr))
		if place.ControllerBind != "" {
			advertised = append(advertised, "CONTROLLER://"+place.ControllerAddr)
		}
	}
	for _, voter := range voters {
		at, err := placeOf(voter)
		if err != nil {
			return nil, err
		}
		if len(voters) == 1 && voter == server {
			// A lone voter that finds another address under its id takes its properties for a copy, and refuses them.
			at.ControllerAddr = cmp.Or(at.ControllerBind, at.ControllerAddr)
		}
		quorum = append(quorum, fmt.Sprintf("%d@%s", voter.ID, at.ControllerAddr))
	}
	properties := map[string]string{
		"node.id":                   strconv.Itoa(int(server.ID)),
		"process.roles":             strings.Join(roles, ","),
		"listeners":                 strings.Join(listeners, ","),
		"advertised.listeners":      strings.Join(advertised, ","),
		"controller.listener.names": "CONTROLLER",
		"controller.quorum.voters":  strings.Join(quorum, ","),
		"log.dirs":                  place.DataDir,
	}
	maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
	all := map[string]string{}
	maps.Copy(all, config)
	maps.Copy(all, properties)
	return all, nil
}

// AllVoting lists some brokers, with ids from first, that are all controllers too.
func AllVoting(count int, first int32) []Server {
	servers := make([]Server, count)
	for i := range servers {
		id := first + int32(i)
		servers[i] = Server{Name: fault.BrokerName(id), ID: id, Broker: true, Voter: true}
	}
	return servers
}
