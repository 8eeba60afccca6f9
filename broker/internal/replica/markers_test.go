package replica_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/net/batch"
)

// uncoordinatedLab has a partition led by broker 1 that asks no coordinator, so that a test can play that part.
func uncoordinatedLab(t *testing.T, replicas ...int32) *rig.Cluster {
	l := rig.Start(t, int32(len(replicas)), "transaction.partition.verification.enable=false")
	l.CreateTopic([][]int32{replicas})
	return l
}

func transactionalWrite(l *rig.Cluster, id int64, epoch int16, sequence int32, value string) *kmsg.ProduceRequest {
	req := rig.ProduceRequest(-1, 0, l.Records(batch.Options{ProducerID: id, ProducerEpoch: epoch, BaseSequence: sequence, Transactional: true}, value))
	req.TransactionID = new("writer")
	return req
}

func requireProduced(l *rig.Cluster, req *kmsg.ProduceRequest, want *kerr.Error) {
	l.T.Helper()
	rig.RequireCode(l.T, rig.Ask[*kmsg.ProduceResponse](l, 1, req).Topics[0].Partitions[0].ErrorCode, want)
}

func markersRequest(marker kmsg.WriteTxnMarkersRequestMarker) *kmsg.WriteTxnMarkersRequest {
	marker.Topics = []kmsg.WriteTxnMarkersRequestMarkerTopic{{Topic: rig.Topic, Partitions: []int32{0}}}
	return &kmsg.WriteTxnMarkersRequest{Version: 2, Markers: []kmsg.WriteTxnMarkersRequestMarker{marker}}
}

func requireMarked(l *rig.Cluster, marker kmsg.WriteTxnMarkersRequestMarker, want *kerr.Error) {
	l.T.Helper()
	rig.RequireCode(l.T, rig.Ask[*kmsg.WriteTxnMarkersResponse](l, 1, markersRequest(marker)).Markers[0].Topics[0].Partitions[0].ErrorCode, want)
}

func isolatedFetch(offset int64) *kmsg.FetchRequest {
	req := rig.FetchRequest(offset, 0)
	req.IsolationLevel = 1
	return req
}

func listedStableOffset(l *rig.Cluster, id int32) int64 {
	return rig.Ask[*kmsg.ListOffsetsResponse](l, id, &kmsg.ListOffsetsRequest{Version: 9, ReplicaID: -1, IsolationLevel: 1, Topics: []kmsg.ListOffsetsRequestTopic{
		{Topic: rig.Topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{{CurrentLeaderEpoch: -1, Timestamp: -1}}},
	}}).Topics[0].Partitions[0].Offset
}

// abortedOf gives each aborted transaction as PRODUCER@OFFSET.
func abortedOf(fetched kmsg.FetchResponseTopicPartition) string {
	var words []string
	for _, aborted := range fetched.AbortedTransactions {
		words = append(words, fmt.Sprintf("%d@%d", aborted.ProducerID, aborted.FirstOffset))
	}
	return strings.Join(words, " ")
}

func TestReadCommittedWaitsUntilTheMarkerIsReplicated(t *testing.T) {
	l := uncoordinatedLab(t, 1, 2)
	l.Produce(1, -1, nil, "before")
	requireProduced(l, transactionalWrite(l, 7, 0, 0, "inside"), nil)
	l.Produce(1, -1, nil, "after")
	l.RequireLog(1, "before", "inside", "after")
	fetched := l.Fetch(1, isolatedFetch(0))
	rig.RequireEqual(t, fmt.Sprint(rig.ValuesOf(t, fetched.RecordBatches), fetched.LastStableOffset, fetched.HighWatermark), "[before] 1 3")

	req := isolatedFetch(1)
	req.MaxWaitMillis = 50_000
	waiting := rig.SendOn[*kmsg.FetchResponse](l, l.Dial(1), req)
	heal := l.Cut(1, 2)
	marked := rig.SendOn[*kmsg.WriteTxnMarkersResponse](l, l.Dial(1), markersRequest(kmsg.WriteTxnMarkersRequestMarker{ProducerID: 7, Committed: true}))
	l.World.RunFor(time.Second)
	rig.RequireEqual(t, marked.Came || waiting.Came, false)
	rig.RequireEqual(t, listedStableOffset(l, 1), 1)

	heal()
	rig.RequireCode(t, marked.Wait().Markers[0].Topics[0].Partitions[0].ErrorCode, nil)
	l.World.RunFor(time.Second)
	rig.RequireEqual(t, waiting.Came, true)
	rig.RequireEqual(t, rig.ValuesOf(t, waiting.Response.Topics[0].Partitions[0].RecordBatches)[0], "inside")
	rig.RequireEqual(t, listedStableOffset(l, 1), 4)
}

func TestAFetchListsTheAbortedTransactionsNearItsRecordsInTheOrderOfTheirMarkers(t *testing.T) {
	l := uncoordinatedLab(t, 1, 2)
	requireProduced(l, transactionalWrite(l, 7, 0, 0, "a"), nil)
	requireProduced(l, transactionalWrite(l, 8, 0, 0, "b"), nil)
	requireMarked(l, kmsg.WriteTxnMarkersRequestMarker{ProducerID: 8}, nil)
	requireMarked(l, kmsg.WriteTxnMarkersRequestMarker{ProducerID: 7}, nil)
	requireProduced(l, transactionalWrite(l, 7, 0, 1, "c"), nil)
	requireMarked(l, kmsg.WriteTxnMarkersRequestMarker{ProducerID: 7, Committed: true}, nil)
	check := func(leader int32) {
		t.Helper()
		rig.RequireEqual(t, abortedOf(l.Fetch(leader, isolatedFetch(0))), "8@1 7@0")
		rig.RequireEqual(t, abortedOf(l.Fetch(leader, isolatedFetch(3))), "7@0")
		rig.RequireEqual(t, abortedOf(l.Fetch(leader, isolatedFetch(4))), "")
		rig.RequireEqual(t, abortedOf(l.Fetch(leader, rig.FetchRequest(0, 0))), "")
		oneBatch := isolatedFetch(0)
		oneBatch.MaxBytes = 1
		rig.RequireEqual(t, abortedOf(l.Fetch(leader, oneBatch)), "8@1 7@0") // The offset index has no entry in between.
	}
	check(1)
	l.Stop(1)
	l.AwaitState(2, 2)
	check(2)
	l.Stop(2)
	l.Start(2)
	l.AwaitState(2, 2)
	check(2)
}

func TestAStaleMarkerLeavesATransactionOpen(t *testing.T) {
	l := uncoordinatedLab(t, 1)
	requireProduced(l, transactionalWrite(l, 7, 0, 0, "a"), nil)
	first := kmsg.WriteTxnMarkersRequestMarker{ProducerID: 7, ProducerEpoch: 1, CoordinatorEpoch: 5, TransactionVersion: 2}
	requireMarked(l, first, nil)
	requireProduced(l, transactionalWrite(l, 7, 0, 1, "late"), kerr.InvalidProducerEpoch)
	requireProduced(l, transactionalWrite(l, 7, 1, 0, "b"), nil)

	requireMarked(l, first, kerr.InvalidProducerEpoch)
	requireMarked(l, kmsg.WriteTxnMarkersRequestMarker{ProducerID: 7, ProducerEpoch: 2, CoordinatorEpoch: 4}, kerr.TransactionCoordinatorFenced)
	requireMarked(l, kmsg.WriteTxnMarkersRequestMarker{ProducerID: -1}, kerr.InvalidRequest)

	described := rig.Ask[*kmsg.DescribeProducersResponse](l, 1, &kmsg.DescribeProducersRequest{
		Topics: []kmsg.DescribeProducersRequestTopic{{Topic: rig.Topic, Partitions: []int32{0, 9}}},
	}).Topics[0].Partitions
	p := described[0].ActiveProducers[0]
	rig.RequireEqual(t, fmt.Sprint(p.ProducerID, p.ProducerEpoch, p.LastSequence, p.CoordinatorEpoch, p.CurrentTxnStartOffset), "7 1 0 5 2")
	rig.RequireCode(t, described[1].ErrorCode, kerr.UnknownTopicOrPartition)
}

func TestATransactionalWriteThatNobodyVouchesForIsRefused(t *testing.T) {
	l := rig.Start(t, 1)
	l.CreateTopic([][]int32{{1}})
	req := transactionalWrite(l, 7, 0, 0, "a")
	requireProduced(l, req, kerr.NotEnoughReplicas)
	req.TransactionID = nil
	requireProduced(l, req, kerr.TransactionalIDAuthorizationFailed)
	l.RequireLog(1)
}
