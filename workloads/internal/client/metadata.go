package client

import (
	"net"
	"slices"
	"strconv"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// NoEpoch is a leader epoch that is not known.
const NoEpoch = -1

// Topic is what the client knows of a topic. It and its partitions are updated in place.
type Topic struct {
	Name string
	ID   [16]byte
	// Known is whether the latest metadata described the topic. If not, Err may say why.
	Known      bool
	Err        error
	Partitions []*Partition
}

// Partition is what the client knows of a partition.
type Partition struct {
	Topic *Topic
	Index int32
	// Leader is nil if there is none, or none is known.
	Leader *Node
	// Epoch is the newest leader epoch seen. Metadata from an older one is ignored (KIP-320).
	Epoch int32
}

// Name is the partition's.
func (p *Partition) Name() event.TopicPartition {
	return event.TopicPartition{Topic: p.Topic.Name, Partition: p.Index}
}

// Topic returns a topic, and keeps its metadata fresh from then on.
func (c *Client) Topic(name string) *Topic {
	if t := c.named[name]; t != nil {
		return t
	}
	t := &Topic{Name: name}
	c.topics, c.named[name] = append(c.topics, t), t
	c.refresh.wanted, c.refresh.allowedAt, c.refresh.unchanged = true, c.host.Now(), 0
	c.WakeIn(0)
	return t
}

// LearnBroker adds a broker that an answer named as a leader (KIP-951).
func (c *Client) LearnBroker(id int32, hostname string, port int32) {
	n := c.learnNode(id, net.JoinHostPort(hostname, strconv.Itoa(int(port))))
	if !slices.Contains(c.brokers, n) {
		c.brokers = append(slices.Clip(c.brokers), n)
	}
}

// LearnLeader follows the hint in a Produce or Fetch answer, if it is news (KIP-951).
func (c *Client) LearnLeader(p *Partition, leaderID, epoch int32) {
	if leader := c.Broker(leaderID); leader != nil && p.Topic.Known && epoch > p.Epoch {
		p.Leader, p.Epoch = leader, epoch
	}
}

// Broker is nil unless the latest metadata lists the id.
func (c *Client) Broker(id int32) *Node {
	for _, n := range c.brokers {
		if n.ID == id && id >= 0 {
			return n
		}
	}
	return nil
}

// MetadataRequest asks about the named topics, and about none if none is named.
func MetadataRequest(topics []string, autoCreate bool) *kmsg.MetadataRequest {
	req := kmsg.NewPtrMetadataRequest()
	req.AllowAutoTopicCreation = autoCreate
	req.Topics = make([]kmsg.MetadataRequestTopic, len(topics))
	for i := range topics {
		req.Topics[i].Topic = &topics[i]
	}
	return req
}

// applyMetadata reports whether any leader epoch was new.
func (c *Client) applyMetadata(resp *kmsg.MetadataResponse) (news bool) {
	c.brokers = nil
	for _, b := range resp.Brokers {
		c.LearnBroker(b.NodeID, b.Host, b.Port)
	}
	for _, described := range resp.Topics {
		if described.Topic == nil {
			continue
		}
		if t := c.named[*described.Topic]; t != nil {
			news = c.applyTopic(t, described) || news
		}
	}
	return news
}

func (c *Client) applyTopic(t *Topic, described kmsg.MetadataResponseTopic) (news bool) {
	if t.Err = kerr.ErrorForCode(described.ErrorCode); t.Err != nil {
		t.forget()
		c.refresh.wanted = c.refresh.wanted || MeansStaleMetadata(t.Err)
		return false
	}
	recreated := t.ID != described.TopicID
	t.Known, t.ID = true, described.TopicID
	for len(t.Partitions) < len(described.Partitions) {
		t.Partitions = append(t.Partitions, &Partition{Topic: t, Index: int32(len(t.Partitions)), Epoch: NoEpoch})
	}
	for _, d := range described.Partitions {
		if d.Partition < 0 || int(d.Partition) >= len(t.Partitions) {
			continue
		}
		p := t.Partitions[d.Partition]
		if recreated || d.LeaderEpoch >= p.Epoch {
			news = news || recreated || d.LeaderEpoch > p.Epoch
			p.Leader, p.Epoch = c.Broker(d.Leader), d.LeaderEpoch
		} else if p.Leader != nil {
			p.Leader = c.Broker(p.Leader.ID)
		}
		c.refresh.wanted = c.refresh.wanted || MeansStaleMetadata(kerr.ErrorForCode(d.ErrorCode))
	}
	return news
}

func (t *Topic) forget() {
	t.Known = false
	for _, p := range t.Partitions {
		p.Leader = nil
	}
}
