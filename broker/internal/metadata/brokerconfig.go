package metadata

import (
	"maps"
	"slices"
)

// AllBrokers stands for a broker's id in the dynamic settings that are the default of the whole cluster.
const AllBrokers int32 = -1

// BrokerConfig is the dynamic settings of one broker, or of AllBrokers. The caller must not change it.
func (im *Image) BrokerConfig(id int32) map[string]string { return im.brokerConfigs[id] }

// ConfiguredBrokers lists the ids that were ever given dynamic settings, registered or not, and AllBrokers if it was.
func (im *Image) ConfiguredBrokers() []int32 { return slices.Sorted(maps.Keys(im.brokerConfigs)) }

func (im *Image) putBrokerConfig(r BrokerConfigRecord) {
	configs := map[int32]map[string]string{}
	maps.Copy(configs, im.brokerConfigs)
	configs[r.Broker] = r.Config
	im.brokerConfigs = configs
}

// GroupConfig is a group's own settings. The caller must not change it.
func (im *Image) GroupConfig(id string) map[string]string { return im.groupConfigs[id] }

// ConfiguredGroups lists by id the groups that have settings of their own.
func (im *Image) ConfiguredGroups() []string { return slices.Sorted(maps.Keys(im.groupConfigs)) }

func (im *Image) putGroupConfig(r GroupConfigRecord) {
	if im.groupConfigs == nil {
		im.groupConfigs = map[string]map[string]string{}
	}
	if im.groupConfigs[r.Group] = r.Config; len(r.Config) == 0 {
		delete(im.groupConfigs, r.Group)
	}
}
