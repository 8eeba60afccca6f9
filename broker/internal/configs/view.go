// Package configs is the settings that are in force on a node, and where each value comes from.
//
// A broker setting has the first value of four: the one that an administrator gave this broker while it ran, the one
// given to all brokers, the one in the node's file, and Kafka's default. The first two live in the metadata log, so
// they outlast restarts and reach each broker as it follows that log. A topic's or a group's own value comes first.
//
// For example, with log.retention.ms=3000 in the file and 2000 for all brokers, a topic without retention.ms keeps
// records for 2 s. Once the value for all brokers is deleted, it keeps them for 3 s.
package configs

import (
	"maps"
	"strconv"

	"github.com/brokerlab/brokerlab/broker/internal/authorizer"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/bugs"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// View is a node's settings as of one metadata image. All the parts of a broker share one by its pointer, and the
// broker replaces it in place when the image changes. So a part that reads a setting where it uses it obeys a change
// at once, and one that copies the value must be sure that the setting is not dynamic. Only turns may read it.
type View struct {
	settings.Values
	own, cluster, file, inForce map[string]string
}

// ViewOf lays the dynamic settings and the features of an image over a node's file.
func ViewOf(image *metadata.Image, id int32, file map[string]string) View {
	v := View{cluster: image.BrokerConfig(metadata.AllBrokers), file: file, inForce: map[string]string{}}
	if id != metadata.AllBrokers {
		v.own = image.BrokerConfig(id)
	}
	for _, layer := range []map[string]string{v.file, v.cluster, v.own} {
		maps.Copy(v.inForce, layer)
	}
	withFeatures := maps.Clone(v.inForce)
	for name, level := range image.Features() {
		withFeatures[name] = strconv.Itoa(int(level))
	}
	v.Values = settings.Broker.Values(withFeatures)
	return v
}

// Level is that of a feature.
func (v *View) Level(f settings.Feature) int16 {
	if f.IsFixed() {
		return f.Highest
	}
	return int16(v.Int(f.Name))
}

// Topic is what is in force for a topic that was given config.
func (v *View) Topic(config map[string]string) settings.Values {
	return settings.TopicValues(config, v.inForce)
}

// Group is what is in force for a group that was given config.
func (v *View) Group(config map[string]string) settings.GroupValues {
	return settings.GroupValues{Own: config, Broker: v.Values}
}

// Broker is what the parts of a broker know of it.
type Broker struct {
	ID int32
	// InterBrokerListener names the endpoint at which it reaches other brokers.
	InterBrokerListener string
	Settings            *View
	Bugs                bugs.Set
	// Policy is nil without an authorizer.
	Policy *authorizer.Policy
}
