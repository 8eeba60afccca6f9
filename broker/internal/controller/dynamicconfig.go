package controller

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/settings"
)

func (s *state) alterTopic(a alteration, validateOnly bool) *refusal {
	var before map[string]string
	t := s.image.Topic(a.name)
	if t != nil {
		before = t.Config
	}
	config, why := a.applyTo(before, settings.Topic)
	if why == nil {
		why = cmp.Or(checkAlteredName(a.name), s.checkTopicConfig(config))
	}
	if why == nil && t == nil {
		why = refusef(kerr.UnknownTopicOrPartition, "The topic '%.300s' does not exist.", a.name)
	}
	if why != nil || validateOnly || maps.Equal(config, before) {
		return why
	}
	s.record(metadata.Record{TopicConfig: &metadata.TopicConfigRecord{ID: t.ID, Config: config}})
	if config[minISRSetting] != before[minISRSetting] {
		s.clearELRs(t)
	}
	return nil
}

func (s *state) alterGroup(a alteration, validateOnly bool) *refusal {
	if a.name == "" {
		return refusef(kerr.InvalidRequest, "Default group resources are not allowed.")
	}
	before := s.image.GroupConfig(a.name)
	config, why := a.applyTo(before, settings.Group)
	if why == nil {
		why = checkConfig(settings.Group, config, s.settings.Group(config).Check)
	}
	if why == nil && !validateOnly && !maps.Equal(config, before) {
		s.record(metadata.Record{GroupConfig: &metadata.GroupConfigRecord{Group: a.name, Config: config}})
	}
	return why
}

func (s *state) alterBroker(a alteration, validateOnly bool) *refusal {
	id, why := s.readBrokerName(a.name)
	if why != nil {
		return why
	}
	before := s.image.BrokerConfig(id)
	config, why := a.applyTo(before, settings.Broker)
	if why == nil {
		why = s.checkBrokerConfig(id, config)
	}
	if why != nil || validateOnly || maps.Equal(config, before) {
		return why
	}
	s.record(metadata.Record{BrokerConfig: &metadata.BrokerConfigRecord{Broker: id, Config: config}})
	if config[minISRSetting] != before[minISRSetting] {
		s.clearELRs(s.image.Topics()...)
	}
	return nil
}

func (s *state) readBrokerName(name string) (int32, *refusal) {
	if name == "" {
		return metadata.AllBrokers, nil
	}
	id, err := strconv.ParseUint(name, 10, 31)
	if err != nil {
		return 0, refusef(kerr.InvalidRequest, "Node id must be an integer, but it is: %.300s", name)
	}
	if s.image.Broker(int32(id)) == nil {
		return 0, refusef(kerr.BrokerIDNotRegistered, "No node with id %d found.", id)
	}
	return int32(id), nil
}

func (s *state) checkBrokerConfig(id int32, config map[string]string) *refusal {
	for _, name := range slices.Sorted(maps.Keys(config)) {
		if stored, ok := s.image.BrokerConfig(id)[name]; ok && stored == config[name] {
			continue // It may date from a release with fewer checks, and must not block other changes.
		}
		if why := checkValueSize(config[name]); why != nil {
			return why
		}
		if err := settings.CheckChange(name, config[name]); err != nil {
			return refusef(kerr.InvalidRequest, "%v", err)
		}
	}
	_, had := s.image.BrokerConfig(id)[minISRSetting]
	switch _, has := config[minISRSetting]; {
	case s.hasELR() && id != metadata.AllBrokers && has:
		return refusef(kerr.InvalidConfig, "Broker-level min.insync.replicas cannot be altered while ELR is enabled.")
	case s.hasELR() && id == metadata.AllBrokers && had && !has:
		return refusef(kerr.InvalidConfig, "Cluster-level min.insync.replicas cannot be removed while ELR is enabled.")
	}
	inForce := map[string]string{}
	maps.Copy(inForce, s.properties)
	if id != metadata.AllBrokers {
		maps.Copy(inForce, s.image.BrokerConfig(metadata.AllBrokers))
	}
	maps.Copy(inForce, config)
	if err := settings.CheckTopic(settings.TopicValues(nil, inForce)); err != nil {
		return refusef(kerr.InvalidConfig, "%v", err)
	}
	if err := settings.CheckBroker(inForce); err != nil {
		return refusef(kerr.InvalidRequest, "%v", err)
	}
	return nil
}

// clearELRs follows a change of min.insync.replicas, under which the high watermark may pass what the ELR holds.
func (s *state) clearELRs(topics ...*metadata.Topic) {
	for _, t := range topics {
		for _, p := range t.Partitions {
			if len(p.ELR) == 0 && len(p.LastKnownELR) == 0 {
				continue
			}
			next := *p
			next.ELR, next.LastKnownELR = nil, nil
			next.PartitionEpoch++
			s.record(metadata.Record{Partition: &metadata.PartitionRecord{
				TopicID: t.ID, Partition: next, Reason: "min.insync.replicas changed",
			}})
		}
	}
}

func checkAlteredName(topic string) *refusal {
	if topic == "" {
		return refusef(kerr.InvalidRequest, "A topic's settings have no default for the cluster, so the resource needs a name.")
	}
	if err := metadata.CheckTopicName(topic); err != nil {
		return refusef(kerr.InvalidTopicException, "%v", err)
	}
	return nil
}
