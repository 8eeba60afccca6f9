package metadata

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brokerlab/brokerlab/net/wire"

	"github.com/brokerlab/brokerlab/net/batch"
)

// Forwarding tells one request that a broker forwards from all others, however often it is sent. A broker forwards
// one at a time, in the order of their sequences.
type Forwarding struct {
	Broker      int32 `json:"broker"`
	BrokerEpoch int64 `json:"broker_epoch"`
	Sequence    int64 `json:"sequence"`
}

// A forwarding travels as the request's client id, which every version of every API has. So does its caller.
const forwardingClientID = "broker-%d-forwarding-%d-%d for %q at %q"

// ClientID is what the request must be sent under. The caller is empty for a request of the broker's own.
func (f Forwarding) ClientID(caller wire.Identity) string {
	return fmt.Sprintf(forwardingClientID, f.Broker, f.BrokerEpoch, f.Sequence, caller.Principal, caller.Host)
}

// ParseForwarding undoes ClientID.
func ParseForwarding(clientID string) (f Forwarding, caller wire.Identity, ok bool) {
	if !strings.Contains(clientID, "-forwarding-") { // Every request to a controller comes here, and Sscanf is slow.
		return f, caller, false
	}
	_, err := fmt.Sscanf(clientID, forwardingClientID, &f.Broker, &f.BrokerEpoch, &f.Sequence, &caller.Principal, &caller.Host)
	return f, caller, err == nil
}

// Compare orders the forwardings of one broker.
func (f Forwarding) Compare(other Forwarding) int {
	return cmp.Or(cmp.Compare(f.BrokerEpoch, other.BrokerEpoch), cmp.Compare(f.Sequence, other.Sequence))
}

// Receipt is the answer to the last request of a broker that changed anything.
type Receipt struct {
	Forwarding
	// Answer has one record, whose value is the response. Responses repeat themselves, so it is compressed.
	Answer batch.Batch `json:"answer"`
}

// Receipt is false if the broker has none.
func (im *Image) Receipt(broker int32) (Receipt, bool) {
	if i := slices.IndexFunc(im.receipts, func(r Receipt) bool { return r.Broker == broker }); i >= 0 {
		return im.receipts[i], true
	}
	return Receipt{}, false
}

func (im *Image) putReceipt(r Receipt) {
	others := slices.DeleteFunc(slices.Clone(im.receipts), func(old Receipt) bool { return old.Broker == r.Broker })
	im.receipts = append(others, r)
}
