package broker_test

import (
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/broker/internal/rig"
	"github.com/brokerlab/brokerlab/internal/host"
)

// swampedHost can have so many jobs waiting that no further one gets its turn.
type swampedHost struct {
	host.Host
	swamped bool
}

func (h *swampedHost) Background(job, done func()) {
	if !h.swamped {
		h.Host.Background(job, done)
	}
}

func TestDecisionsDoNotWaitBehindOtherDiskJobs(t *testing.T) {
	l, controller := rig.Start(t, 1), &swampedHost{}
	l.Stop(rig.ControllerID)
	l.Wrap = func(h host.Host) host.Host { controller.Host = h; return controller }
	l.Start(rig.ControllerID)
	l.World.RunFor(5 * time.Second)
	controller.swamped = true
	l.CreateTopic([][]int32{{1}})
}
