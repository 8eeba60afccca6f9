package wire_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brokerlab/brokerlab/internal/host"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/settings"
	"github.com/brokerlab/brokerlab/net/security"
	"github.com/brokerlab/brokerlab/net/wire"
)

// serveLogins knows ann and bob. Its one API answers with the caller's name, and counts its calls.
func serveLogins(t *testing.T, reauthMillis string) (p *pair, served *int) {
	listener, err := security.ParseListener("L", security.SASLPlaintext, settings.Broker.Values(map[string]string{
		"sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256", "connections.max.reauth.ms": reauthMillis, "sasl.server.max.receive.size": "1000",
		"listener.name.l.plain.sasl.jaas.config": "a.PlainLoginModule required user_ann=first user_bob=second;",
	}))
	require(t, err, nil)
	served = new(int)
	return serve(t, wire.Service{Type: wire.Broker, Security: listener, Credentials: security.CredentialsOf(nil), Routes: []wire.Route{
		wire.Handle(0, 9, func(call *wire.Call, _ *kmsg.MetadataRequest) {
			*served++
			call.Reply(&kmsg.MetadataResponse{ClusterID: &call.Caller.Principal})
		}).On(wire.Broker),
	}}), served
}

func (p *pair) logIn(client *wire.Client, user, password string) int16 {
	ask[*kmsg.SASLHandshakeResponse](p, client, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: security.Plain})
	return ask[*kmsg.SASLAuthenticateResponse](p, client, &kmsg.SASLAuthenticateRequest{Version: 1, SASLAuthBytes: []byte("\x00" + user + "\x00" + password)}).ErrorCode
}

// caller is empty if the server hangs up.
func (p *pair) caller(client *wire.Client) string {
	if o := p.send(client, &kmsg.MetadataRequest{Version: 2}); o.err == nil {
		return *o.resp.(*kmsg.MetadataResponse).ClusterID
	}
	return ""
}

func TestALoginLastsUntilItMustBeRenewedByTheSameUser(t *testing.T) {
	p, _ := serveLogins(t, "10000")
	renewed, expired, changed, guessed := p.dial(), p.dial(), p.dial(), p.dial()
	require(t, p.logIn(guessed, "ann", "second"), kerr.SaslAuthenticationFailed.Code)
	require(t, p.caller(guessed), "")
	for _, client := range []*wire.Client{renewed, expired, changed} {
		require(t, p.logIn(client, "ann", "first"), 0)
		require(t, p.caller(client), "User:ann")
	}
	p.world.RunFor(time.Minute)
	require(t, p.caller(expired), "")
	require(t, p.logIn(renewed, "ann", "first"), 0)
	require(t, p.caller(renewed), "User:ann")
	require(t, p.logIn(changed, "bob", "second"), kerr.SaslAuthenticationFailed.Code)
	require(t, p.caller(changed), "")
}

func TestOurClientRenewsItsLogin(t *testing.T) {
	p, _ := serveLogins(t, "3000")
	ann, err := security.ParseClient(map[string]string{
		"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": security.Plain, "sasl.jaas.config": security.JAAS(security.Plain, "ann", "first"),
	})
	require(t, err, nil)
	client := wire.NewClient(wire.Secured(p.client, ann, nil), addr, "test")
	for range 20 {
		require(t, p.caller(client), "User:ann")
	}
}

func TestWorkBeforeALoginIsBounded(t *testing.T) {
	p, _ := serveLogins(t, "0")
	shake := &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: security.Plain}
	slow, large, chatty := p.dial(), p.dial(), p.dial()
	p.send(slow, shake)
	p.send(large, shake)
	require(t, p.send(large, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: make([]byte, 1000)}).err != nil, true)
	answered := 0
	for p.send(chatty, &kmsg.ApiVersionsRequest{}).err == nil && answered < 20 {
		answered++
	}
	require(t, answered, 10)
	p.world.RunFor(security.HandshakeTimeout)
	require(t, p.send(slow, &kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte("\x00ann\x00first")}).err != nil, true)
}

type deaf struct{}

func (deaf) Opened()               {}
func (deaf) Prepare([]byte) func() { return func() {} }
func (deaf) Closed(error)          {}

// FuzzHandshake sends three frames at once, and then a request. No API serves a connection that has not given a password.
func FuzzHandshake(f *testing.F) {
	frame := func(req kmsg.Request) []byte { return new(kmsg.RequestFormatter).AppendRequest(nil, req, 1)[4:] }
	versions, request := frame(&kmsg.ApiVersionsRequest{Version: 3}), frame(&kmsg.MetadataRequest{})
	f.Add(versions, frame(&kmsg.SASLHandshakeRequest{Mechanism: security.Plain}), []byte("\x00ann\x00guess"))
	f.Add(frame(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: security.ScramSHA256}), frame(&kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte("n,,n=ann,r=a")}), request)
	f.Add(frame(&kmsg.SASLAuthenticateRequest{Version: 2}), versions, request)
	f.Fuzz(func(t *testing.T, a, b, c []byte) {
		p, served := serveLogins(t, "0")
		p.world.Machine("client").Post(func() {
			conn := p.client.Dial(addr, deaf{})
			for _, frame := range [][]byte{a, b, c, request} {
				conn.Send(host.Part{Bytes: frame})
			}
		})
		p.world.RunFor(time.Second)
		if all := string(slices.Concat(a, b, c)); *served > 0 && !strings.Contains(all, "first") && !strings.Contains(all, "second") {
			t.Error("a request was served")
		}
	})
}
