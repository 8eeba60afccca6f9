package guest

import (
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"slices"

	"github.com/brokerlab/brokerlab/internal/host"
)

const (
	// maxFrameBytes is Kafka's default socket.request.max.bytes.
	maxFrameBytes = 100 << 20
	// maxUnreachable is how many addresses are reported.
	maxUnreachable = 20
)

// addressOf numbers the machines from 10.0.0.1.
func addressOf(index int) [4]byte { return [4]byte{10, 0, byte((index + 1) >> 8), byte(index + 1)} }

func (p *Process) lookUp(a arguments) errno {
	name, address := string(p.memory.at(a[0], a[1])), [4]byte{127, 0, 0, 1}
	if name != "localhost" { // which a listener may name
		if !p.spec.Reaches(name, "") {
			p.reportUnreachable(name)
			return notFound
		}
		if !slices.Contains(p.names, name) {
			p.names = append(p.names, name)
		}
		address = addressOf(slices.Index(p.names, name))
	}
	copy(p.memory[a[2]:], address[:])
	return success
}

func (p *Process) reportUnreachable(target string) {
	if !p.unreachable[target] && len(p.unreachable) < maxUnreachable {
		p.unreachable[target] = true
		p.spec.Unreachable(target)
	}
}

func (p *Process) dial(a arguments) errno {
	target := string(p.memory.at(a[0], a[1]))
	ip, port, _ := net.SplitHostPort(target)
	for i, name := range p.names {
		if netip.AddrFrom4(addressOf(i)).String() != ip {
			continue
		}
		if target = net.JoinHostPort(name, port); p.spec.Reaches(name, port) {
			s := &socket{process: p}
			s.conn = p.host.Dial(target, s)
			return p.open(s, a[2])
		}
	}
	p.reportUnreachable(target)
	return noRoute
}

// socket turns the host's frames into a stream of bytes, and back. Writes never wait.
type socket struct {
	process *Process
	conn    host.Conn
	in, out []byte
	opened  bool
	// ended says that nothing more will arrive, and failure why it never opened.
	ended   bool
	failure errno
}

func (s *socket) arrive(data []byte) {
	s.in = append(s.in, data...)
	s.process.wake()
}

// Opened gives the shim the byte that it waits for.
func (s *socket) Opened() {
	s.opened = true
	s.arrive([]byte{0})
}

func (s *socket) Prepare(frame []byte) func() {
	return func() {
		s.in = binary.BigEndian.AppendUint32(s.in, uint32(len(frame)))
		s.arrive(frame)
	}
}

func (s *socket) Closed(err error) {
	if s.ended = true; !s.opened {
		if s.failure = timedOut; errors.Is(err, host.ErrRefused) || errors.Is(err, host.ErrReset) {
			s.failure = refused
		}
	}
	s.process.wake()
}

func (*socket) fileType() byte     { return streamSocket }
func (s *socket) isReadable() bool { return len(s.in) > 0 || s.ended }

func (s *socket) read(into []byte) (int, errno) {
	if !s.isReadable() {
		return 0, tryAgain
	}
	n := copy(into, s.in)
	s.in = s.in[n:]
	return n, s.failure
}

func (s *socket) write(data []byte) errno {
	const sizeBytes = 4
	if s.ended || s.conn == nil {
		return brokenPipe
	}
	for s.out = append(s.out, data...); len(s.out) >= sizeBytes; {
		end := sizeBytes + int(binary.BigEndian.Uint32(s.out))
		if end > maxFrameBytes { // as the first bytes of TLS or HTTP are, and a broker hangs up on them
			s.process.reportUnreachable(s.conn.RemoteAddr() + " other than by Kafka's protocol in plain text")
			s.close()
		}
		if s.ended || len(s.out) < end {
			break
		}
		s.conn.Send(host.Part{Bytes: s.out[sizeBytes:end:end]})
		s.out = s.out[end:]
	}
	return success
}

func (s *socket) close() {
	if s.conn != nil && !s.ended {
		s.conn.Close()
	}
	s.ended = true
}
