package spec

import (
	"reflect"

	"github.com/goccy/go-yaml"

	"github.com/brokerlab/brokerlab/cluster"
	"github.com/brokerlab/brokerlab/scenarios/internal/document"
)

// Zones is, in a file, a list of names or a map from each name to its nodes.
type Zones = cluster.Zones

func decodeZones(n *document.Node, zones *Zones) error {
	if n.Kind != document.Map {
		return decode(n, "zones", reflect.ValueOf(&zones.Names).Elem())
	}
	for _, entry := range n.Children {
		zones.Names = append(zones.Names, entry.Key)
	}
	if len(zones.Names) == 0 {
		return nil
	}
	return decode(n, "zones", reflect.ValueOf(&zones.Nodes).Elem())
}

func marshalZones(zones Zones) ([]byte, error) {
	if zones.Nodes == nil {
		return yaml.MarshalWithOptions(zones.Names, yaml.Flow(true))
	}
	var entries yaml.MapSlice
	for _, name := range zones.Names {
		entries = append(entries, yaml.MapItem{Key: name, Value: zones.Nodes[name]})
	}
	return yaml.MarshalWithOptions(entries, yaml.Flow(true))
}

func (v *validator) zones() {
	if len(v.Cluster.Zones.Names) > 0 {
		v.check(path{"cluster", "zones"}, ClusterSpec(v.Scenario).CheckZones())
		return
	}
	const needsZones = "%s needs zones, such as \"zones: [a, b, c]\" under cluster"
	if v.Network.BetweenZones != (Link{}) {
		v.refuse(path{"network", "between-zones"}, needsZones, "between-zones")
	}
	if v.Budget.Zones > 0 {
		v.refuse(path{"budget", "zones"}, needsZones, "a budget of zones")
	}
}
