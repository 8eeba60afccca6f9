package membership

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/quorum"
)

// maxProducerIDWaiters bounds the callers that wait for the next block.
const maxProducerIDWaiters = 1000

// producerIDs is the unused part of the broker's block. A request for another is in flight while anyone waits.
type producerIDs struct {
	link      *quorum.Link
	next, end int64
	waiting   []func(int64, error)
}

// NextProducerID gives done an id that no producer has had: at once, unless a new block must be fetched. An error
// wraps COORDINATOR_LOAD_IN_PROGRESS, which clients retry.
func (m *Member) NextProducerID(done func(int64, error)) {
	ids := &m.producerIDs
	switch {
	case ids.next < ids.end:
		ids.next++
		done(ids.next-1, nil)
	case len(ids.waiting) == maxProducerIDWaiters:
		done(-1, fmt.Errorf("%w: %d producers already wait for an id", kerr.CoordinatorLoadInProgress, maxProducerIDWaiters))
	default:
		if ids.waiting = append(ids.waiting, done); len(ids.waiting) == 1 {
			req := &kmsg.AllocateProducerIDsRequest{BrokerID: m.config.ID, BrokerEpoch: m.epoch}
			ask(ids.link, req, m.requestTimeout(), m.receiveProducerIDs)
		}
	}
}

func (m *Member) receiveProducerIDs(resp *kmsg.AllocateProducerIDsResponse, err error) {
	ids := &m.producerIDs
	waiting := ids.waiting
	ids.waiting = nil
	if err != nil {
		for _, done := range waiting {
			done(-1, fmt.Errorf("%w: no block of producer ids: %v", kerr.CoordinatorLoadInProgress, err))
		}
		return
	}
	ids.next, ids.end = resp.ProducerIDStart, resp.ProducerIDStart+int64(resp.ProducerIDLen)
	for _, done := range waiting {
		m.NextProducerID(done)
	}
}
