package wire_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
)

func TestATimeoutFailsAllThatIsInFlightAndTheClientDialsAgain(t *testing.T) {
	var held []*wire.Call
	p := serve(t, wire.Service{Routes: []wire.Route{holding(&held), wire.Handle(0, 9, answerMetadata)}})
	client := p.dial()
	first, behind := p.send(client, &kmsg.HeartbeatRequest{}), p.send(client, &kmsg.MetadataRequest{})
	require(t, client.InFlight(), 2)
	p.world.RunFor(timeout - 1500*time.Millisecond) // past the first deadline only
	for _, o := range []*outcome{first, behind} {
		require(t, errors.Is(o.err, wire.ErrTimeout) && !errors.Is(o.err, wire.ErrNotSent), true)
	}
	ask[*kmsg.MetadataResponse](p, client, &kmsg.MetadataRequest{})
}

func TestARequestThatNeverLeftSaysSo(t *testing.T) {
	p := serve(t, wire.Service{})
	p.onServer(p.listener.Close)
	err := p.send(p.dial(), &kmsg.ApiVersionsRequest{}).err
	require(t, errors.Is(err, wire.ErrNotSent) && errors.Is(err, host.ErrRefused), true)
}

func TestAnAnswerToAnotherRequestIsRefused(t *testing.T) {
	p := serve(t, wire.Service{Routes: []wire.Route{
		wire.Handle(0, 4, func(call *wire.Call, _ *kmsg.HeartbeatRequest) { call.NoReply() }), wire.Handle(0, 9, answerMetadata),
	}})
	client := p.dial()
	skipped := p.send(client, &kmsg.HeartbeatRequest{})
	p.send(client, &kmsg.MetadataRequest{})
	require(t, strings.Contains(fmt.Sprint(skipped.err), "does not answer the oldest request"), true)
	require(t, client.IsOpen(), false)
}
