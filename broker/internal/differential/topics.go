package differential

import (
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// topic is what the client last heard of one. It outlives the topic, so that requests go on naming what was deleted.
type topic struct {
	name       string
	id, oldID  [16]byte
	partitions int32
	ends       map[int32]int64
}

func (p *player) topicNamed(name string) *topic {
	if p.topics[name] == nil {
		p.topics[name] = &topic{name: name, id: [16]byte{1, byte(len(p.topics))}, oldID: [16]byte{2}, partitions: 1, ends: map[int32]int64{}}
	}
	return p.topics[name]
}

func (p *player) topicNames() []string { return slices.Sorted(maps.Keys(p.topics)) }

func (p *player) firstTopic() *topic { return p.topicNamed(p.names.prefix + "a") }

// topic is mostly the first, so that it gathers a history.
func (p *player) topic() *topic {
	return p.topicNamed(p.names.prefix + usually(p, pick(p, "a", "a", "a", "a", "a", "b"), "c", "b", "not legal"))
}

func (p *player) idOf(t *topic) [16]byte { return usually(p, t.id, t.id, t.oldID) }

func (p *player) partitionOf(t *topic) int32 {
	return usually(p, pick(p, 0, p.random.Int32N(t.partitions)), t.partitions, t.partitions-1, -1)
}

func (p *player) partitionsOf(t *topic) []int32 {
	return some(p, func() int32 { return p.partitionOf(t) })
}

// topicSetting is one that changes what becomes of records.
func (p *player) topicSetting() (name, value string) {
	settings := []string{
		"cleanup.policy=compact", "cleanup.policy=compact,delete", "message.timestamp.type=LogAppendTime", "segment.ms=3600000", "segment.ms=3600000",
		"message.timestamp.before.max.ms=86400000", "message.timestamp.after.max.ms=9223372036854775807", "index.interval.bytes=1",
		"min.insync.replicas=2", "compression.type=uncompressed", "max.message.bytes=200",
	}
	if p.compresses {
		settings = append(settings[:len(settings)-1], "compression.type=gzip", "compression.type=zstd", "compression.type=lz4", "compression.type=snappy")
	}
	name, value, _ = strings.Cut(pick(p, settings...), "=")
	return name, value
}

// anySetting may be one that no topic can have.
func (p *player) anySetting() (name string, value *string) {
	if !p.oneIn(3) {
		name, text := p.topicSetting()
		return name, usually(p, &text, nil, new(""), new(" "+text+" "))
	}
	name, text, _ := strings.Cut(pick(p, "no.such.setting=1", "retention.ms=soon", "retention.ms=-2", "retention.bytes=-5", "segment.bytes=1048575",
		"segment.bytes=1048576", "cleanup.policy=shred", "cleanup.policy=compact,compact", "cleanup.policy=delete", "min.insync.replicas=0", "preallocate=TRUE",
		"min.cleanable.dirty.ratio=1.5", "min.cleanable.dirty.ratio=.25", "max.compaction.lag.ms=1", "max.message.bytes=2147483648",
		"compression.gzip.level=0", "leader.replication.throttled.replicas=0:1", "leader.replication.throttled.replicas=0", "flush.messages=0"), "=")
	return name, &text
}

func (p *player) createFirstTopic() { p.createSoundly(p.firstTopic()) }

func (p *player) createSoundly(t *topic) {
	asked := kmsg.CreateTopicsRequestTopic{Topic: t.name, NumPartitions: pick[int32](p, 1, 2, 3), ReplicationFactor: 1}
	for range pick(p, 0, 0, 1, 2) {
		name, value := p.topicSetting()
		asked.Configs = append(asked.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
	}
	// The answer to a later version lists every setting, which would be most of a transcript.
	p.change(&kmsg.CreateTopicsRequest{Version: 4, TimeoutMillis: timeoutMs, Topics: []kmsg.CreateTopicsRequestTopic{asked}})
	p.refreshTopics()
}

// change sends a request that the controller decides.
func (p *player) change(req kmsg.Request) {
	p.tell(req)
	p.broker.AwaitMetadata()
}

func (p *player) refreshTopics() {
	req := &kmsg.MetadataRequest{Version: 12}
	for _, name := range p.topicNames() {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	if len(req.Topics) == 0 {
		return
	}
	resp, _ := p.askAside(req).(*kmsg.MetadataResponse)
	// Ids get their aliases in the order of the answer.
	slices.SortFunc(resp.Topics, func(a, b kmsg.MetadataResponseTopic) int { return strings.Compare(*a.Topic, *b.Topic) })
	p.note(req, resp)
	for _, found := range resp.Topics {
		if t := p.topicNamed(*found.Topic); found.ErrorCode == 0 {
			if t.partitions = int32(len(found.Partitions)); t.id != found.TopicID {
				t.id, t.oldID, t.ends = found.TopicID, t.id, map[int32]int64{}
			}
		}
	}
}

func (p *player) createTopics() {
	req := &kmsg.CreateTopicsRequest{Version: p.version(2, 7), TimeoutMillis: timeoutMs, ValidateOnly: p.oneIn(6), Topics: some(p, p.newTopic)}
	resp := p.askAside(req)
	p.broker.AwaitMetadata()
	p.refreshTopics()
	p.note(req, resp)
}

func (p *player) newTopic() kmsg.CreateTopicsRequestTopic {
	prefix := p.names.prefix
	name := usually(p, prefix+pick(p, "a", "b", "b", "c", "d.e", "d_e"), "", ".", "..", prefix+"é", (prefix + strings.Repeat("x", 250))[:pick(p, 249, 250)])
	asked := kmsg.CreateTopicsRequestTopic{
		Topic: p.topicNamed(name).name, NumPartitions: usually(p, pick[int32](p, 1, 2, -1), 0, -2), ReplicationFactor: usually(p, pick[int16](p, 1, -1), 0, 2, -2),
	}
	if p.oneIn(4) {
		asked.NumPartitions, asked.ReplicationFactor = usually[int32](p, -1, 1), usually[int16](p, -1, 1)
		for i := range pick[int32](p, 1, 2) {
			asked.ReplicaAssignment = append(asked.ReplicaAssignment, kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: usually(p, i, 0, 2, -1), Replicas: p.replicas()})
		}
	}
	for range pick(p, 0, 0, 1, 2) {
		name, value := p.anySetting()
		asked.Configs = append(asked.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: value})
	}
	return asked
}

func (p *player) replicas() []int32 {
	return pick(p, []int32{1}, []int32{1}, pick(p, []int32{1}, []int32{}, []int32{1, 1}, []int32{1, 7}, []int32{-1}))
}

func (p *player) deleteTopics() {
	req := &kmsg.DeleteTopicsRequest{Version: p.version(1, 6), TimeoutMillis: timeoutMs}
	for _, t := range some(p, p.topic) {
		if req.Version < 6 {
			req.TopicNames = append(req.TopicNames, t.name)
			continue
		}
		byName, byID := kmsg.DeleteTopicsRequestTopic{Topic: &t.name}, kmsg.DeleteTopicsRequestTopic{TopicID: p.idOf(t)}
		req.Topics = append(req.Topics, usually(p, pick(p, byName, byID), kmsg.DeleteTopicsRequestTopic{}, kmsg.DeleteTopicsRequestTopic{Topic: &t.name, TopicID: t.id}))
	}
	p.change(req)
}

func (p *player) recreateTopic() {
	t := p.firstTopic()
	p.change(&kmsg.DeleteTopicsRequest{Version: 5, TimeoutMillis: timeoutMs, TopicNames: []string{t.name}})
	p.createSoundly(t)
}

func (p *player) createPartitions() {
	p.change(&kmsg.CreatePartitionsRequest{
		Version: p.version(0, 3), TimeoutMillis: timeoutMs, ValidateOnly: p.oneIn(6),
		Topics: some(p, func() kmsg.CreatePartitionsRequestTopic {
			t := p.topic()
			asked := kmsg.CreatePartitionsRequestTopic{Topic: t.name, Count: usually(p, t.partitions+pick[int32](p, 1, 1, 2, 0), 0, -1)}
			if p.oneIn(3) {
				asked.Assignment = some(p, func() kmsg.CreatePartitionsRequestTopicAssignment {
					return kmsg.CreatePartitionsRequestTopicAssignment{Replicas: p.replicas()}
				})
			}
			return asked
		}),
	})
	p.refreshTopics()
}

func (p *player) alterTopic() {
	name, value := p.topicSetting()
	p.setTopic(p.topic(), name+"="+value)
}

// setTopic takes NAME=VALUE, or a name alone for a setting that is to be removed.
func (p *player) setTopic(t *topic, settings ...string) {
	resource := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: t.name}
	for _, setting := range settings {
		config := kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: setting, Op: kmsg.IncrementalAlterConfigOpDelete}
		if name, value, ok := strings.Cut(setting, "="); ok {
			config = kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: name, Value: &value}
		}
		resource.Configs = append(resource.Configs, config)
	}
	p.change(&kmsg.IncrementalAlterConfigsRequest{Version: 1, Resources: []kmsg.IncrementalAlterConfigsRequestResource{resource}})
}
