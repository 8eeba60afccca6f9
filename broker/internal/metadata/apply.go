package metadata

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/brokerlab/brokerlab/internal/event"
)

// Delta says which parts of an image have changed.
type Delta struct {
	// All means that anything may have, and the other fields are not filled in.
	All bool
	// Partitions were created, changed or removed, or their topic's settings changed.
	Partitions []event.TopicPartition
	// RemovedTopics are as they were when they were deleted.
	RemovedTopics []*Topic
	Brokers       bool
	// BrokerConfigs covers the features too, which a node reads among its settings.
	BrokerConfigs bool
	ACLs          bool
}

// Apply carries out the records of the entry at offset. After an error the image must not be used.
func (im *Image) Apply(offset uint64, records ...Record) (Delta, error) {
	var delta Delta
	for _, r := range records {
		if err := im.apply(r, &delta); err != nil {
			return Delta{}, err
		}
	}
	im.offset = offset
	return delta, nil
}

// Replay decodes and applies the entry at offset. After an error the image must not be used.
func (im *Image) Replay(offset uint64, entry []byte) (records []Record, delta Delta, err error) {
	if records, err = Decode(entry); err == nil {
		delta, err = im.Apply(offset, records...)
	}
	if err != nil {
		return nil, Delta{}, fmt.Errorf("cannot replay the metadata log at offset %d: %w", offset, err)
	}
	return records, delta, nil
}

func (im *Image) apply(r Record, delta *Delta) error {
	switch {
	case r.Cluster != nil:
		im.cluster = *r.Cluster
		for _, receipt := range r.Receipts {
			im.putReceipt(receipt)
		}
	case r.Broker != nil:
		im.putBroker(r.Broker.Broker)
		delta.Brokers = true
	case r.BrokerRemoved != nil:
		im.brokers = slices.DeleteFunc(im.brokers, func(b *Broker) bool { return b.ID == r.BrokerRemoved.ID })
		delta.Brokers = true
	case r.Feature != nil:
		if im.features == nil {
			im.features = map[string]int16{}
		}
		im.features[r.Feature.Name] = r.Feature.Level
		delta.BrokerConfigs = true
	case r.Topic != nil:
		if im.Topic(r.Topic.Name) != nil || im.TopicByID(r.Topic.ID) != nil {
			return fmt.Errorf("topic %s (id %s) is created twice", r.Topic.Name, r.Topic.ID)
		}
		im.addTopic(&Topic{Name: r.Topic.Name, ID: r.Topic.ID, Config: r.Topic.Config})
	case r.Partition != nil:
		return im.putPartition(r.Partition.TopicID, r.Partition.Partition, delta)
	case r.ProducerIDs != nil:
		im.nextProducerID = r.ProducerIDs.Next
	case r.TopicRemoved != nil:
		return im.changeTopic(r.TopicRemoved.ID, delta, func(t *Topic) {
			im.removeTopic(t)
			delta.RemovedTopics = append(delta.RemovedTopics, t)
		})
	case r.TopicConfig != nil:
		return im.changeTopic(r.TopicConfig.ID, delta, func(t *Topic) { t.Config = r.TopicConfig.Config })
	case r.BrokerConfig != nil:
		im.putBrokerConfig(*r.BrokerConfig)
		delta.BrokerConfigs = true
	case r.GroupConfig != nil:
		im.putGroupConfig(*r.GroupConfig)
	case r.ACL != nil:
		im.acls.put(*r.ACL)
		delta.ACLs = true
	case r.Credential != nil:
		im.putCredential(*r.Credential)
	case r.Quota != nil:
		im.putQuotas(*r.Quota)
	default:
		return errors.New("a record is of a kind that only a later release knows")
	}
	return nil
}

func (im *Image) putBroker(b Broker) {
	at, found := slices.BinarySearchFunc(im.brokers, b.ID, func(b *Broker, id int32) int { return cmp.Compare(b.ID, id) })
	if found {
		im.brokers[at] = &b
	} else {
		im.brokers = slices.Insert(im.brokers, at, &b)
	}
}

func (im *Image) addTopic(t *Topic) {
	if im.topicsByName == nil {
		im.topicsByName, im.topicsByID = map[string]*Topic{}, map[[16]byte]*Topic{}
	}
	at, _ := slices.BinarySearchFunc(im.topics, t.Name, func(t *Topic, name string) int { return cmp.Compare(t.Name, name) })
	im.topics = slices.Insert(im.topics, at, t)
	im.topicsByName[t.Name], im.topicsByID[t.ID] = t, t
}

func (im *Image) changeTopic(id UUID, delta *Delta, change func(*Topic)) error {
	t := im.TopicByID(id)
	if t == nil {
		return fmt.Errorf("the topic id %s is unknown", id)
	}
	change(t)
	for _, p := range t.Partitions {
		delta.Partitions = append(delta.Partitions, event.TopicPartition{Topic: t.Name, Partition: p.Index})
	}
	return nil
}

func (im *Image) removeTopic(t *Topic) {
	im.topics = slices.DeleteFunc(im.topics, func(other *Topic) bool { return other == t })
	delete(im.topicsByName, t.Name)
	delete(im.topicsByID, t.ID)
}

func (im *Image) putPartition(topicID UUID, p Partition, delta *Delta) error {
	t := im.TopicByID(topicID)
	switch {
	case t == nil:
		return fmt.Errorf("partition %d belongs to the unknown topic id %s", p.Index, topicID)
	case int(p.Index) == len(t.Partitions):
		t.Partitions = append(t.Partitions, &p)
	case t.Partition(p.Index) != nil:
		t.Partitions[p.Index] = &p
	default:
		return fmt.Errorf("partition %d does not follow the %d that topic %s has", p.Index, len(t.Partitions), t.Name)
	}
	delta.Partitions = append(delta.Partitions, event.TopicPartition{Topic: t.Name, Partition: p.Index})
	return nil
}

// Snapshot is one entry that builds this image from the empty one.
func (im *Image) Snapshot() []byte {
	records := []Record{
		{Cluster: &im.cluster, Receipts: im.receipts},
		{ProducerIDs: &ProducerIDsRecord{Next: im.nextProducerID}},
	}
	for _, name := range slices.Sorted(maps.Keys(im.features)) {
		records = append(records, Record{Feature: &FeatureRecord{Name: name, Level: im.features[name]}})
	}
	for _, b := range im.brokers {
		records = append(records, Record{Broker: &BrokerRecord{Broker: *b}})
	}
	for _, id := range im.ConfiguredBrokers() {
		records = append(records, Record{BrokerConfig: &BrokerConfigRecord{Broker: id, Config: im.brokerConfigs[id]}})
	}
	for _, id := range im.ConfiguredGroups() {
		records = append(records, Record{GroupConfig: &GroupConfigRecord{Group: id, Config: im.groupConfigs[id]}})
	}
	for _, t := range im.topics {
		records = append(records, Record{Topic: &TopicRecord{Name: t.Name, ID: t.ID, Config: t.Config}})
		for _, p := range t.Partitions {
			records = append(records, Record{Partition: &PartitionRecord{TopicID: t.ID, Partition: *p}})
		}
	}
	return Encode(append(records, im.securityRecords()...))
}

// Restore replaces the whole image with a snapshot that was taken at offset. An error leaves it as it was.
func (im *Image) Restore(offset uint64, snapshot []byte) error {
	var restored Image
	if _, _, err := restored.Replay(offset, snapshot); err != nil {
		return err
	}
	*im = restored
	return nil
}
