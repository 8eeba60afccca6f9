package wire

import "github.com/twmb/franz-go/pkg/kmsg"

// FirstPrivateKey is the lowest API key for requests between brokerlab's own nodes. ApiVersions leaves those out.
const FirstPrivateKey = 1000

// ListenerType is a set of the roles in which a node listens.
type ListenerType uint8

// The listener types. Clients and followers call a broker's listener, and brokers and voters call a controller's.
const (
	Broker ListenerType = 1 << iota
	Controller
)

// Route is one API: a row of a node's table.
type Route struct {
	Key        int16
	MinVersion int16
	MaxVersion int16
	Listeners  ListenerType
	// Forward is set for an API that the controller answers. It is how a broker passes a call on.
	Forward func(*Call)
	// Rule is what the API needs of a caller's ACLs, as a step that a chain can take.
	Rule func(*Call)
	// NewRequest makes an empty request of the API.
	NewRequest func() kmsg.Request

	recyclesFrames, skipsChain bool
	prepare                    func(kmsg.Request) func(*Call)
}

// RequestPointer is a pointer to a request struct. It lets a route take its key, and make new requests, from the
// type of its handler.
type RequestPointer[T any] interface {
	*T
	kmsg.Request
}

// Handle routes a range of versions of a request to fn, which must end the call, in that turn or a later one.
func Handle[T any, R RequestPointer[T]](minVersion, maxVersion int16, fn func(*Call, R)) Route {
	return HandlePrepared(minVersion, maxVersion, func(req R) func(*Call) {
		return func(call *Call) { fn(call, req) }
	})
}

// HandlePrepared is Handle for an API with heavy stateless work. The prepare step may run outside the node's
// turns, and before the chain, so it must not touch the node. The function it returns is the handler.
func HandlePrepared[T any, R RequestPointer[T]](minVersion, maxVersion int16, prepare func(R) func(*Call)) Route {
	return Route{
		Key:        R(new(T)).Key(),
		MinVersion: minVersion,
		MaxVersion: maxVersion,
		NewRequest: func() kmsg.Request { return R(new(T)) },
		prepare:    func(req kmsg.Request) func(*Call) { return prepare(req.(R)) },
	}
}

// HandleForwarded is Handle for an API that both types of listener serve: a broker's by forward, and a controller's by fn.
func HandleForwarded[T any, R RequestPointer[T]](minVersion, maxVersion int16, forward, fn func(*Call, R)) Route {
	route := Handle(minVersion, maxVersion, fn).On(Broker | Controller)
	route.Forward = func(call *Call) { forward(call, call.Request.(R)) }
	return route
}

// On says which listeners serve the route.
func (r Route) On(listeners ListenerType) Route {
	r.Listeners = listeners
	return r
}

// RecyclingFrames promises that the handler uses neither the request's byte slices nor the call's ClientID after its first
// turn, so that the frame's memory can be used again.
func (r Route) RecyclingFrames() Route {
	r.recyclesFrames = true
	return r
}

// Needing gives the route its rule.
func (r Route) Needing(rule func(*Call)) Route {
	r.Rule = rule
	return r
}
