package differential

import (
	"math"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func (p *player) firstGroup() string { return p.names.prefix + "g" }

func (p *player) group() string { return usually(p, p.firstGroup(), p.names.prefix+"h") }

// committer is a member, or a client that is in no group.
func (p *player) committer() (id string, instance *string, generation int32) {
	if m := p.member(); m.id != "" && !p.oneIn(5) {
		return p.identity(m)
	}
	return usually(p, "", "stranger"), nil, usually[int32](p, -1, 0, 1)
}

func (p *player) commits() []kmsg.OffsetCommitRequestTopic {
	return some(p, func() kmsg.OffsetCommitRequestTopic {
		t := p.topic()
		asked := kmsg.OffsetCommitRequestTopic{Topic: t.name, TopicID: p.idOf(t)}
		for _, index := range p.partitionsOf(t) {
			asked.Partitions = append(asked.Partitions, kmsg.OffsetCommitRequestTopicPartition{
				Partition: index, Offset: usually(p, p.random.Int64N(100), -1, -5, math.MaxInt64), LeaderEpoch: usually(p, pick[int32](p, -1, 0, 4), -3),
				Metadata: usually(p, pick(p, nil, new(""), new("m")), new(strings.Repeat("m", 4096)), new(strings.Repeat("m", 4097)), new(strings.Repeat("é", 3000))),
			})
		}
		return asked
	})
}

func (p *player) offsetCommit() {
	req := &kmsg.OffsetCommitRequest{Version: p.version(2, 10), Group: p.group(), RetentionTimeMillis: usually[int64](p, -1, 24*hourMs), Topics: p.commits()}
	req.MemberID, req.InstanceID, req.Generation = p.committer()
	p.tell(req)
}

func (p *player) txnOffsetCommit() {
	w := p.transactionalProducer()
	req := &kmsg.TxnOffsetCommitRequest{Version: p.version(5, 6), TransactionalID: p.transactionalID(w), Group: p.group()}
	if !p.addsImplicitly() {
		if req.Version = p.version(0, 4); !p.oneIn(6) {
			p.tell(&kmsg.AddOffsetsToTxnRequest{Version: 3, TransactionalID: *w.name, ProducerID: w.id, ProducerEpoch: w.epoch, Group: req.Group})
		}
	}
	// The offsets topic is shared, so a producer id that is not the sequence's own would meet other sequences there.
	_, req.ProducerEpoch = p.claim(w)
	req.ProducerID = w.id
	req.MemberID, req.InstanceID, req.Generation = p.committer()
	for _, t := range p.commits() {
		asked := kmsg.TxnOffsetCommitRequestTopic{Topic: t.Topic, TopicID: t.TopicID}
		for _, c := range t.Partitions {
			asked.Partitions = append(asked.Partitions, kmsg.TxnOffsetCommitRequestTopicPartition{
				Partition: c.Partition, Offset: c.Offset, LeaderEpoch: c.LeaderEpoch, Metadata: c.Metadata,
			})
		}
		req.Topics = append(req.Topics, asked)
	}
	p.tell(req)
}

func (p *player) offsetFetch() {
	req := &kmsg.OffsetFetchRequest{Version: p.version(1, 10), RequireStable: p.oneIn(2)}
	asked := func() kmsg.OffsetFetchRequestGroup {
		group := kmsg.OffsetFetchRequestGroup{Group: p.group(), MemberEpoch: -1}
		if id, _, epoch := p.committer(); p.oneIn(3) {
			group.MemberID, group.MemberEpoch = &id, epoch
		}
		if req.Version < 2 || p.oneIn(2) {
			group.Topics = some(p, func() kmsg.OffsetFetchRequestGroupTopic {
				t := p.topic()
				return kmsg.OffsetFetchRequestGroupTopic{Topic: t.name, TopicID: p.idOf(t), Partitions: p.partitionsOf(t)}
			})
		}
		return group
	}
	if req.Version >= 8 {
		req.Groups = some(p, asked)
	} else {
		group := asked()
		if req.Group = group.Group; group.Topics != nil {
			req.Topics = []kmsg.OffsetFetchRequestTopic{}
		}
		for _, t := range group.Topics {
			req.Topics = append(req.Topics, kmsg.OffsetFetchRequestTopic{Topic: t.Topic, Partitions: t.Partitions})
		}
	}
	p.tell(req)
}

func (p *player) offsetDelete() {
	req := &kmsg.OffsetDeleteRequest{Group: usually(p, p.group(), "")}
	for _, t := range some(p, p.topic) {
		asked := kmsg.OffsetDeleteRequestTopic{Topic: t.name}
		for _, index := range p.partitionsOf(t) {
			asked.Partitions = append(asked.Partitions, kmsg.OffsetDeleteRequestTopicPartition{Partition: index})
		}
		req.Topics = append(req.Topics, asked)
	}
	p.tell(req)
}

func (p *player) groups() []string {
	return some(p, func() string { return usually(p, p.group(), "") })
}

func (p *player) deleteGroups() {
	p.tell(&kmsg.DeleteGroupsRequest{Version: p.version(0, 3), Groups: p.groups()})
}

func (p *player) describeGroups() {
	p.tell(&kmsg.DescribeGroupsRequest{Version: p.version(0, 6), Groups: p.groups(), IncludeAuthorizedOperations: p.oneIn(3)})
}

func (p *player) listGroups() {
	req := &kmsg.ListGroupsRequest{Version: p.version(0, 5)}
	if p.oneIn(2) {
		req.StatesFilter = some(p, func() string {
			return pick(p, "Empty", "Stable", "stable", " EMPTY ", "PreparingRebalance", "CompletingRebalance", "Reconciling", "other")
		})
	}
	if p.oneIn(2) {
		req.TypesFilter = some(p, func() string { return pick(p, "classic", "Consumer", "CLASSIC", "share", "other") })
	}
	resp := p.askAside(req)
	if listed, ok := resp.(*kmsg.ListGroupsResponse); ok {
		listed.Groups = own(p, listed.Groups, func(g kmsg.ListGroupsResponseGroup) string { return g.Group })
	}
	p.note(req, resp)
}
