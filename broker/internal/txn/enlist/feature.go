package enlist

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/settings"
)

const (
	featureName  = "transaction.version"
	highestLevel = 2
)

// Feature makes an ApiVersions answer give the level of transaction.version, by which clients choose their protocol.
func Feature(values settings.Values) func(*kmsg.ApiVersionsResponse) {
	level := int16(values.Int(featureName))
	return func(resp *kmsg.ApiVersionsResponse) {
		// Clients of earlier versions cannot read a range that starts at 0.
		if resp.Version >= 4 {
			resp.SupportedFeatures = append(resp.SupportedFeatures,
				kmsg.ApiVersionsResponseSupportedFeature{Name: featureName, MaxVersion: highestLevel})
		}
		// Java takes in features only at an epoch above the last it saw, which starts at -1.
		resp.FinalizedFeaturesEpoch = 1
		if level > 0 {
			resp.FinalizedFeatures = append(resp.FinalizedFeatures,
				kmsg.ApiVersionsResponseFinalizedFeature{Name: featureName, MinVersionLevel: level, MaxVersionLevel: level})
		}
	}
}
