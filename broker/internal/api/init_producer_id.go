package api

// InitProducerId, versions 0 to 5. One with a transactional id goes to the transaction coordinator.

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/wire"
)

func (h *Handlers) initProducerID(call *wire.Call, req *kmsg.InitProducerIDRequest) {
	refuse := func(err *kerr.Error) { call.Reply(refusal(req, err)) }
	switch {
	case (req.ProducerID == -1) != (req.ProducerEpoch == -1):
		refuse(kerr.InvalidRequest)
	case req.TransactionalID != nil:
		h.Transactions.InitProducerID(call, req)
	default:
		// Without a transactional id, even a producer that names its old id gets a new one.
		h.Member.NextProducerID(func(id int64, err error) {
			if err != nil {
				refuse(kerr.CoordinatorLoadInProgress)
				return
			}
			call.Reply(&kmsg.InitProducerIDResponse{ProducerID: id})
		})
	}
}
