package membership

import (
	"github.com/brokerlab/brokerlab/broker/internal/metadata"
	"github.com/brokerlab/brokerlab/broker/internal/quorum"
	"github.com/brokerlab/brokerlab/internal/host"
)

// Observe follows the metadata log without joining the cluster. It calls changed after each entry, until that
// wants no more.
func Observe(h host.Host, controllers []string, clientID string, changed func(*metadata.Image) (more bool)) {
	quorum.Follow(h, quorum.LinkConfig{Addrs: controllers, ClientID: clientID}, &observer{h, new(metadata.Image), changed})
}

type observer struct {
	host host.Host
	// image is nil once no more is wanted.
	image   *metadata.Image
	changed func(*metadata.Image) bool
}

func (o *observer) Apply(offset uint64, entry []byte) {
	if o.image != nil {
		_, _, err := o.image.Replay(offset, entry)
		o.report(err)
	}
}

func (o *observer) Restore(offset uint64, snapshot []byte) {
	if o.image != nil {
		o.report(o.image.Restore(offset, snapshot))
	}
}

func (o *observer) report(err error) {
	if err != nil {
		o.host.Exit(err)
	} else if !o.changed(o.image) {
		o.image = nil
	}
}
