package controller

// UpdateFeatures, versions 0 to 2. As in Kafka, version 0 cannot lower a level: its AllowDowngrade is never read.

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/settings"
)

// ELRFeature turns on eligible leader replicas (KIP-966).
const ELRFeature = "eligible.leader.replicas.version"

// The upgrade types of UpdateFeatures.
const (
	upgrade int8 = 1 + iota
	safeDowngrade
	unsafeDowngrade
)

// absentFeatures are Kafka's others. They are off, so a request to turn one off succeeds.
var absentFeatures = []string{"kraft.version", "share.version", "streams.version"}

type featureUpdate = kmsg.UpdateFeaturesRequestFeatureUpdate

// UpdateFeatures changes the levels of all the features that it names, or of none.
var UpdateFeatures = operation((*state).updateFeatures, refuseUpdateFeatures)

func refuseUpdateFeatures(_ *kmsg.UpdateFeaturesRequest, why *kerr.Error) *kmsg.UpdateFeaturesResponse {
	return &kmsg.UpdateFeaturesResponse{ErrorCode: why.Code}
}

func (s *state) updateFeatures(req *kmsg.UpdateFeaturesRequest) *kmsg.UpdateFeaturesResponse {
	resp, updates := &kmsg.UpdateFeaturesResponse{}, map[string]featureUpdate{}
	for _, u := range req.FeatureUpdates {
		if req.Version == 0 {
			u.UpgradeType = upgrade
		}
		updates[u.Feature] = u
		resp.Results = append(resp.Results, kmsg.UpdateFeaturesResponseResult{Feature: u.Feature, ErrorMessage: new("NONE")})
	}
	for _, name := range slices.Sorted(maps.Keys(updates)) {
		if why := s.checkUpdate(updates[name]); why != nil {
			resp = &kmsg.UpdateFeaturesResponse{}
			resp.ErrorCode, resp.ErrorMessage = refusef(why.kind, "The update failed for all features since the following feature had an error: "+
				"Invalid update version %d for feature %.300s. %s", updates[name].MaxVersionLevel, name, why.message).onWire()
			return resp
		}
	}
	for _, f := range settings.Features {
		if u, asked := updates[f.Name]; asked && !req.ValidateOnly && !f.IsFixed() {
			s.setFeature(f.Name, u.MaxVersionLevel)
		}
	}
	return resp
}

func (s *state) checkUpdate(u featureUpdate) *refusal {
	var supported settings.Feature
	var level int16
	if at := slices.IndexFunc(settings.Features, func(f settings.Feature) bool { return f.Name == u.Feature }); at >= 0 {
		supported = settings.Features[at]
		level = s.settings.Level(supported)
	}
	switch wanted, self := u.MaxVersionLevel, s.settings.Int("node.id"); {
	case u.UpgradeType < upgrade || u.UpgradeType > unsafeDowngrade:
		return refusef(kerr.InvalidUpdateVersion, "The controller does not support the given upgrade type.")
	case wanted < 0:
		return refusef(kerr.InvalidUpdateVersion, "A feature version cannot be less than 0.")
	case wanted > 0 && supported.Highest == 0:
		return refusef(kerr.InvalidUpdateVersion, "Local controller %d does not support this feature.", self)
	case wanted < supported.Lowest || wanted > supported.Highest:
		return refusef(kerr.InvalidUpdateVersion, "Local controller %d only supports versions %d-%d", self, supported.Lowest, supported.Highest)
	case wanted < level && u.UpgradeType == upgrade:
		return refusef(kerr.InvalidUpdateVersion, "Can't downgrade the version of this feature without setting the upgrade type to either safe or unsafe downgrade.")
	case wanted > level && u.UpgradeType != upgrade:
		return refusef(kerr.InvalidUpdateVersion, "Can't downgrade to a newer version.")
	case supported.Name == "" && !slices.Contains(absentFeatures, u.Feature):
		return refusef(kerr.InvalidUpdateVersion, "Feature %.300s not found.", u.Feature)
	}
	return nil
}

func (s *state) setFeature(name string, level int16) {
	s.record(metadata.Record{Feature: &metadata.FeatureRecord{Name: name, Level: level}})
	if name == ELRFeature {
		s.record(metadata.Record{Cluster: s.cluster()})
		s.pinMinISR()
	}
}

func (s *state) hasELR() bool { return s.settings.Int(ELRFeature) > 0 }

// pinMinISR leaves the cluster one min.insync.replicas, as Kafka does: its default, or else the one in this controller's file.
// An ELR is safe only if the controller and every leader go by the same number (KIP-966).
func (s *state) pinMinISR() {
	if !s.hasELR() {
		return
	}
	for _, id := range s.image.ConfiguredBrokers() {
		if config := maps.Clone(s.image.BrokerConfig(id)); id != metadata.AllBrokers && config[minISRSetting] != "" {
			delete(config, minISRSetting)
			s.record(metadata.Record{BrokerConfig: &metadata.BrokerConfigRecord{Broker: id, Config: config}})
		}
	}
	if defaults := s.image.BrokerConfig(metadata.AllBrokers); defaults[minISRSetting] == "" {
		config := map[string]string{minISRSetting: s.settings.String(minISRSetting)}
		maps.Copy(config, defaults)
		s.record(metadata.Record{BrokerConfig: &metadata.BrokerConfigRecord{Broker: metadata.AllBrokers, Config: config}})
	}
}
