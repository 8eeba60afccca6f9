package group

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/fnv"
	"maps"
	"slices"

	"github.com/brokerlab/brokerlab/broker/internal/authorizer"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brokerlab/brokerlab/broker/internal/coordinator"
	"github.com/brokerlab/brokerlab/broker/internal/group/assignor"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
)

// consumerRegexIntervalMs is the least time between two matchings of a group's regexes. Kafka has no setting for it.
const consumerRegexIntervalMs = 10_000

// consumerRegex is the topics that a regex matched, and when.
type consumerRegex struct {
	topics         []string
	metadataOffset int64
	timeMs         int64
}

func (g *consumerGroup) allMetadata() []memberMetadata { return g.metadataWithout() }

func (g *consumerGroup) metadataWithout(memberIDs ...string) []memberMetadata {
	var allMetadata []memberMetadata
	for _, m := range g.sortedMembers() {
		if !slices.Contains(memberIDs, m.id) {
			allMetadata = append(allMetadata, m.meta)
		}
	}
	return allMetadata
}

// consumerTopicNames is all that the members subscribe to, sorted. A regex that awaits matching adds nothing.
func consumerTopicNames(allMetadata []memberMetadata, regexes map[string]consumerRegex) []string {
	var names []string
	for _, meta := range allMetadata {
		names = append(append(names, meta.topics...), regexes[meta.regex].topics...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// existingTopics is those of the subscribed topics that exist, by name.
func (g *consumerGroup) existingTopics(allMetadata []memberMetadata, regexes map[string]consumerRegex) []assignor.Topic {
	var topics []assignor.Topic
	for _, name := range consumerTopicNames(allMetadata, regexes) {
		if topic := g.shard.image().Topic(name); topic != nil {
			topics = append(topics, assignor.Topic{ID: topic.ID, Partitions: int32(len(topic.Partitions))})
		}
	}
	return topics
}

func (g *consumerGroup) topicsOf(m *consumerMember) []assignor.Topic {
	return g.existingTopics([]memberMetadata{m.meta}, g.regexes)
}

// hashTopics changes when a subscribed topic comes, goes or grows. It is 0 when there are none.
func (g *consumerGroup) hashTopics(allMetadata []memberMetadata, regexes map[string]consumerRegex) int64 {
	topics := g.existingTopics(allMetadata, regexes)
	if len(topics) == 0 {
		return 0
	}
	hash := fnv.New64a()
	for _, topic := range topics {
		hash.Write(binary.BigEndian.AppendUint32(topic.ID[:], uint32(topic.Partitions)))
	}
	return int64(hash.Sum64())
}

// preferredAssignor is the one that most members ask for. A tie goes to the one that the broker lists first.
func (g *consumerGroup) preferredAssignor(allMetadata []memberMetadata) string {
	votes := map[string]int{}
	for _, meta := range allMetadata {
		votes[meta.assignor]++
	}
	assignors := g.shard.assignors()
	if len(assignors) == 0 {
		return ""
	}
	return slices.MaxFunc(assignors, func(a, b string) int { return cmp.Compare(votes[a], votes[b]) })
}

// updateMember stores what a member says of itself, and makes the member if it is new.
func (g *consumerGroup) updateMember(id string, meta memberMetadata) *kerr.Error {
	record := g.memberRecord(id, meta)
	var old memberMetadata
	cause := meta.clientID + " joined"
	if m := g.members[id]; m != nil {
		if bytes.Equal(record.Value, g.memberRecord(id, m.meta).Value) {
			return nil
		}
		old, cause = m.meta, meta.clientID+" changed its subscription"
	}
	allMetadata := append(g.metadataWithout(id), meta)
	records := append(g.unusedRegexTombstones(allMetadata), record)
	_, matched := g.regexes[meta.regex]
	switch {
	case !slices.Equal(meta.topics, old.topics), meta.regex != old.regex && (matched || meta.regex == ""):
	case g.preferredAssignor(allMetadata) != g.preferredAssignor(g.allMetadata()):
		cause = meta.clientID + " changed the group's assignor to " + g.preferredAssignor(allMetadata)
	default:
		g.hashStale = g.hashStale || meta.regex != old.regex
		return g.write(records...)
	}
	return g.writeNewEpoch(cause, g.hashTopics(allMetadata, g.regexes), records...)
}

func (g *consumerGroup) unusedRegexTombstones(allMetadata []memberMetadata) []coordinator.Record {
	var records []coordinator.Record
	for _, pattern := range slices.Sorted(maps.Keys(g.regexes)) {
		if !slices.ContainsFunc(allMetadata, func(p memberMetadata) bool { return p.regex == pattern }) {
			records = append(records, g.tombstone(consumerRegexRecord, pattern))
		}
	}
	return records
}

// noticeTopics begins a new epoch if the subscribed topics have changed.
func (g *consumerGroup) noticeTopics() *kerr.Error {
	if !g.hashStale {
		return nil
	}
	if hash := g.hashTopics(g.allMetadata(), g.regexes); hash != g.topicsHash {
		if err := g.writeNewEpoch("its topics or their partitions changed", hash); err != nil {
			return err
		}
	}
	g.hashStale = false
	return nil
}

// matchRegexes brings the regexes up to date, unless they were matched a short while ago. As in Kafka, the rights
// of whichever member's heartbeat comes first decide for the whole group.
func (g *consumerGroup) matchRegexes(rights authorizer.Rights) *kerr.Error {
	if !g.regexesStale {
		return nil
	}
	for _, regex := range g.regexes {
		if g.shard.nowMs() <= regex.timeMs+consumerRegexIntervalMs {
			return nil
		}
	}
	allMetadata, regexes := g.allMetadata(), map[string]consumerRegex{}
	var records []coordinator.Record
	var news, moves bool
	for _, meta := range allMetadata {
		if _, done := regexes[meta.regex]; done || meta.regex == "" {
			continue
		}
		old, known := g.regexes[meta.regex]
		regex := g.matchRegex(meta.regex, rights)
		regexes[meta.regex], records = regex, append(records, g.regexRecord(meta.regex, regex))
		news, moves = news || !known, moves || !slices.Equal(regex.topics, old.topics)
	}
	var err *kerr.Error
	if moves {
		err = g.writeNewEpoch("the topics that match its patterns changed", g.hashTopics(allMetadata, regexes), records...)
	} else if news {
		err = g.write(records...)
	}
	g.regexesStale = err != nil
	return err
}

func (g *consumerGroup) matchRegex(pattern string, rights authorizer.Rights) consumerRegex {
	image := g.shard.image()
	regex := consumerRegex{metadataOffset: int64(image.Offset()), timeMs: g.shard.nowMs()}
	if matches, err := metadata.CompilePattern(pattern); err == nil {
		for _, topic := range image.Topics() {
			if matches(topic.Name) && rights.May(authorizer.Describe, authorizer.Topic, topic.Name) {
				regex.topics = append(regex.topics, topic.Name)
			}
		}
	}
	return regex
}
