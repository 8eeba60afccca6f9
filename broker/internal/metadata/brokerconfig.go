package metadata

import "maps"

// AllBrokers stands for a broker's id in the dynamic settings that are the default of the whole cluster.
const AllBrokers int32 = -1

// BrokerConfig is the dynamic settings of one broker, or of AllBrokers. The caller must not change it.
func (im *Image) BrokerConfig(id int32) map[string]string { return im.brokerConfigs[id] }

func (im *Image) putBrokerConfig(r BrokerConfigRecord) {
	configs := map[int32]map[string]string{}
	maps.Copy(configs, im.brokerConfigs)
	configs[r.Broker] = r.Config
	im.brokerConfigs = configs
}
