package membership

import (
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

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

// Forward passes a client's admin request, in its own version, to the active controller. After an error the
// request may or may not have taken effect.
func (m *Member) Forward(req kmsg.Request, timeout time.Duration, done func(kmsg.Response, error)) {
	m.forwardLink.Do(req, timeout, isNotController, done)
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

func isNotController(resp kmsg.Response) bool {
	if created, ok := resp.(*kmsg.CreateTopicsResponse); ok {
		return slices.ContainsFunc(created.Topics, func(t kmsg.CreateTopicsResponseTopic) bool {
			return t.ErrorCode == kerr.NotController.Code
		})
	}
	return errorCode(resp) == kerr.NotController.Code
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
	}
	panic(fmt.Sprintf("membership: %s is not a request for the controller", kmsg.NameForKey(resp.Key())))
}
