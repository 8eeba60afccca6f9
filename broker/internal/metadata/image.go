// Package metadata is what the cluster knows about itself: the Image, and the Records of the metadata log that change
// it. Records are decisions, not requests, so that any release replays a log to the same image.
//
// The active controller writes the records. Every other node applies them in the same order, so two images at one
// offset are equal, and a node that lags has an image that was once true. For example, when broker 1 dies the log does
// not say "elect leaders". It says that broker 1 is fenced, and that orders/0 now has leader 2 and ISR [2 3]. Applying
// an entry yields a [Delta], which tells a broker what to look at again.
package metadata

import (
	"maps"
	"net"
	"slices"
	"strconv"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/brokerlab/brokerlab/internal/event"
)

// Image is the cluster's metadata as of one offset of the metadata log. Its zero value is the empty image.
//
// Only Apply and Restore change it. They replace a Broker or a Partition rather than alter it, so one that was
// looked up stays as it was. Lists of brokers, topics and a topic's partitions hold only until the next change.
type Image struct {
	offset         uint64
	cluster        ClusterRecord
	nextProducerID int64
	brokers        []*Broker
	topics         []*Topic
	topicsByName   map[string]*Topic
	topicsByID     map[[16]byte]*Topic
	// brokerConfigs is replaced, never altered, as are the maps in it.
	brokerConfigs map[int32]map[string]string
	groupConfigs  map[string]map[string]string
	features      map[string]int16
	// receipts is replaced too.
	receipts []Receipt

	acls        acls
	credentials map[ScramUser]security.Credential
	quotas      map[QuotaEntity]map[string]float64
}

// Broker is the latest incarnation to have registered under an id.
type Broker struct {
	ID int32 `json:"id"`
	// Epoch is the offset of the entry that registered this incarnation.
	Epoch        int64      `json:"epoch"`
	Incarnation  UUID       `json:"incarnation"`
	Endpoints    []Endpoint `json:"endpoints"`
	Rack         string     `json:"rack,omitempty"`
	Fenced       bool       `json:"fenced,omitempty"`
	ShuttingDown bool       `json:"shutting_down,omitempty"`
}

// Endpoint is the address that a broker advertises for one of its listeners.
type Endpoint struct {
	Listener string `json:"listener"`
	Host     string `json:"host"`
	Port     int32  `json:"port"`
}

// Topic is a topic and its partitions, by index.
type Topic struct {
	Name string
	ID   [16]byte
	// Config holds only the settings that were given for this topic.
	Config     map[string]string
	Partitions []*Partition
}

// Partition is who holds and who leads a partition. Its slices are never changed in place.
type Partition struct {
	Index int32 `json:"index"`
	// Leader is event.NoLeader if there is none.
	Leader int32 `json:"leader"`
	// LeaderEpoch rises when the leader changes, and PartitionEpoch when anything does.
	LeaderEpoch    int32   `json:"leader_epoch"`
	PartitionEpoch int32   `json:"partition_epoch"`
	Replicas       []int32 `json:"replicas"`
	ISR            []int32 `json:"isr"`
	// ELR is the replicas outside the ISR that are known to hold everything below the high watermark (KIP-966).
	ELR []int32 `json:"elr,omitempty"`
	// LastKnownELR holds the last leader while the ISR is empty, as it does in Kafka.
	LastKnownELR []int32 `json:"last_known_elr,omitempty"`
	// Adding and Removing are those of Replicas that a reassignment in progress will add and remove.
	Adding   []int32 `json:"adding,omitempty"`
	Removing []int32 `json:"removing,omitempty"`
}

// Offset is that of the last entry applied.
func (im *Image) Offset() uint64 { return im.offset }

// ClusterID is empty until the first controller has minted it.
func (im *Image) ClusterID() string { return im.cluster.ID }

// HasELR reports whether the cluster keeps eligible leader replicas.
func (im *Image) HasELR() bool { return !im.cluster.NoELR }

// Features is the levels that UpdateFeatures has set. The caller must not change it.
func (im *Image) Features() map[string]int16 { return im.features }

// NextProducerID is the first producer id that no broker has been given.
func (im *Image) NextProducerID() int64 { return im.nextProducerID }

// Broker is nil if the id is not registered.
func (im *Image) Broker(id int32) *Broker {
	for _, b := range im.brokers {
		if b.ID == id {
			return b
		}
	}
	return nil
}

// Brokers lists the registered brokers by id, fenced ones included.
func (im *Image) Brokers() []*Broker { return im.brokers }

// IsActive reports whether a broker may lead and join an ISR: it is registered, unfenced and not shutting down.
func (im *Image) IsActive(id int32) bool {
	b := im.Broker(id)
	return b != nil && !b.Fenced && !b.ShuttingDown
}

// Topic is nil if there is none of that name.
func (im *Image) Topic(name string) *Topic { return im.topicsByName[name] }

// TopicByID is nil if there is none with that id.
func (im *Image) TopicByID(id [16]byte) *Topic { return im.topicsByID[id] }

// Partition is nil if the cluster has no such partition.
func (im *Image) Partition(name event.TopicPartition) *Partition {
	return im.Topic(name.Topic).Partition(name.Partition)
}

// Addr is where a broker is reached on a listener, unless it never registered or has no such listener.
func (im *Image) Addr(broker int32, listener string) (string, bool) {
	if b := im.Broker(broker); b != nil {
		endpoint, ok := b.Endpoint(listener)
		return endpoint.Addr(), ok
	}
	return "", false
}

// Topics lists the topics by name.
func (im *Image) Topics() []*Topic { return im.topics }

// Clone returns an image that changes independently of this one.
func (im *Image) Clone() *Image {
	clone := &Image{
		offset: im.offset, cluster: im.cluster, nextProducerID: im.nextProducerID, brokers: slices.Clone(im.brokers),
		brokerConfigs: im.brokerConfigs, receipts: im.receipts, credentials: maps.Clone(im.credentials), quotas: maps.Clone(im.quotas),
		groupConfigs: maps.Clone(im.groupConfigs), features: maps.Clone(im.features),
	}
	for acl := range im.EachACL {
		clone.acls.put(ACLRecord{ACL: acl})
	}
	for _, t := range im.topics {
		own := *t
		own.Partitions = slices.Clone(t.Partitions)
		clone.addTopic(&own)
	}
	return clone
}

// Partition is nil if the topic is nil, or has no such index.
func (t *Topic) Partition(index int32) *Partition {
	if t == nil || index < 0 || int(index) >= len(t.Partitions) {
		return nil
	}
	return t.Partitions[index]
}

// Endpoint finds the broker's address for a listener.
func (b *Broker) Endpoint(listener string) (Endpoint, bool) {
	for _, e := range b.Endpoints {
		if e.Listener == listener {
			return e, true
		}
	}
	return Endpoint{}, false
}

// Addr is the endpoint as host:port.
func (e Endpoint) Addr() string { return net.JoinHostPort(e.Host, strconv.Itoa(int(e.Port))) }
