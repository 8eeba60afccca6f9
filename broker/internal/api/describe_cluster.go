package api

// DescribeCluster, versions 0 to 2. The console can ask for a tagged field that Kafka lacks.

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/labtag"
	"github.com/brokerlab/brokerlab/net/wire"
)

// The kinds of endpoint that a client may ask about (KIP-919).
const (
	brokerEndpoints     = 1
	controllerEndpoints = 2
)

func (h *Handlers) describeCluster(call *wire.Call, req *kmsg.DescribeClusterRequest) {
	resp := kmsg.NewPtrDescribeClusterResponse()
	switch req.EndpointType {
	case brokerEndpoints:
		h.describeBrokers(resp, call.Listener, req.IncludeFencedBrokers)
		if req.IncludeClusterAuthorizedOperations {
			resp.ClusterAuthorizedOperations = clusterOperations(h.rightsOf(call))
		}
		if labtag.Asked(&req.UnknownTags) {
			labtag.Put(&resp.UnknownTags, labtag.Standing{
				Broker: h.ID, BrokerEpoch: h.Member.Epoch(), MetadataOffset: int64(h.Image.Offset()),
			})
		}
	case controllerEndpoints:
		resp.ErrorCode = kerr.MismatchedEndpointType.Code
		resp.ErrorMessage = new("The request was sent to an endpoint of type BROKER, but we wanted an endpoint of type CONTROLLER")
	default:
		resp.ErrorCode = kerr.UnsupportedEndpointType.Code
		resp.ErrorMessage = new(fmt.Sprintf("Unsupported endpoint type %d", req.EndpointType))
	}
	call.Reply(resp)
}

func (h *Handlers) describeBrokers(resp *kmsg.DescribeClusterResponse, listener string, withFenced bool) {
	image := h.Image
	resp.ClusterID = image.ClusterID()
	var live []int32
	for _, broker := range image.Brokers() {
		endpoint, ok := broker.Endpoint(listener)
		if !ok || broker.Fenced && !withFenced {
			continue
		}
		resp.Brokers = append(resp.Brokers, kmsg.DescribeClusterResponseBroker{
			NodeID: broker.ID, Host: endpoint.Host, Port: endpoint.Port, Rack: rackOf(broker), IsFenced: broker.Fenced,
		})
		if !broker.Fenced {
			live = append(live, broker.ID)
		}
	}
	if len(live) > 0 {
		resp.ControllerID = live[h.Host.Rand().IntN(len(live))]
	}
}
