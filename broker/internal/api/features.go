package api

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/controller"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// addFeatures gives an ApiVersions answer the features, by which clients choose their protocols.
func (h *Handlers) addFeatures(resp *kmsg.ApiVersionsResponse) {
	// Java takes in features only at an epoch above the last it saw. As in Kafka, it is the offset of the metadata.
	resp.FinalizedFeaturesEpoch = int64(h.Image.Offset())
	for _, f := range settings.Features {
		// Clients of earlier versions cannot read a range that starts at 0.
		if f.Lowest > 0 || resp.Version >= 4 {
			resp.SupportedFeatures = append(resp.SupportedFeatures,
				kmsg.ApiVersionsResponseSupportedFeature{Name: f.Name, MinVersion: f.Lowest, MaxVersion: f.Highest})
		}
		if level := h.levelOf(f); level > 0 {
			resp.FinalizedFeatures = append(resp.FinalizedFeatures,
				kmsg.ApiVersionsResponseFinalizedFeature{Name: f.Name, MinVersionLevel: level, MaxVersionLevel: level})
		}
	}
}

// levelOf goes by the controller's setting, and not this broker's, for the feature that the controller carries out.
func (h *Handlers) levelOf(f settings.Feature) int16 {
	switch {
	case f.Name != controller.ELRFeature:
		return h.Settings.Level(f)
	case h.Image.HasELR():
		return 1
	}
	return 0
}
