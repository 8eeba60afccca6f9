package wire

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/host"
)

// DefaultMaxRequestBytes is Kafka's default for socket.request.max.bytes.
const DefaultMaxRequestBytes = 100 << 20

const maxAPIVersionsVersion = 5

// Service is what a listener serves. The server itself answers ApiVersions, from the routes, and SASL's two requests.
type Service struct {
	// Listener is the listener's name, which sessions carry.
	Listener string
	// Type picks the listener's routes from Routes. Zero picks all.
	Type   ListenerType
	Routes []Route
	// Chain is what every request passes through, in order, on its way to its route's handler. A step either ends
	// the call or calls its Next, in that turn or a later one.
	Chain []func(*Call)
	// Security says how clients prove who they are, and Credentials finds those of SCRAM.
	Security    security.Listener
	Credentials security.Credentials
	// Connections, unless it is nil, counts this listener's with those of others. MaxIdle, unless it is 0, is how long one may
	// go without a request or an answer.
	Connections *Connections
	MaxIdle     time.Duration
	// MaxRequestBytes is the longest request. Zero means DefaultMaxRequestBytes.
	MaxRequestBytes int
	// IsNode, unless it is nil, says whether a client that names a cluster and a node has come to the right one (KIP-1242).
	IsNode func(clusterID string, id int32) bool
	// Features adds feature flags to an ApiVersions answer. It may be nil.
	Features func(*kmsg.ApiVersionsResponse)
	// StartHeld makes the server accept connections but read nothing from them until Open.
	StartHeld bool
}

// Server is a listener that serves a Service.
type Server struct {
	host.Listener
	host    host.Host
	service Service
	routes  map[int16]*Route
	keys    []kmsg.ApiVersionsResponseApiKey
	scratch []byte
}

// Serve listens on addr. As Kafka does, it reads nothing more from a connection until it has answered that
// connection's request, and closes one whose request it cannot read.
func Serve(h host.Host, addr string, service Service) (*Server, error) {
	service.MaxRequestBytes = cmp.Or(service.MaxRequestBytes, DefaultMaxRequestBytes)
	service.Connections = cmp.Or(service.Connections, new(Connections))
	s := &Server{host: h, service: service, routes: map[int16]*Route{}}
	own := []Route{Handle(0, maxAPIVersionsVersion, s.apiVersions), Handle(0, 1, saslHandshake), Handle(0, 2, saslAuthenticate)}
	for i := range own {
		own[i].Listeners, own[i].skipsChain = service.Type, true
	}
	for _, route := range slices.Concat(service.Routes, own) {
		if route.Listeners&service.Type != service.Type {
			continue
		}
		s.routes[route.Key] = &route
		if route.Key < FirstPrivateKey {
			s.keys = append(s.keys, advertised(route))
		}
	}
	slices.SortFunc(s.keys, func(a, b kmsg.ApiVersionsResponseApiKey) int { return int(a.ApiKey - b.ApiKey) })
	var err error
	if s.Listener, err = h.Listen(addr, service.MaxRequestBytes, s.accept); err != nil {
		return nil, err
	}
	return s, nil
}

// Open starts a server that was held.
func (s *Server) Open() {
	s.service.StartHeld = false
	s.service.Connections.admitWaiting()
}

func advertised(route Route) kmsg.ApiVersionsResponseApiKey {
	key := kmsg.ApiVersionsResponseApiKey{ApiKey: route.Key, MinVersion: route.MinVersion, MaxVersion: route.MaxVersion}
	// librdkafka before 2.11.1 turns compression off unless Produce 0 is listed. Kafka lists it and refuses it too.
	if route.Key == int16(kmsg.Produce) {
		key.MinVersion = 0
	}
	return key
}

func (s *Server) apiVersions(call *Call, req *kmsg.ApiVersionsRequest) {
	if req.ClientSoftwareName != "" {
		// They are cut short because they last as long as the connection.
		call.SoftwareName, call.SoftwareVersion = fmt.Sprintf("%.255s", req.ClientSoftwareName), fmt.Sprintf("%.255s", req.ClientSoftwareVersion)
	}
	resp := kmsg.NewPtrApiVersionsResponse()
	switch resp.Version = call.header.Version; {
	case resp.Version >= 5 && (req.ClusterID == nil) != (req.NodeID == -1):
		resp.ErrorCode = kerr.InvalidRequest.Code
	case req.ClusterID != nil && s.service.IsNode != nil && !s.service.IsNode(*req.ClusterID, req.NodeID):
		resp.ErrorCode = kerr.RebootstrapRequired.Code
	default:
		if resp.ApiKeys = s.keys; s.service.Features != nil {
			s.service.Features(resp)
		}
	}
	call.Reply(resp)
}

// refuseAPIVersions answers a version from the future in version 0, with the range to try again in.
func refuseAPIVersions(call *Call) {
	call.header.Version = 0
	call.Reply(&kmsg.ApiVersionsResponse{
		ErrorCode: kerr.UnsupportedVersion.Code,
		ApiKeys:   []kmsg.ApiVersionsResponseApiKey{{ApiKey: int16(kmsg.ApiVersions), MaxVersion: maxAPIVersionsVersion}},
	})
}

// decode fills in a call from its frame. It runs outside the node's turns.
func (s *Server) decode(call *Call) error {
	header, ok := PeekRequest(call.frame)
	if !ok {
		return fmt.Errorf("a request of %d bytes has no header", len(call.frame))
	}
	route := s.routes[header.Key]
	call.header, call.Route = header, route
	switch {
	case !call.conn.awaits.allows(header.Key):
		return fmt.Errorf("it sent %s, and has not logged in", kmsg.NameForKey(header.Key))
	case route == nil:
		return fmt.Errorf("API key %d (%s) is not served", header.Key, kmsg.NameForKey(header.Key))
	case header.Key == int16(kmsg.ApiVersions) && header.Version > route.MaxVersion:
		call.Request, call.handle = route.NewRequest(), refuseAPIVersions
		return nil
	case header.Version < route.MinVersion || header.Version > route.MaxVersion:
		return fmt.Errorf("%s version %d is not served", kmsg.NameForKey(header.Key), header.Version)
	}
	if err := call.read(); err != nil {
		return fmt.Errorf("%s version %d cannot be read: %w", kmsg.NameForKey(header.Key), header.Version, err)
	}
	call.handle = route.prepare(call.Request)
	return nil
}
