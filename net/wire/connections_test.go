package wire_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/net/wire"
)

func serveLimited(t *testing.T, limits wire.ConnectionLimits) *pair {
	connections := &wire.Connections{}
	connections.Limit(limits)
	return serve(t, wire.Service{
		Type: wire.Broker, Listener: "L", Connections: connections, MaxIdle: time.Minute, Routes: []wire.Route{wire.Handle(0, 9, answerMetadata).On(wire.Broker)},
	})
}

func TestAConnectionPastALimitIsServedOnceAnIdleOneHasBeenClosed(t *testing.T) {
	for name, limits := range map[string]wire.ConnectionLimits{
		"in all":        {Total: 2, PerHost: 9},
		"on a listener": {Total: 9, PerHost: 9, PerListener: map[string]int{"L": 2}},
		"from a host":   {Total: 9, PerHost: 2},
		"from this one": {Total: 9, Overrides: map[string]int{"client": 2}},
	} {
		t.Run(name, func(t *testing.T) {
			p := serveLimited(t, limits)
			isServed := func(client *wire.Client) bool { return p.send(client, &kmsg.MetadataRequest{}).resp != nil }
			busy := p.dial()
			require(t, isServed(p.dial()) && isServed(busy), true)
			require(t, isServed(p.dial()), false)
			for range 70 {
				require(t, isServed(busy), true)
			}
			require(t, isServed(p.dial()), true)
			require(t, isServed(p.dial()), false)
		})
	}
}
