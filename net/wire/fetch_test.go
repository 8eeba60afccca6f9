package wire_test

import (
	"bytes"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
)

func TestFetchAnswersAreThoseOfKmsgInEveryVersion(t *testing.T) {
	var answer wire.FetchAnswer
	p := serve(t, wire.Service{Routes: []wire.Route{
		wire.Handle(4, 17, func(call *wire.Call, _ *kmsg.FetchRequest) { call.ReplyFetch(&answer) }),
	}})
	var file host.File
	p.onServer(func() {
		var err error
		if file, err = p.server.Disk().Create("/segment"); err != nil || file.Append([]byte("..records..")) != nil {
			t.Error("cannot write the segment:", err)
		}
	})
	a, b := [16]byte{1}, [16]byte{2}
	aborted := []kmsg.FetchResponseTopicPartitionAbortedTransaction{{ProducerID: 8, FirstOffset: 3}}
	brokers := []kmsg.FetchResponseBroker{{NodeID: 2, Host: "two", Port: 9092, Rack: new("r")}}
	answer = wire.FetchAnswer{SessionID: 77, Brokers: brokers, Partitions: []wire.FetchedPartition{
		{Topic: "a", TopicID: a, HighWatermark: 9, LastStableOffset: 5, LogStartOffset: 1, Aborted: aborted, Records: host.Range{File: file, Offset: 2, Length: 7}},
		{Topic: "a", TopicID: a, Partition: 1, Diverging: &wire.EpochEnd{Epoch: 3, EndOffset: 4}},
		{Topic: "b", TopicID: b, ErrorCode: kerr.NotLeaderForPartition.Code, CurrentLeader: &wire.LeaderHint{ID: 2, Epoch: 6}},
	}}

	read, diverged, moved := kmsg.NewFetchResponseTopicPartition(), kmsg.NewFetchResponseTopicPartition(), kmsg.NewFetchResponseTopicPartition()
	for _, partition := range []*kmsg.FetchResponseTopicPartition{&diverged, &moved} {
		partition.LastStableOffset, partition.LogStartOffset, partition.RecordBatches = 0, 0, []byte{}
	}
	read.HighWatermark, read.LastStableOffset, read.LogStartOffset, read.AbortedTransactions, read.RecordBatches = 9, 5, 1, aborted, []byte("records")
	diverged.Partition, diverged.DivergingEpoch.Epoch, diverged.DivergingEpoch.EndOffset = 1, 3, 4
	moved.ErrorCode, moved.CurrentLeader.LeaderID, moved.CurrentLeader.LeaderEpoch = kerr.NotLeaderForPartition.Code, 2, 6
	want := kmsg.FetchResponse{SessionID: 77, Topics: []kmsg.FetchResponseTopic{
		{Topic: "a", TopicID: a, Partitions: []kmsg.FetchResponseTopicPartition{read, diverged}},
		{Topic: "b", TopicID: b, Partitions: []kmsg.FetchResponseTopicPartition{moved}},
	}}
	for want.Version = 4; want.Version <= 17; want.Version++ {
		if want.Version >= 16 {
			want.Brokers = brokers
		}
		got := ask[*kmsg.FetchResponse](p, p.dial(), &kmsg.FetchRequest{Version: want.Version})
		if !bytes.Equal(got.AppendTo(nil), want.AppendTo(nil)) {
			t.Errorf("version %d:\ngot  %+v\nwant %+v", want.Version, *got, want)
		}
	}
}
