package api_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
)

func TestIdempotentProducersNeverShareAnID(t *testing.T) {
	l, given := rig.Start(t, 2), map[int64]bool{}
	initialize := func(via int32, id int64, epoch int16, want *kerr.Error) {
		t.Helper()
		resp := rig.Ask[*kmsg.InitProducerIDResponse](l, via, &kmsg.InitProducerIDRequest{Version: 5, ProducerID: id, ProducerEpoch: epoch})
		if rig.RequireCode(t, resp.ErrorCode, want); want == nil {
			rig.RequireEqual(t, given[resp.ProducerID], false)
			given[resp.ProducerID] = true
		}
	}
	initialize(1, -1, -1, nil)
	initialize(2, -1, -1, nil)
	initialize(1, 0, 0, nil) // Naming its old id gets a producer a new one.
	initialize(1, 0, -1, kerr.InvalidRequest)

	l.Stop(1)
	l.Start(1)
	l.Kill(rig.ControllerID)
	initialize(1, -1, -1, kerr.CoordinatorLoadInProgress)
	l.Start(rig.ControllerID)
	l.World.RunFor(5 * time.Second)
	initialize(1, -1, -1, nil)
}
