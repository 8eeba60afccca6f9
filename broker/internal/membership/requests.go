package membership

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/quorum"
)

// AlterPartition proposes ISRs in this broker's name. It repeats the request until a controller judges its
// partitions, since an attempt that got no answer may have taken effect (KIP-497). The caller must leave req alone
// until done, and bounds how many it has outstanding.
func (m *Member) AlterPartition(req *kmsg.AlterPartitionRequest, done func(*kmsg.AlterPartitionResponse)) {
	req.Version, req.BrokerID, req.BrokerEpoch = 3, m.config.ID, m.epoch
	ask(m.isrLink, req, m.requestTimeout(), func(resp *kmsg.AlterPartitionResponse, err error) {
		if err != nil {
			m.host.After(retryBackoff, func() { m.AlterPartition(req, done) })
			return
		}
		done(resp)
	})
}

// Forward passes a client's admin request, in its own version, to the active controller. It takes effect at most
// once, however often it is sent. After an error it may or may not have.
func (m *Member) Forward(req kmsg.Request, timeout time.Duration, done func(kmsg.Response, error)) {
	m.forwarded++
	id := metadata.Forwarding{Broker: m.config.ID, BrokerEpoch: m.epoch, Sequence: m.forwarded}
	m.forwardLink.DoAs(id.ClientID(), req, timeout, isNotController, done)
}

// ask sends a request of the broker's own, and turns a top-level error code into a refusedError.
func ask[R kmsg.Response](link *quorum.Link, req kmsg.Request, timeout time.Duration, done func(R, error)) {
	link.Do(req, timeout, isNotController, func(resp kmsg.Response, err error) {
		if err == nil && errorCode(resp) != 0 {
			err = refusedError{errorCode(resp)}
		}
		typed, _ := resp.(R)
		done(typed, err)
	})
}

// isNotController reads an answer that has no code of its own by its first part: a standby refuses every part alike.
func isNotController(resp kmsg.Response) bool {
	refused := kerr.NotController.Code
	switch resp := resp.(type) {
	case *kmsg.CreateTopicsResponse:
		return len(resp.Topics) > 0 && resp.Topics[0].ErrorCode == refused
	case *kmsg.DeleteTopicsResponse:
		return len(resp.Topics) > 0 && resp.Topics[0].ErrorCode == refused
	case *kmsg.CreatePartitionsResponse:
		return len(resp.Topics) > 0 && resp.Topics[0].ErrorCode == refused
	case *kmsg.AlterConfigsResponse:
		return len(resp.Resources) > 0 && resp.Resources[0].ErrorCode == refused
	case *kmsg.IncrementalAlterConfigsResponse:
		return len(resp.Resources) > 0 && resp.Resources[0].ErrorCode == refused
	case *kmsg.ElectLeadersResponse:
		// Version 0 carries codes only for partitions.
		return resp.ErrorCode == refused ||
			len(resp.Topics) > 0 && len(resp.Topics[0].Partitions) > 0 && resp.Topics[0].Partitions[0].ErrorCode == refused
	case *kmsg.DescribeQuorumResponse:
		return len(resp.Topics) > 0 && len(resp.Topics[0].Partitions) > 0 &&
			resp.Topics[0].Partitions[0].ErrorCode == kerr.NotLeaderForPartition.Code
	}
	return errorCode(resp) == refused
}

func errorCode(resp kmsg.Response) int16 {
	switch resp := resp.(type) {
	case *kmsg.BrokerRegistrationResponse:
		return resp.ErrorCode
	case *kmsg.BrokerHeartbeatResponse:
		return resp.ErrorCode
	case *kmsg.AlterPartitionResponse:
		return resp.ErrorCode
	case *kmsg.AllocateProducerIDsResponse:
		return resp.ErrorCode
	case *kmsg.AlterPartitionAssignmentsResponse:
		return resp.ErrorCode
	case *kmsg.ListPartitionReassignmentsResponse:
		return resp.ErrorCode
	}
	panic(fmt.Sprintf("membership: %s is not a request for the controller", kmsg.NameForKey(resp.Key())))
}
