package group

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/coordinator"
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/batch"
)

// group is what the two protocols have in common.
type group interface {
	// listing is the group's line in ListGroups.
	listing() kmsg.ListGroupsResponseGroup
	isEmpty() bool
	// subscribesTo reports whether a member may be reading the topic, which keeps its offsets from being removed.
	subscribesTo(topic string) bool
	// checkCommit says why the sender may not commit offsets, if it may not.
	checkCommit(req *kmsg.OffsetCommitRequest) *kerr.Error
	// checkTxnCommit is checkCommit inside a transaction, for a sender that says which member it is.
	checkTxnCommit(req *kmsg.OffsetCommitRequest) *kerr.Error
	// checkFetch says why the sender may not read offsets. One that is no member has a nil id and epoch -1.
	checkFetch(memberID *string, memberEpoch int32) *kerr.Error
	// tombstones are the records that delete the group, apart from its offsets.
	tombstones() []coordinator.Record
	// topicsChanged says that topics or partitions may have come or gone.
	topicsChanged(delta metadata.Delta)
	// start sets the timers of a group that was loaded from the log.
	start()
	// stop ends the timers, and answers any request that the group holds.
	stop()
	// flaw says which of its own rules the group breaks, if any.
	flaw() string
	// stored sums up what the log must know of the group's members. It is empty while the log may lag.
	stored() string
}

// shard is the groups and offsets of one partition of the offsets topic.
type shard struct {
	*Coordinator
	log     *coordinator.Shard
	groups  map[string]group
	offsets *offsetStore
	expiry  *host.Alarm
}

func (c *Coordinator) newShard(log *coordinator.Shard) *shard {
	return &shard{Coordinator: c, log: log, groups: map[string]group{}, offsets: newOffsetStore(log)}
}

// A record's key opens with its type.
const (
	legacyOffsetRecord = 0
	offsetRecord       = 1
	classicGroupRecord = 2
)

// Replay implements coordinator.Machine.
func (s *shard) Replay(header batch.Batch, record batch.Record) error {
	if header.IsControl() {
		if marker, ok := header.Marker(); ok {
			s.offsets.endTransaction(marker.ProducerID, marker.Commit, record.Offset)
		}
		return nil
	}
	if len(record.Key) < 2 {
		return errors.New("a record's key names no type")
	}
	switch recordType := int16(binary.BigEndian.Uint16(record.Key)); recordType {
	case legacyOffsetRecord, offsetRecord:
		return s.offsets.replay(header, record)
	case classicGroupRecord:
		return s.replayClassic(record.Key, record.Value)
	default:
		return s.replayConsumer(recordType, record.Key, record.Value)
	}
}

// Start implements coordinator.Machine.
func (s *shard) Start() {
	for _, id := range s.offsets.groupIDs() {
		if s.groups[id] == nil {
			s.groups[id] = s.newClassicGroup(id)
		}
	}
	for _, id := range s.groupIDs() {
		s.groups[id].start()
	}
	s.expiry = host.Every(s.host, s.settings.Millis("offsets.retention.check.interval.ms"), s.expire)
}

// Stop implements coordinator.Machine.
func (s *shard) Stop() {
	s.expiry.Stop()
	for _, id := range s.groupIDs() {
		s.groups[id].stop()
	}
}

func (s *shard) groupIDs() []string { return slices.Sorted(maps.Keys(s.groups)) }

func (s *shard) topicsChanged(delta metadata.Delta) {
	if delta.All {
		s.dropOffsetsOfDeletedTopics()
	}
	if len(delta.RemovedTopics) > 0 {
		s.dropOffsetsOf(delta.RemovedTopics)
	}
	for _, id := range s.groupIDs() {
		s.groups[id].topicsChanged(delta)
	}
}

// removeGroup deletes a group and keeps its offsets, so that a group of the other protocol can take its id.
func (s *shard) removeGroup(id string) *kerr.Error {
	g := s.groups[id]
	if err := s.log.Write(g.tombstones()...); err != nil {
		return err
	}
	g.stop()
	delete(s.groups, id)
	return nil
}
