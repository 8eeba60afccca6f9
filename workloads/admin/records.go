package admin

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
)

// deleteTimeoutMs is how long a leader waits for its followers to delete too.
const deleteTimeoutMs = 5000

// HighWatermark is the end of what a partition has committed.
func (a *Client) HighWatermark(tp event.TopicPartition) (int64, error) {
	state, err := a.Partition(tp)
	if err != nil {
		return 0, err
	}
	return (&reading{Client: a, tp: tp, epoch: state.LeaderEpoch}).listOffset(latestOffset, readUncommitted)
}

// DeleteRecords moves a partition's start up to an offset. MayHave is false only if the leader cannot have done so.
func (a *Client) DeleteRecords(tp event.TopicPartition, before int64) (mayHave bool, err error) {
	req := &kmsg.DeleteRecordsRequest{TimeoutMillis: deleteTimeoutMs, Topics: []kmsg.DeleteRecordsRequestTopic{{
		Topic: tp.Topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: tp.Partition, Offset: before}},
	}}}
	asked := a.asked
	resp, err := ask[*kmsg.DeleteRecordsResponse](a, a.toLeader(tp), req)
	if err != nil {
		return a.asked > asked, err
	}
	// A leader moves its start first, and can then time out or be replaced.
	err = refusal(resp.Topics[0].Partitions[0].ErrorCode, nil)
	return err == nil || isPassing(err), err
}
