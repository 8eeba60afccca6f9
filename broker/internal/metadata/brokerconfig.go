package metadata

import "maps"

// AllBrokers stands for a broker's id in the dynamic settings that are the default of the whole cluster.
const AllBrokers int32 = -1

// BrokerConfig is the dynamic settings of one broker, or of AllBrokers. The caller must not change it.
func (im *Image) BrokerConfig(id int32) map[string]string { return im.brokerConfigs[id] }

// BrokerSettings is what is in force on a broker: its dynamic settings, over the cluster's, over those of its file.
func (im *Image) BrokerSettings(id int32, file map[string]string) map[string]string {
	inForce := map[string]string{}
	for _, layer := range []map[string]string{file, im.brokerConfigs[AllBrokers], im.brokerConfigs[id]} {
		maps.Copy(inForce, layer)
	}
	return inForce
}

func (im *Image) putBrokerConfig(r BrokerConfigRecord) {
	configs := map[int32]map[string]string{}
	maps.Copy(configs, im.brokerConfigs)
	configs[r.Broker] = r.Config
	im.brokerConfigs = configs
}
