package api

import "github.com/twmb/franz-go/pkg/kmsg"

// metadataVersion is 4.4-IV2, the level of the release that the broker models.
const metadataVersion = 33

// feature is one of Kafka's feature flags (KIP-584). Level 0 means off.
type feature struct {
	name                   string
	lowest, highest, level int16
}

// features leaves out share.version, streams.version and kraft.version, as Kafka did before it had what they turn on.
func (h *Handlers) features() []feature {
	var elr int16
	if h.Image.HasELR() {
		elr = 1
	}
	return []feature{
		{"eligible.leader.replicas.version", 0, 1, elr},
		{"group.version", 1, 1, 1},
		{"metadata.version", metadataVersion, metadataVersion, metadataVersion},
		{"transaction.version", 0, 2, int16(h.Settings.Int("transaction.version"))},
	}
}

// addFeatures gives an ApiVersions answer the features, by which clients choose their protocols.
func (h *Handlers) addFeatures(resp *kmsg.ApiVersionsResponse) {
	// Java takes in features only at an epoch above the last it saw, which starts at -1.
	resp.FinalizedFeaturesEpoch = 1
	for _, f := range h.features() {
		// Clients of earlier versions cannot read a range that starts at 0.
		if f.lowest > 0 || resp.Version >= 4 {
			resp.SupportedFeatures = append(resp.SupportedFeatures,
				kmsg.ApiVersionsResponseSupportedFeature{Name: f.name, MinVersion: f.lowest, MaxVersion: f.highest})
		}
		if f.level > 0 {
			resp.FinalizedFeatures = append(resp.FinalizedFeatures,
				kmsg.ApiVersionsResponseFinalizedFeature{Name: f.name, MinVersionLevel: f.level, MaxVersionLevel: f.level})
		}
	}
}
