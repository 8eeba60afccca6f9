package quorum

// DescribeQuorum, versions 0 to 2. An offset counts entries, where Kafka's counts records. Directory ids are zero.

import (
	"maps"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/tracker"

	"github.com/brokerlab/brokerlab/net/wire"
)

// Topic is the name under which Kafka's APIs know the metadata log. It has one partition.
const Topic = "__cluster_metadata"

const (
	// observerSession is how long a broker that has stopped polling stays listed, as in Kafka.
	observerSession = 5 * time.Minute
	maxObservers    = maxWaitingPolls
	// anonymous stands for the id of a poller that is not a member of the cluster.
	anonymous = -1
)

// progress is how far another node has got. Its times are on the monotonic clock, and 0 means never.
type progress struct {
	index               uint64
	heardAt, caughtUpAt time.Duration
}

func (f *feed) noteObserver(req *pollRequest) {
	if req.node == anonymous {
		return
	}
	seen, known := f.observers[req.node]
	if !known {
		if f.forgetSilentObservers(); len(f.observers) >= maxObservers {
			return
		}
	}
	seen.index, seen.heardAt = req.after, f.voter.host.Now()
	if req.after >= f.voter.applied {
		seen.caughtUpAt = seen.heardAt
	}
	f.observers[req.node] = seen
}

func (f *feed) forgetSilentObservers() {
	now := f.voter.host.Now()
	maps.DeleteFunc(f.observers, func(_ int32, seen progress) bool { return now-seen.heardAt > observerSession })
}

// matched is the last index that a voter is known to hold. Only a leader knows.
func (v *Voter) matched(voter uint64) (index uint64) {
	v.raft.WithProgress(func(id uint64, _ raft.ProgressType, progress tracker.Progress) {
		if id == voter {
			index = progress.Match
		}
	})
	return index
}

// DescribeQuorum is refused by every voter but the active one.
func (v *Voter) DescribeQuorum(call *wire.Call, req *kmsg.DescribeQuorumRequest) {
	resp := &kmsg.DescribeQuorumResponse{}
	if len(req.Topics) != 1 || req.Topics[0].Topic != Topic ||
		len(req.Topics[0].Partitions) != 1 || req.Topics[0].Partitions[0].Partition != 0 {
		call.Reply(RefuseDescribe(req, kerr.UnknownTopicOrPartition))
		return
	}
	if v.activeTerm == 0 {
		call.Reply(RefuseDescribe(req, kerr.NotLeaderForPartition))
		return
	}
	resp.Topics = []kmsg.DescribeQuorumResponseTopic{{Topic: Topic, Partitions: []kmsg.DescribeQuorumResponseTopicPartition{v.describe()}}}
	for _, voter := range v.config.Voters {
		name, portText, _ := net.SplitHostPort(voter.Addr)
		port, _ := strconv.ParseUint(portText, 10, 16)
		resp.Nodes = append(resp.Nodes, kmsg.DescribeQuorumResponseNode{
			NodeID: voter.ID, Listeners: []kmsg.DescribeQuorumResponseNodeListener{{Name: call.Listener, Host: name, Port: uint16(port)}},
		})
	}
	call.Reply(resp)
}

// RefuseDescribe gives every partition of a request the same error.
func RefuseDescribe(req *kmsg.DescribeQuorumRequest, why *kerr.Error) *kmsg.DescribeQuorumResponse {
	resp := &kmsg.DescribeQuorumResponse{}
	for _, topic := range req.Topics {
		answer := kmsg.DescribeQuorumResponseTopic{Topic: topic.Topic}
		for _, p := range topic.Partitions {
			answer.Partitions = append(answer.Partitions, kmsg.DescribeQuorumResponseTopicPartition{
				Partition: p.Partition, ErrorCode: why.Code, LeaderID: -1, LeaderEpoch: -1, HighWatermark: -1,
			})
		}
		resp.Topics = append(resp.Topics, answer)
	}
	return resp
}

func (v *Voter) describe() kmsg.DescribeQuorumResponseTopicPartition {
	described := kmsg.DescribeQuorumResponseTopicPartition{
		LeaderID: v.config.ID, LeaderEpoch: int32(v.activeTerm), HighWatermark: int64(v.applied) + 1,
	}
	for _, voter := range v.config.Voters {
		seen := progress{v.nextIndex - 1, v.host.Now(), v.host.Now()}
		if p := v.peer(raftID(voter.ID)); p != nil {
			seen = progress{v.matched(p.id), p.heardAt, p.caughtUpAt}
		}
		described.CurrentVoters = append(described.CurrentVoters, v.describeReplica(voter.ID, seen))
	}
	v.feed.forgetSilentObservers()
	for _, id := range slices.Sorted(maps.Keys(v.feed.observers)) {
		if id != v.config.ID && v.peer(raftID(id)) == nil {
			described.Observers = append(described.Observers, v.describeReplica(id, v.feed.observers[id]))
		}
	}
	return described
}

func (v *Voter) describeReplica(id int32, seen progress) kmsg.DescribeQuorumResponseTopicPartitionReplicaState {
	wallMs := func(at time.Duration) int64 {
		if at == 0 {
			return -1
		}
		return v.host.Wall().Add(at - v.host.Now()).UnixMilli()
	}
	state := kmsg.DescribeQuorumResponseTopicPartitionReplicaState{
		ReplicaID: id, LogEndOffset: -1, LastFetchTimestamp: wallMs(seen.heardAt), LastCaughtUpTimestamp: wallMs(seen.caughtUpAt),
	}
	if seen.index > 0 {
		state.LogEndOffset = int64(seen.index) + 1
	}
	return state
}
