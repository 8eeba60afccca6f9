package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/internal/fault"
	"github.com/brokerlab/brokerlab/internal/suggest"
)

const brokerRack = "broker.rack"

// Zones is the places that fail as a whole, such as racks or availability zones. A broker's zone is its broker.rack.
type Zones struct {
	Names []string
	// Nodes, unless it is nil, lists the nodes and the families of clients in each zone. Otherwise the brokers are dealt
	// over Names in turn, and so are the separate controllers, and so are the clients.
	Nodes map[string][]string
}

// Crosses reports whether a link between two zones leaves its zone. A node that is in none is near to all.
func Crosses(zone, other string) bool { return zone != other && zone != "" && other != "" }

// ZoneOf is empty for a node that is in no zone, as the lab's own machines are.
func (s Spec) ZoneOf(name string) string {
	family, number, ok := fault.SplitName(name)
	if len(s.Zones.Names) == 0 || !ok {
		return ""
	}
	family = strings.TrimSuffix(family, fault.GuestSuffix)
	if s.Zones.Nodes == nil {
		return s.Zones.Names[s.turnOf(family, number)%len(s.Zones.Names)]
	}
	for _, entry := range []string{name, family} {
		if i := slices.IndexFunc(s.Zones.Names, func(zone string) bool { return slices.Contains(s.Zones.Nodes[zone], entry) }); i >= 0 {
			return s.Zones.Names[i]
		}
	}
	return ""
}

// turnOf is a node's place in the deal, from 0. Brokers that faults add follow the declared ones.
func (s Spec) turnOf(family string, number int) int {
	if family == fault.BrokerFamily {
		ids := s.BrokerIDs()
		before, _ := slices.BinarySearch(ids, int32(number))
		return before + max(0, number-int(ids[len(ids)-1])-1)
	}
	turn := max(number-1, 0)
	for _, clients := range s.Clients {
		if family == clients.Name || family == fault.ControllerFamily {
			break
		}
		turn += clients.Count
	}
	return turn
}

// CheckZones refuses zones that a selector could not name, that leave a broker out or that its broker.rack contradicts.
func (s Spec) CheckZones() error {
	if len(s.Zones.Names) == 0 {
		return nil
	}
	var known []string
	for _, server := range s.Servers() {
		known = append(known, server.Name)
	}
	for _, clients := range s.Clients {
		known = append(known, clients.Name)
		for number := 1; number <= min(clients.Count, fault.MaxClients); number++ {
			known = append(known, fault.NodeName(clients.Name, number))
		}
	}
	placed, filled := map[string]string{}, map[string]bool{}
	for i, zone := range s.Zones.Names {
		switch {
		case zone == "" || len(zone) > 249 || zone != strings.TrimSpace(zone) || strings.ContainsAny(zone, "(),\r\n"):
			return fmt.Errorf("%.60q cannot name a zone: use up to 249 characters, without round brackets or commas", zone)
		case i >= fault.MaxBrokers:
			return fmt.Errorf("a cluster has at most %d zones", fault.MaxBrokers)
		case slices.Contains(s.Zones.Names[:i], zone):
			return fmt.Errorf("the zone %q is listed twice", zone)
		}
		for _, name := range s.Zones.Nodes[zone] {
			// A fault may add a broker.
			if id, isBroker := fault.BrokerID(name); !slices.Contains(known, name) && (!isBroker || id < slices.Max(s.BrokerIDs())) {
				return fmt.Errorf("zone %s lists %.60q, which is no node%s", zone, name, suggest.Hint(name, known))
			}
			if other, twice := placed[name]; twice {
				return fmt.Errorf("%s is in both zone %s and zone %s", name, other, zone)
			}
			placed[name] = zone
		}
	}
	for _, server := range s.Servers() {
		zone := s.ZoneOf(server.Name)
		_, shared := s.Config[brokerRack]
		switch filled[zone] = true; {
		case !server.Broker:
		case zone == "":
			return fmt.Errorf("%s is in no zone; list it in one", server.Name)
		case shared || s.ConfigOf(server.Name)[brokerRack] != zone:
			return fmt.Errorf("%s is in zone %s, which is its %s; leave that setting out", server.Name, zone, brokerRack)
		}
	}
	if i := slices.IndexFunc(s.Zones.Names, func(zone string) bool { return !filled[zone] }); i >= 0 {
		return fmt.Errorf("zone %s has neither a broker nor a controller; add one, or leave the zone out", s.Zones.Names[i])
	}
	return nil
}
