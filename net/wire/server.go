package wire

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brokerlab/brokerlab/internal/event"
	"github.com/brokerlab/brokerlab/internal/host"
)

// DefaultMaxRequestBytes is Kafka's default for socket.request.max.bytes.
const DefaultMaxRequestBytes = 100 << 20

const maxAPIVersionsVersion = 4

// Service is what a listener serves. ApiVersions is answered from its routes.
type Service struct {
	// Listener is the listener's name, which calls carry.
	Listener string
	Routes   []Route
	// MaxRequestBytes is the longest request. Zero means DefaultMaxRequestBytes.
	MaxRequestBytes int
	// Features adds feature flags to an ApiVersions answer. It may be nil.
	Features func(*kmsg.ApiVersionsResponse)
	// StartHeld makes the server accept connections but read nothing from them until Open.
	StartHeld bool
}

// Server is a listener that serves a Service.
type Server struct {
	host.Listener
	held    []host.Conn
	host    host.Host
	service Service
	routes  map[int16]Route
	keys    []kmsg.ApiVersionsResponseApiKey
	scratch []byte
}

// Serve listens on addr. As Kafka does, it reads nothing more from a connection until it has answered that
// connection's request, and closes one whose request it cannot read.
func Serve(h host.Host, addr string, service Service) (*Server, error) {
	s := &Server{host: h, service: service, routes: map[int16]Route{}}
	for _, route := range append(slices.Clone(service.Routes), Handle(0, maxAPIVersionsVersion, s.apiVersions)) {
		s.routes[route.Key] = route
		if route.Key < FirstPrivateKey {
			s.keys = append(s.keys, advertised(route))
		}
	}
	slices.SortFunc(s.keys, func(a, b kmsg.ApiVersionsResponseApiKey) int { return int(a.ApiKey - b.ApiKey) })
	if service.MaxRequestBytes == 0 {
		service.MaxRequestBytes = DefaultMaxRequestBytes
	}
	var err error
	if s.Listener, err = h.Listen(addr, service.MaxRequestBytes, s.accept); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Server) accept(conn host.Conn) host.Receiver {
	if s.service.StartHeld {
		conn.Hold()
		s.held = append(s.held, conn)
	}
	return &serverConn{server: s, conn: conn}
}

// Open starts a server that was held.
func (s *Server) Open() {
	s.service.StartHeld = false
	for _, conn := range s.held {
		conn.Resume()
	}
	s.held = nil
}

func advertised(route Route) kmsg.ApiVersionsResponseApiKey {
	key := kmsg.ApiVersionsResponseApiKey{ApiKey: route.Key, MinVersion: route.MinVersion, MaxVersion: route.MaxVersion}
	// librdkafka before 2.11.1 turns compression off unless Produce 0 is listed. Kafka lists it and refuses it too.
	if route.Key == int16(kmsg.Produce) {
		key.MinVersion = 0
	}
	return key
}

func (s *Server) apiVersions(call *Call, _ *kmsg.ApiVersionsRequest) {
	resp := kmsg.NewPtrApiVersionsResponse()
	resp.Version, resp.ApiKeys = call.header.Version, s.keys
	if s.service.Features != nil {
		s.service.Features(resp)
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

// decode runs outside the node's turns.
func (s *Server) decode(call *Call, frame []byte) (handle func(*Call), err error) {
	header, ok := PeekRequest(frame)
	if !ok {
		return nil, fmt.Errorf("a request of %d bytes has no header", len(frame))
	}
	call.header = header
	route, ok := s.routes[header.Key]
	switch {
	case !ok:
		return nil, fmt.Errorf("API key %d (%s) is not served", header.Key, kmsg.NameForKey(header.Key))
	case header.Key == int16(kmsg.ApiVersions) && header.Version > route.MaxVersion:
		return refuseAPIVersions, nil
	case header.Version < route.MinVersion || header.Version > route.MaxVersion:
		return nil, fmt.Errorf("%s version %d is not served", kmsg.NameForKey(header.Key), header.Version)
	}
	req := route.newRequest()
	req.SetVersion(header.Version)
	if err := call.read(req, frame); err != nil {
		return nil, fmt.Errorf("%s version %d cannot be read: %w", kmsg.NameForKey(header.Key), header.Version, err)
	}
	call.borrows = route.Borrows
	return route.prepare(req), nil
}

type serverConn struct {
	server *Server
	conn   host.Conn
	// layouts belongs to Prepare, which sees one frame at a time.
	layouts layouts
}

func (c *serverConn) Prepare(frame []byte) func() {
	call := &Call{conn: c}
	handle, err := c.server.decode(call, frame)
	if err != nil {
		return func() {
			c.server.host.Emit(event.Warning{Text: fmt.Sprintf("closed the connection from %s: %v", c.conn.RemoteAddr(), err)})
			c.conn.Close()
		}
	}
	return func() {
		handle(call)
		if call.borrows {
			call.clientID = nil
			host.Recycle(c.conn, frame)
		}
		if !call.ended {
			call.held = true
			c.conn.Hold()
		}
	}
}

func (c *serverConn) Closed(error) { c.conn.Close() }
