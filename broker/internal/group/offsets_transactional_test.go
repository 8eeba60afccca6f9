package group_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
)

// offsetSender is a transactional producer that sends only offsets.
type offsetSender struct {
	lab         *classicLab
	id          string
	coordinator int32
	producerID  int64
	epoch       int16
}

func newOffsetSenderLab(t *testing.T, brokers int32) *classicLab {
	t.Helper()
	return newClassicLab(t, brokers, "transaction.state.log.num.partitions=1", "transaction.state.log.min.isr=1",
		fmt.Sprintf("transaction.state.log.replication.factor=%d", brokers))
}

func (l *classicLab) offsetSender(id string) *offsetSender {
	l.T.Helper()
	s := &offsetSender{lab: l, id: id}
	s.locate()
	resp := rig.Ask[*kmsg.InitProducerIDResponse](l.Cluster, s.coordinator, &kmsg.InitProducerIDRequest{
		Version: 4, TransactionalID: &id, TransactionTimeoutMillis: 600_000, ProducerID: -1, ProducerEpoch: -1,
	})
	rig.RequireCode(l.T, resp.ErrorCode, nil)
	s.producerID, s.epoch = resp.ProducerID, resp.ProducerEpoch
	return s
}

func (s *offsetSender) locate() {
	l := s.lab
	l.T.Helper()
	for range 60 {
		found := rig.Ask[*kmsg.FindCoordinatorResponse](l.Cluster, l.coordinator, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorType: 1, CoordinatorKey: s.id})
		l.World.RunFor(time.Second)
		if found.ErrorCode == 0 && l.Nodes[found.NodeID] != nil {
			s.coordinator = found.NodeID
			return
		}
	}
	l.T.Fatal("no transaction coordinator was found")
}

func (s *offsetSender) request(version int16, offset int64) *kmsg.TxnOffsetCommitRequest {
	return &kmsg.TxnOffsetCommitRequest{
		Version: version, TransactionalID: s.id, Group: classicID, ProducerID: s.producerID, ProducerEpoch: s.epoch, Generation: -1,
		Topics: []kmsg.TxnOffsetCommitRequestTopic{{Topic: rig.Topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{Offset: offset}}}},
	}
}

// end waits for the markers too.
func (s *offsetSender) end(version int16, commit bool) {
	l := s.lab
	l.T.Helper()
	resp := rig.Ask[*kmsg.EndTxnResponse](l.Cluster, s.coordinator, &kmsg.EndTxnRequest{
		Version: version, TransactionalID: s.id, ProducerID: s.producerID, ProducerEpoch: s.epoch, Commit: commit,
	})
	rig.RequireCode(l.T, resp.ErrorCode, nil)
	if version >= 5 {
		s.producerID, s.epoch = resp.ProducerID, resp.ProducerEpoch
	}
	l.World.RunFor(time.Second)
}

func (l *classicLab) requireTxnCommit(req *kmsg.TxnOffsetCommitRequest, want *kerr.Error) {
	l.T.Helper()
	rig.RequireCode(l.T, rig.Ask[*kmsg.TxnOffsetCommitResponse](l.Cluster, l.coordinator, req).Topics[0].Partitions[0].ErrorCode, want)
}

func (l *classicLab) requireStableOffset(want int64, wantErr *kerr.Error) {
	l.T.Helper()
	req := firstOffsetRequest(7)
	req.RequireStable = true
	got := rig.Ask[*kmsg.OffsetFetchResponse](l.Cluster, l.coordinator, req).Topics[0].Partitions[0]
	rig.RequireCode(l.T, got.ErrorCode, wantErr)
	rig.RequireEqual(l.T, got.Offset, want)
}

func TestTransactionalOffsetsWaitForTheirMarkerAcrossFailover(t *testing.T) {
	l := newOffsetSenderLab(t, 3)
	s := l.offsetSender("a")
	l.requireTxnCommit(s.request(5, 1), nil)
	l.requireOffset(-1)
	l.requireStableOffset(-1, kerr.UnstableOffsetCommit)
	s.end(5, true)
	l.requireStableOffset(1, nil)

	late := s.request(5, 2)
	l.requireTxnCommit(late, nil)
	s.end(5, false)
	l.requireTxnCommit(late, kerr.InvalidProducerEpoch)
	l.requireStableOffset(1, nil)

	l.requireTxnCommit(s.request(5, 3), nil)
	l.Kill(l.coordinator)
	l.locate(l.followers()[0])
	l.requireOffset(1)
	l.requireStableOffset(-1, kerr.UnstableOffsetCommit)
	s.locate()
	s.end(5, true)
	l.requireOffset(3)
}

func TestTransactionalOffsetYieldsToALaterRecord(t *testing.T) {
	l := newOffsetSenderLab(t, 1)
	s := l.offsetSender("a")
	l.requireTxnCommit(s.request(5, 1), nil)
	l.requireCommit(standaloneCommit(2), nil)
	s.end(5, true)
	l.requireStableOffset(2, nil)

	l.requireTxnCommit(s.request(5, 3), nil)
	deleted := rig.Ask[*kmsg.DeleteGroupsResponse](l.Cluster, 1, &kmsg.DeleteGroupsRequest{Groups: []string{classicID}})
	rig.RequireCode(t, deleted.Groups[0].ErrorCode, nil)
	s.end(5, true)
	l.requireStableOffset(-1, nil)
}

func TestOlderTransactionalOffsetsMustBeAddedFirst(t *testing.T) {
	l := newOffsetSenderLab(t, 1)
	s := l.offsetSender("a")
	l.requireTxnCommit(s.request(4, 1), kerr.TransactionAbortable)
	for version := range int16(5) {
		added := rig.Ask[*kmsg.AddOffsetsToTxnResponse](l.Cluster, 1, &kmsg.AddOffsetsToTxnRequest{
			TransactionalID: s.id, ProducerID: s.producerID, ProducerEpoch: s.epoch, Group: classicID,
		})
		rig.RequireCode(t, added.ErrorCode, nil)
		l.requireTxnCommit(s.request(version, int64(version)), nil)
		s.end(3, true)
		l.requireTxnCommit(s.request(3, 9), kerr.InvalidTxnState)
		l.requireStableOffset(int64(version), nil)
	}
}

func TestTransactionalOffsetsOfAnOldGenerationAreRefused(t *testing.T) {
	l := newOffsetSenderLab(t, 1)
	s := l.offsetSender("a")
	member := l.joiner("range").join()
	l.settle(member)
	req := s.request(5, 1)
	req.MemberID, req.Generation = "gone", member.generation
	l.requireTxnCommit(req, kerr.UnknownMemberID)
	req.MemberID, req.Generation = member.request.MemberID, member.generation-1
	l.requireTxnCommit(req, kerr.IllegalGeneration)
	l.requireStableOffset(-1, nil)
	req.Generation = member.generation
	l.requireTxnCommit(req, nil)
	s.end(5, true)
	l.requireStableOffset(1, nil)
}
