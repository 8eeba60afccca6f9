// Package wire speaks Kafka's request and response framing over a host's connections.
package wire

import (
	"github.com/twmb/franz-go/pkg/kmsg"
)

// FirstPrivateKey is the lowest API key for requests between brokerlab's own nodes. ApiVersions leaves those out.
const FirstPrivateKey = 1000

// Route is one API of a service.
type Route struct {
	Key        int16
	MinVersion int16
	MaxVersion int16
	// Borrows promises that the handler uses neither the request's byte slices nor the call's ClientID after its
	// first turn, so that the frame's memory can be used again.
	Borrows bool

	newRequest func() kmsg.Request
	prepare    func(kmsg.Request) func(*Call)
}

// requestPointer is a pointer to a request struct, which lets a route make new requests of its handler's type.
type requestPointer[T any] interface {
	*T
	kmsg.Request
}

// Handle routes a range of versions of a request to fn, which must end the call, in that turn or a later one.
func Handle[T any, R requestPointer[T]](minVersion, maxVersion int16, fn func(*Call, R)) Route {
	return HandlePrepared(minVersion, maxVersion, func(req R) func(*Call) {
		return func(call *Call) { fn(call, req) }
	})
}

// HandlePrepared is Handle for an API with heavy stateless work. The prepare step may run outside the node's
// turns, so it must not touch the node. The function it returns is the turn.
func HandlePrepared[T any, R requestPointer[T]](minVersion, maxVersion int16, prepare func(R) func(*Call)) Route {
	return Route{
		Key:        R(new(T)).Key(),
		MinVersion: minVersion,
		MaxVersion: maxVersion,
		newRequest: func() kmsg.Request { return R(new(T)) },
		prepare:    func(req kmsg.Request) func(*Call) { return prepare(req.(R)) },
	}
}
