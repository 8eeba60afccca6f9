package api

// Quotas (KIP-13, KIP-124). A Produce is served and then paid for by a wait. A Fetch that would pass its quota gets no records.

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/authorizer"
	"github.com/brokerlab/brokerlab/broker/internal/replica"
	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/wire"
)

// leastRequestTime stands for the reading and writing, which happen outside the turn that is timed. In the simulator, where
// a turn takes no time, it is all that a request costs.
const leastRequestTime = 100 * time.Microsecond

// throttle is the step of a broker's chain that charges a call's bytes and time to its client.
func (h *Handlers) throttle(call *wire.Call) {
	if !h.Image.HasQuotas() || h.isFromBroker(call) {
		call.Next()
		return
	}
	if _, ok := call.Request.(*kmsg.ProduceRequest); ok {
		call.Throttle(h.Quotas.MeterOf(call, settings.ProducerByteRate).Charge(float64(call.RequestBytes())))
	}
	meter, began := h.Quotas.MeterOf(call, settings.RequestPercentage), h.Host.Now()
	percent := func(d time.Duration) float64 { return 100 * d.Seconds() }
	call.Throttle(min(meter.Charge(percent(leastRequestTime)), meter.Window()))
	call.Next()
	meter.Charge(percent(h.Host.Now() - began))
}

// isFromBroker picks the requests that replication and transactions wait for, which no client's quota may hold up.
func (h *Handlers) isFromBroker(call *wire.Call) bool {
	var claimed bool
	switch req := call.Request.(type) {
	case *kmsg.FetchRequest:
		claimed = isFromFollower(req)
	case *kmsg.AddPartitionsToTxnRequest:
		claimed = req.Version >= addPartitionsByBrokerVersion
	case *kmsg.WriteTxnMarkersRequest:
		claimed = true
	}
	return claimed && h.rightsOf(call).MayOnCluster(authorizer.ClusterAction)
}

func isFromFollower(req *kmsg.FetchRequest) bool {
	id, _ := replica.FollowerOf(req)
	return id >= 0
}

// limitFetch holds a consumer's Fetch to its quota. The result is a replica.Fetcher's Admits.
func (h *Handlers) limitFetch(call *wire.Call, req *kmsg.FetchRequest) func(bytes int) bool {
	if !h.Image.HasQuotas() {
		return nil
	}
	req.MaxBytes = min(req.MaxBytes, int32(h.Quotas.MeterOf(call, settings.ConsumerByteRate).Burst()))
	return func(bytes int) bool {
		meter := h.Quotas.MeterOf(call, settings.ConsumerByteRate)
		if call.Throttle(meter.Charge(float64(bytes))) == 0 {
			return true
		}
		meter.Charge(-float64(bytes))
		return false
	}
}
