package watch

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/workloads/internal/client"
)

const (
	metadataTopic = "__cluster_metadata"
	// refreshEvery is the number of polls after which the list of brokers is read again, as one may have come back.
	refreshEvery = 5
)

// Quorum asks the brokers in turn who leads the metadata quorum, since one that is cut off may not know.
type Quorum struct {
	client *client.Client
	emit   func(event.Event)
	asking map[*client.Node]bool
	turn   int
	due    bool
	term   int32
}

// StartQuorum emits ControllerElected.
func StartQuorum(h host.Host, config client.Config, emit func(event.Event)) {
	q := &Quorum{emit: emit, asking: map[*client.Node]bool{}}
	q.client = client.New(h, config, q.step)
	host.Every(h, period, func() {
		if q.turn++; q.turn%refreshEvery == 0 {
			q.client.RequestMetadata()
		}
		q.due = true
		q.client.Step()
	})
}

func (q *Quorum) step() {
	brokers := q.client.Brokers()
	if !q.due || len(brokers) == 0 {
		return
	}
	n := brokers[q.turn%len(brokers)]
	if q.asking[n] || !n.Ready() {
		return
	}
	q.due, q.asking[n] = false, true
	req := &kmsg.DescribeQuorumRequest{Topics: []kmsg.DescribeQuorumRequestTopic{
		{Topic: metadataTopic, Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{}}},
	}}
	client.Ask(n, req, func(resp *kmsg.DescribeQuorumResponse, err error) {
		q.asking[n] = false
		if err != nil || resp.ErrorCode != 0 || len(resp.Topics) != 1 || len(resp.Topics[0].Partitions) != 1 {
			return
		}
		if p := resp.Topics[0].Partitions[0]; p.ErrorCode == 0 && p.LeaderID >= 0 && p.LeaderEpoch > q.term {
			q.term = p.LeaderEpoch
			q.emit(event.ControllerElected{Controller: p.LeaderID, Term: uint64(p.LeaderEpoch)})
		}
	})
}
