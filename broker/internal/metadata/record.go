package metadata

import (
	"encoding/json"
	"fmt"

	"github.com/brokerlab/brokerlab/internal/event"
)

// formatVersion is written into every entry and snapshot. A release may add kinds of record, and fields that are
// safe to ignore, without raising it: a reader stops at a kind that it does not know, and skips such a field.
const formatVersion = 1

// Record is one decision. Exactly one of its pointers is set.
type Record struct {
	Cluster     *ClusterRecord     `json:"cluster,omitempty"`
	Broker      *BrokerRecord      `json:"broker,omitempty"`
	Topic       *TopicRecord       `json:"topic,omitempty"`
	Partition   *PartitionRecord   `json:"partition,omitempty"`
	ProducerIDs *ProducerIDsRecord `json:"producer_ids,omitempty"`

	TopicRemoved *TopicRemovedRecord `json:"topic_removed,omitempty"`
	TopicConfig  *TopicConfigRecord  `json:"topic_config,omitempty"`
	BrokerConfig *BrokerConfigRecord `json:"broker_config,omitempty"`
	GroupConfig  *GroupConfigRecord  `json:"group_config,omitempty"`

	Feature       *FeatureRecord       `json:"feature,omitempty"`
	BrokerRemoved *BrokerRemovedRecord `json:"broker_removed,omitempty"`

	ACL        *ACLRecord        `json:"acl,omitempty"`
	Credential *CredentialRecord `json:"credential,omitempty"`
	Quota      *QuotaRecord      `json:"quota,omitempty"`

	// Receipts come beside a Cluster record. As a kind of their own they would stop a release that lacks them.
	Receipts []Receipt `json:"receipts,omitempty"`
}

// ClusterRecord names the cluster.
type ClusterRecord struct {
	ID string `json:"id"`
	// NoELR tells brokers that the active controller keeps no eligible leader replicas.
	NoELR bool `json:"no_elr,omitempty"`
}

// FeatureRecord sets a feature's level for the whole cluster, in place of each node's setting of that name.
type FeatureRecord struct {
	Name  string `json:"name"`
	Level int16  `json:"level"`
}

// BrokerRecord is a broker's whole state. Change and Reason explain it, and do not reach the image.
type BrokerRecord struct {
	Broker
	Change BrokerChange `json:"change,omitempty"`
	Reason string       `json:"reason,omitempty"`
}

// BrokerRemovedRecord ends a broker's registration. Its replicas stay assigned to it.
type BrokerRemovedRecord struct {
	ID int32 `json:"id"`
}

// BrokerChange is what happened to a broker.
type BrokerChange string

// The things that happen to a broker.
const (
	Registered        BrokerChange = "registered"
	RegisteredUnclean BrokerChange = "registered-unclean"
	Unfenced          BrokerChange = "unfenced"
	BeganShutdown     BrokerChange = "began-shutdown"
	Fenced            BrokerChange = "fenced"
)

// TopicRecord creates a topic. Its partitions follow in the same entry.
type TopicRecord struct {
	Name   string            `json:"name"`
	ID     UUID              `json:"id"`
	Config map[string]string `json:"config,omitempty"`
}

// TopicRemovedRecord deletes a topic and its partitions. Name explains it, and does not reach the image.
type TopicRemovedRecord struct {
	ID   UUID   `json:"id"`
	Name string `json:"name,omitempty"`
}

// TopicConfigRecord replaces all of a topic's own settings.
type TopicConfigRecord struct {
	ID     UUID              `json:"id"`
	Config map[string]string `json:"config,omitempty"`
}

// BrokerConfigRecord replaces all the dynamic settings of one broker, or of AllBrokers.
type BrokerConfigRecord struct {
	Broker int32             `json:"broker"`
	Config map[string]string `json:"config,omitempty"`
}

// GroupConfigRecord replaces all of a group's own settings. The group need not exist, and they outlast it.
type GroupConfigRecord struct {
	Group  string            `json:"group"`
	Config map[string]string `json:"config,omitempty"`
}

// PartitionRecord is the whole state of a partition, or of a topic's next new one. Election and Reason explain it,
// and do not reach the image.
type PartitionRecord struct {
	TopicID UUID `json:"topic_id"`
	Partition
	Election event.Election `json:"election,omitempty"`
	Reason   string         `json:"reason,omitempty"`
}

// ProducerIDsRecord says that every producer id below Next has been given out.
type ProducerIDsRecord struct {
	Next int64 `json:"next"`
}

type entry struct {
	Version int      `json:"version"`
	Records []Record `json:"records"`
}

// Encode makes one entry of the metadata log, whose records take effect together.
func Encode(records []Record) []byte {
	data, err := json.Marshal(entry{formatVersion, records})
	if err != nil {
		panic(fmt.Sprintf("metadata: a record has no JSON form: %v", err))
	}
	return data
}

// Decode reads an entry or a snapshot.
func Decode(data []byte) ([]Record, error) {
	var e entry
	err := json.Unmarshal(data, &e)
	// A later format may not fit these types, and then its version is the better explanation.
	if e.Version > formatVersion {
		return nil, fmt.Errorf("a later release wrote metadata format %d, and this one reads up to %d", e.Version, formatVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("malformed metadata: %w", err)
	}
	if e.Version < 1 {
		return nil, fmt.Errorf("malformed metadata: format version %d", e.Version)
	}
	return e.Records, nil
}
