package membership

import (
	"reflect"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/quorum"
	"github.com/brokerlab/brokerlab/net/wire"
)

// alterPartitionVersion is the first that carries broker epochs (KIP-903).
const alterPartitionVersion = 3

// AlterPartition proposes ISRs in this broker's name. It repeats the request until a controller judges its
// partitions, since an attempt that got no answer may have taken effect (KIP-497). The caller must leave req alone
// until done, and bounds how many it has outstanding.
func (m *Member) AlterPartition(req *kmsg.AlterPartitionRequest, done func(*kmsg.AlterPartitionResponse)) {
	req.Version, req.BrokerID, req.BrokerEpoch = alterPartitionVersion, m.config.ID, m.epoch
	ask(m.isrLink, req, m.requestTimeout(), func(resp *kmsg.AlterPartitionResponse, err error) {
		if err != nil {
			m.host.After(retryBackoff, func() { m.AlterPartition(req, done) })
			return
		}
		done(resp)
	})
}

// Forward passes a client's admin request, in its own version and its caller's name, to the active controller. It takes effect
// at most once, however often it is sent. After an error it may or may not have.
func (m *Member) Forward(req kmsg.Request, caller wire.Identity, timeout time.Duration, done func(kmsg.Response, error)) {
	m.forwarded++
	id := metadata.Forwarding{Broker: m.config.ID, BrokerEpoch: m.epoch, Sequence: m.forwarded}
	m.forwardLink.DoAs(id.ClientID(caller), req, timeout, isFromStandby, done)
}

// ask sends a request of the broker's own, and turns a top-level error code into a refusedError.
func ask[R kmsg.Response](link *quorum.Link, req kmsg.Request, timeout time.Duration, done func(R, error)) {
	codeOf := func(resp kmsg.Response) int16 { return errorCode(reflect.ValueOf(resp).Elem()) }
	notController := func(resp kmsg.Response) bool { return codeOf(resp) == kerr.NotController.Code }
	link.Do(req, timeout, notController, func(resp kmsg.Response, err error) {
		if err == nil && codeOf(resp) != 0 {
			err = refusedError{codeOf(resp)}
		}
		typed, _ := resp.(R)
		done(typed, err)
	})
}

// isFromStandby reads the answer to any forwarded API. A standby refuses every part of a request alike, so the first
// code decides. DescribeQuorum speaks of the metadata log as a partition, which a standby does not lead.
func isFromStandby(resp kmsg.Response) bool {
	code := wire.FirstError(resp)
	return code == kerr.NotController.Code || code == kerr.NotLeaderForPartition.Code
}

// errorCode is 0 for a struct of kmsg's that has no code of its own.
func errorCode(part reflect.Value) int16 {
	if code := part.FieldByName("ErrorCode"); code.IsValid() {
		return int16(code.Int())
	}
	return 0
}
