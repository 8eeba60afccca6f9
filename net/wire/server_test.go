package wire_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
	"github.com/brokerlab/brokerlab/net/wire"
)

type privateRequest struct{ kmsg.MetadataRequest }

func (*privateRequest) Key() int16 { return wire.FirstPrivateKey }

func TestAListenerServesAndListsTheRoutesOfItsType(t *testing.T) {
	table := []wire.Route{
		wire.Handle(1, 9, answerMetadata).On(wire.Broker),
		wire.Handle(3, 12, func(*wire.Call, *kmsg.ProduceRequest) {}).On(wire.Broker),
		wire.Handle(0, 1, func(*wire.Call, *kmsg.BrokerHeartbeatRequest) {}).On(wire.Controller),
		wire.Handle(0, 0, func(*wire.Call, *privateRequest) {}).On(wire.Controller),
		wire.HandleForwarded(2, 7, func(*wire.Call, *kmsg.CreateTopicsRequest) {}, func(*wire.Call, *kmsg.CreateTopicsRequest) {}),
		wire.Handle(0, 0, func(*wire.Call, *kmsg.DeleteTopicsRequest) {}),
	}
	for listener, want := range map[wire.ListenerType]string{
		wire.Broker:     "[Produce 0-12 Metadata 1-9 SASLHandshake 0-1 ApiVersions 0-5 CreateTopics 2-7 SASLAuthenticate 0-2]",
		wire.Controller: "[SASLHandshake 0-1 ApiVersions 0-5 CreateTopics 2-7 SASLAuthenticate 0-2 BrokerHeartbeat 0-1]",
	} {
		p := serve(t, wire.Service{Type: listener, Routes: table})
		var listed []string
		for _, key := range ask[*kmsg.ApiVersionsResponse](p, p.dial(), &kmsg.ApiVersionsRequest{}).ApiKeys {
			listed = append(listed, fmt.Sprintf("%s %d-%d", kmsg.NameForKey(key.ApiKey), key.MinVersion, key.MaxVersion))
		}
		require(t, fmt.Sprint(listed), want)
		require(t, p.send(p.dial(), &kmsg.MetadataRequest{Version: 1}).err == nil, listener == wire.Broker)
	}
}

type futureAPIVersions struct{ kmsg.ApiVersionsRequest }

func (*futureAPIVersions) ResponseKind() kmsg.Response { return &versionZeroAnswer{} }

type versionZeroAnswer struct{ kmsg.ApiVersionsResponse }

func (*versionZeroAnswer) SetVersion(int16) {}

func TestAPIVersionsFromTheFutureAreToldWhatToTry(t *testing.T) {
	p := serve(t, wire.Service{})
	client := p.dial()
	refusal := ask[*versionZeroAnswer](p, client, &futureAPIVersions{kmsg.ApiVersionsRequest{Version: 99}})
	require(t, refusal.ErrorCode, kerr.UnsupportedVersion.Code)
	require(t, ask[*kmsg.ApiVersionsResponse](p, client, &kmsg.ApiVersionsRequest{Version: refusal.ApiKeys[0].MaxVersion, NodeID: -1}).ErrorCode, 0)
}

type cutRequest struct{ kmsg.MetadataRequest }

func (*cutRequest) AppendTo(dst []byte) []byte { return append(dst, 0) }

func TestARequestThatCannotBeServedClosesItsConnectionAndSaysWhy(t *testing.T) {
	for why, req := range map[string]kmsg.Request{
		"API key 12 (Heartbeat) is not served": &kmsg.HeartbeatRequest{},
		"Metadata version 0 is not served":     &kmsg.MetadataRequest{},
		"Metadata version 10 is not served":    &kmsg.MetadataRequest{Version: 10},
		"Metadata version 1 cannot be read":    &cutRequest{kmsg.MetadataRequest{Version: 1}},
		"Metadata version 2 cannot be read": &kmsg.MetadataRequest{
			Version: 2, Topics: slices.Repeat([]kmsg.MetadataRequestTopic{{Topic: new("")}}, wire.MaxRequestEntries+1),
		},
	} {
		p := serve(t, wire.Service{
			Routes: []wire.Route{wire.Handle(1, 9, answerMetadata)},
			Chain:  []func(*wire.Call){func(*wire.Call) { t.Errorf("%s, yet it reached the chain", why) }},
		})
		if err := p.send(p.dial(), req).err; !errors.Is(err, host.ErrReset) || !strings.Contains(fmt.Sprint(p.warnings), why) {
			t.Errorf("got %v and %q, want a closed connection and %q", err, p.warnings, why)
		}
	}
}

func TestAWaitingCallHoldsBackItsOwnConnectionOnly(t *testing.T) {
	var held []*wire.Call
	p := serve(t, wire.Service{Routes: []wire.Route{holding(&held), wire.Handle(0, 9, answerMetadata)}})
	client := p.dial()
	first, behind := p.send(client, &kmsg.HeartbeatRequest{}), p.send(client, &kmsg.MetadataRequest{})
	ask[*kmsg.MetadataResponse](p, p.dial(), &kmsg.MetadataRequest{})
	require(t, first.came || behind.came, false)

	p.onServer(func() { held[0].Reply(&kmsg.HeartbeatResponse{}) })
	require(t, first.resp != nil && behind.resp != nil, true)
}

func TestAHeldServerAnswersOnceItIsOpen(t *testing.T) {
	p := serve(t, wire.Service{StartHeld: true})
	early := p.send(p.dial(), &kmsg.ApiVersionsRequest{})
	require(t, early.came, false)
	p.onServer(p.listener.Open)
	require(t, early.resp != nil, true)
}

func TestAStepOfTheChainMayPassOrAnswerACall(t *testing.T) {
	var path []string
	p := serve(t, wire.Service{
		Routes: []wire.Route{wire.Handle(0, 4, func(call *wire.Call, _ *kmsg.HeartbeatRequest) {
			path = append(path, "handler")
			call.Reply(&kmsg.HeartbeatResponse{})
		})},
		Chain: []func(*wire.Call){
			func(call *wire.Call) { path = append(path, kmsg.NameForKey(call.Route.Key)); call.Next() },
			func(call *wire.Call) {
				group := call.Request.(*kmsg.HeartbeatRequest).Group
				if path = append(path, group); group == "closed" {
					call.Reply(&kmsg.HeartbeatResponse{ErrorCode: kerr.GroupAuthorizationFailed.Code})
				} else {
					call.Next()
				}
			},
		},
	})
	client := p.dial()
	require(t, ask[*kmsg.HeartbeatResponse](p, client, &kmsg.HeartbeatRequest{Group: "closed"}).ErrorCode, kerr.GroupAuthorizationFailed.Code)
	require(t, ask[*kmsg.HeartbeatResponse](p, client, &kmsg.HeartbeatRequest{Group: "open"}).ErrorCode, 0)
	require(t, fmt.Sprint(path), "[Heartbeat closed Heartbeat open handler]")
}

func TestAFrameIsKeptWhileAStepDelaysItsCall(t *testing.T) {
	var delayed *wire.Call
	var got string
	p := serve(t, wire.Service{
		Routes: []wire.Route{wire.Handle(3, 3, func(call *wire.Call, req *kmsg.ProduceRequest) {
			got = call.ClientID() + " " + string(req.Topics[0].Partitions[0].Records)
			call.Reply(&kmsg.ProduceResponse{})
		}).RecyclingFrames()},
		Chain: []func(*wire.Call){func(call *wire.Call) { delayed = call }},
	})
	sent := p.send(p.dial(), &kmsg.ProduceRequest{Version: 3, Topics: []kmsg.ProduceRequestTopic{
		{Partitions: []kmsg.ProduceRequestTopicPartition{{Records: []byte("records")}}},
	}})
	require(t, p.recycled, 0)
	p.onServer(delayed.Next)
	require(t, got, "test records")
	require(t, p.recycled, 1)
	require(t, sent.resp != nil, true)
}

func TestASessionLastsAsLongAsItsConnection(t *testing.T) {
	var seen wire.Session
	p := serve(t, wire.Service{Listener: "INSIDE", Routes: []wire.Route{wire.Handle(0, 4, func(call *wire.Call, req *kmsg.HeartbeatRequest) {
		seen, call.Principal = *call.Session, "User:"+req.Group
		call.Reply(&kmsg.HeartbeatResponse{})
	})}})
	sessionOf := func(client *wire.Client) string {
		ask[*kmsg.HeartbeatResponse](p, client, &kmsg.HeartbeatRequest{Group: "ann"})
		machine, _, _ := strings.Cut(seen.RemoteAddr, ":")
		return fmt.Sprint([]string{seen.Listener, machine, seen.Principal, seen.SoftwareName, seen.SoftwareVersion})
	}
	client := p.dial()
	ask[*kmsg.ApiVersionsResponse](p, client, &kmsg.ApiVersionsRequest{Version: 3, ClientSoftwareName: "kgo", ClientSoftwareVersion: "1.2"})
	require(t, sessionOf(client), "[INSIDE client User:ANONYMOUS kgo 1.2]")
	require(t, sessionOf(client), "[INSIDE client User:ann kgo 1.2]")
	require(t, sessionOf(p.dial()), "[INSIDE client User:ANONYMOUS  ]")

	ask[*kmsg.ApiVersionsResponse](p, client, &kmsg.ApiVersionsRequest{Version: 3, ClientSoftwareName: strings.Repeat("x", 1<<16)})
	sessionOf(client)
	require(t, len(seen.SoftwareName), 255)
}

func TestGatherEndsOnceAfterItsLastPart(t *testing.T) {
	ends := 0
	wire.Gather(0, nil, func() { ends++ })
	require(t, ends, 1)

	var late func()
	wire.Gather(3, func(part int, done func()) {
		if part == 1 {
			late = done
		} else {
			done()
		}
	}, func() { ends++ })
	require(t, ends, 1)
	late()
	require(t, ends, 2)
}
