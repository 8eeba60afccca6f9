package api

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/controller"
	"github.com/brokerlab/brokerlab/net/wire"
)

// ElectLeaders, versions 0 to 2. The controller answers.

const electLeadersMaxVersion = 2

// electLeaders forwards in the latest version. In version 0, a standby could not refuse an election for all
// partitions: only partitions have codes there.
func (h *Handlers) electLeaders(call *wire.Call, req *kmsg.ElectLeadersRequest) {
	req.Version = electLeadersMaxVersion
	forwarder(h, controller.ElectLeaders.Refuse)(call, req)
}
