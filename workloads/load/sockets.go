package load

import (
	"context"
	"encoding/binary"
	"net"
	"sync"
	"sync/atomic"

	"github.com/brokerlab/brokerlab/net/security"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// sockets dials for one client. franz-go opens three connections to make one write: for metadata, for a producer id
// and for records. Thousands of clients would run out of descriptors with the two idle ones.
type sockets struct {
	dialer security.DialFunc
	lock   sync.Mutex
	open   []*socket
}

type socket struct {
	net.Conn
	carriesRecords atomic.Bool
}

func (s *sockets) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := s.dialer(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	dialed := &socket{Conn: conn}
	s.lock.Lock()
	defer s.lock.Unlock()
	s.open = append(s.open, dialed)
	return dialed, nil
}

// closeIdle closes the connections that have carried no records. The client dials again if it needs one.
func (s *sockets) closeIdle() {
	s.lock.Lock()
	defer s.lock.Unlock()
	for _, conn := range s.open {
		if !conn.carriesRecords.Load() {
			_ = conn.Close()
		}
	}
	s.open = nil
}

// Write is given whole requests, each with its key after its size.
func (s *socket) Write(request []byte) (int, error) {
	if len(request) >= 6 && kmsg.Key(binary.BigEndian.Uint16(request[4:])) == kmsg.Produce {
		s.carriesRecords.Store(true)
	}
	return s.Conn.Write(request)
}
